"""Mertikopoulos, Hallak, Kavis and Cevher: On the almost sure convergence of SGD in non-convex problems.

The paper's X₁ is the start, so its Xₙ₊₁ is the state after n steps here.
"""
