"""Lemmas: proved by sympy and z3, refuted by an exactly checked counterexample, or else unknown."""

from stochcheck.algebra import facts

__all__ = ["facts"]
