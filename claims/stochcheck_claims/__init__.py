"""The catalogue: an ordinary plugin, with a folder for each source."""
