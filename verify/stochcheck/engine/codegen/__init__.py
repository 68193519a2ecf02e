"""From a graph to machine code that advances a block of runs at once."""
