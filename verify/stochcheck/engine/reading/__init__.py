"""The step itself, read for what its runs have not shown. `reader.py` gathers the readings into an outlook."""
