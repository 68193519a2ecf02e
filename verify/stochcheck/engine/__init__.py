"""Processes to samples. A step is traced into a graph, compiled to SIMD code, and run in blocks on threads."""
