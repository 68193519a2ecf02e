"""From a plain NumPy step to a graph, or to a refusal that names the line and a remedy."""
