"""Objectives. Each is a formula, from which the gradient, the constants and the critical set are derived."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import sympy

from stochcheck.errors import StochcheckError, whole_number
from stochcheck.library.landscape import Block, Landscape
from stochcheck.library.objective import Objective
from stochcheck.library.profiles import BOWL, DOUBLE_WELL, FLAT, TRIPLE_WELL, Profile, numeric, t

__all__ = ["Landscape", "Objective", "bowl", "flat_minimum", "formula", "hat", "quadratic", "radial", "ridge", "ring"]
__all__ += ["separable", "shekel", "stacked", "t", "wells"]


@cache
def _profile(shape: Any) -> Profile:
    return shape if isinstance(shape, Profile) else Profile(shape)


def separable(shape: Any, d: int) -> Landscape:
    """The sum over coordinates of `shape`, a sympy formula in one symbol."""
    return Landscape((Block(_profile(shape), whole_number("d", d, 1), radial=False),))


def radial(shape: Any, d: int) -> Landscape:
    """An even `shape`, applied to ‖x‖."""
    if not _profile(shape).is_even:
        raise StochcheckError(f"{shape} is not even, so as a function of ‖x‖ it would not be smooth at 0")
    return Landscape((Block(_profile(shape), whole_number("d", d, 1), radial=d > 1),))


def stacked(*parts: Landscape) -> Landscape:
    """The sum of landscapes, each on coordinates of its own. Rotate the result, not the parts."""
    if any(part.rotation is not None for part in parts):
        raise StochcheckError("stack the landscapes first, and rotate the result")
    return Landscape(tuple(block for part in parts for block in part.blocks))


def bowl(d: int) -> Landscape:
    """√(1 + ‖x‖²): convex, with one regular minimum."""
    return radial(BOWL, d)


def wells(d: int) -> Landscape:
    """2ᵈ regular minima at {−1, 1}ᵈ. Every other point of {−1, 0, 1}ᵈ is a strict saddle."""
    return separable(DOUBLE_WELL, d)


def hat(d: int) -> Landscape:
    """A sphere of minima at radius 1, around a maximum."""
    return radial(DOUBLE_WELL, d)


def ridge(d: int) -> Landscape:
    """A minimum at 0, a sphere of strict saddles at radius 1, and a sphere of minima at radius 2."""
    return radial(TRIPLE_WELL, d)


def ring(d: int) -> Landscape:
    """For d ≥ 3: a circle of strict saddles at x₃ = 0, between circles of minima at x₃ = ±1."""
    return stacked(hat(2), wells(1), *([separable(BOWL, d - 3)] if whole_number("d", d, 3) > 3 else []))


def flat_minimum(d: int) -> Landscape:
    """Like ‖x‖⁴ near 0, so that its minimum is not regular."""
    return radial(FLAT, d)


def quadratic(curvatures: Sequence[float] | np.ndarray) -> Landscape:
    """x′Hx/2, for the eigenvalues of H or a symmetric H itself. Its gradient is unbounded."""
    matrix = np.array(curvatures, float)
    if matrix.ndim == 2 and not (matrix.shape[0] == matrix.shape[1] and np.allclose(matrix, matrix.T)):
        raise StochcheckError("a quadratic needs a symmetric matrix, or a list of its eigenvalues")
    values, vectors = np.linalg.eigh(matrix) if matrix.ndim == 2 else (matrix, None)
    blocks = tuple(Block(_profile(sympy.Rational(value) * t**2 / 2), 1, radial=False) for value in values)
    return Landscape(blocks, None if vectors is None else vectors.T)


class _Shekel(Objective):
    _well = Profile(-1 / (1 + t**2))  # term i is this of ‖x − aᵢ‖/√cᵢ, over cᵢ

    def __init__(self, centres: np.ndarray, offsets: np.ndarray) -> None:
        self._centres, self._offsets, self.d = centres, offsets, centres.shape[1]
        slope, curvature = (max(map(abs, self._well.extremes(order) or ())) for order in (1, 2))
        self.G, self.L = float(slope * np.sum(offsets**-1.5)), float(curvature * np.sum(offsets**-2.0))

    def _terms(self, x: Any, order: int) -> Any:
        squares = x @ x - 2 * (self._centres @ x) + np.sum(self._centres**2, 1)
        return self._well.of_square[order](squares / self._offsets) / self._offsets ** (order + 1)

    def value(self, x: Any) -> Any:
        return np.sum(self._terms(x, 0))

    def gradient(self, x: Any) -> Any:
        weights = 2 * self._terms(x, 1)
        return np.sum(weights) * x - weights @ self._centres

    def hessian(self, x: np.ndarray) -> np.ndarray:
        gaps = x - self._centres
        return 2 * np.sum(self._terms(x, 1)) * np.eye(self.d) + 4 * gaps.T * self._terms(x, 2) @ gaps

    def _sublevels(self) -> tuple[bool | None, str]:
        return self._well.ends(0) == (0, 0), "f is negative, and tends to 0 in every direction"

    def _gradient_sublevels(self) -> tuple[bool | None, str]:
        return self._well.ends(1) != (0, 0), "far out, the slope of every term tends to 0"


def shekel(centres: np.ndarray, offsets: Sequence[float] | np.ndarray) -> Objective:
    """−Σ 1/(‖x − aᵢ‖² + cᵢ), with a row of `centres` and a positive offset for each well."""
    rows, depths = np.array(centres, float), np.array(offsets, float)
    if rows.ndim != 2 or depths.shape != rows.shape[:1] or np.any(depths <= 0):
        raise StochcheckError("Shekel's function needs a matrix of centres, and one positive offset for each row")
    return _Shekel(rows, depths)


class _Formula(Objective):
    def __init__(self, expression: Any, symbols: Sequence[Any]) -> None:
        self.d, self._value = len(symbols), numeric([symbols], expression)
        self._gradient = numeric([symbols], [expression.diff(symbol) for symbol in symbols])
        self._hessian = numeric([symbols], sympy.hessian(expression, symbols).tolist())
        if expression.is_polynomial(*symbols):
            degree = sympy.total_degree(expression, *symbols)
            self.G = np.inf if degree > 1 else float(np.linalg.norm(self.gradient(np.zeros(self.d))))
            self.L = np.inf if degree > 2 else float(np.linalg.norm(self.hessian(np.zeros(self.d)), 2))

    def value(self, x: Any) -> Any:
        return self._value(x)

    def gradient(self, x: Any) -> Any:
        return 1.0 * np.stack(self._gradient(x))

    def hessian(self, x: np.ndarray) -> np.ndarray:
        return np.array(self._hessian(x), float)


def formula(expression: Any, symbols: Sequence[Any]) -> Objective:
    """Any sympy formula in the given symbols. What cannot be derived about it is reported as unknown."""
    if missing := expression.free_symbols - set(symbols):
        raise StochcheckError(f"the formula also depends on {missing.pop()}. List it, or give it a value")
    return separable(expression, 1) if len(symbols) == 1 else _Formula(expression, list(symbols))
