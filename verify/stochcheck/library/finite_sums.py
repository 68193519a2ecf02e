"""Objectives f = (1/n) Σ fᵢ, with a row of data for each summand; and checks of what theory assumes of them."""

from abc import abstractmethod
from typing import Any

import numpy as np
import sympy

from stochcheck.engine.control import shared
from stochcheck.errors import StochcheckError, whole_number
from stochcheck.library.objective import Objective
from stochcheck.library.profiles import Profile, t
from stochcheck.verdict import Assumption


class FiniteSum(Objective):
    """L and rho bound the change in every summand's gradient and Hessian."""

    rows: np.ndarray
    rho: float | None = None

    @property
    def n(self) -> int:
        return len(self.rows)

    @abstractmethod
    def batch_gradient(self, x: Any, rows: Any) -> Any:
        """The mean gradient of the summands with these rows."""

    @abstractmethod
    def batch_hessian(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray: ...

    def gradient(self, x: Any) -> Any:
        return self.batch_gradient(x, shared(self.rows))

    def hessian(self, x: np.ndarray) -> np.ndarray:
        return self.batch_hessian(x, self.rows)

    def batch(self, rng: Any, size: int) -> Any:
        """The rows of `size` distinct summands."""
        picks = rng.integers(self.n, size=1) if size == 1 else rng.choice(self.n, size, replace=False)
        return shared(self.rows)[picks]

    def least_curvature(self, x: Any) -> Any:
        """The Hessian's least eigenvalue. Inside a step this needs a problem whose Hessian is diagonal."""
        return np.linalg.eigvalsh(self.hessian(x))[0]

    def is_second_order_stationary(self, x: Any, eps: float, eps_h: float) -> Any:
        return (np.linalg.norm(self.gradient(x)) <= eps) & (self.least_curvature(x) >= -eps_h)

    def cnc_constant(self, x: np.ndarray) -> float:
        """τ: the mean squared component of ∇fᵢ along the least curved direction, or the worst such direction."""
        curvatures, directions = np.linalg.eigh(self.hessian(x))
        least = directions[:, curvatures <= curvatures[0] + 1e-12]
        along = np.array([self.batch_gradient(x, row[None]) for row in self.rows]) @ least
        return float(np.linalg.eigvalsh(along.T @ along / self.n)[0])

    def has_cnc(self, x: np.ndarray) -> Assumption:
        tau = self.cnc_constant(x)
        return Assumption.that(tau > 1e-20, "CNC", f"τ = {tau:.3g} at the saddle")

    @property
    def smooth_summands(self) -> Assumption:
        known = self.L is not None and self.rho is not None
        holds = False if np.inf in (self.L, self.rho) else known or None
        return Assumption.that(
            holds, "Lipschitz gradients and Hessians", f"L = {self.L:.3g}, ρ = {self.rho:.3g}" if known else ""
        )


def _largest(profile: Profile, order: int) -> float:
    """NaN if sympy cannot derive it."""
    return max(map(abs, profile.extremes(order) or [np.nan]))


class _LinearModel(FiniteSum):
    def __init__(self, rows: np.ndarray, loss: Profile, penalty: Profile, weight: float) -> None:
        self.rows, self.d, self._loss, self._penalty, self._weight = rows, rows.shape[1], loss, penalty, weight

    def _bound(self, order: int) -> float | None:
        reach = np.linalg.norm(self.rows, axis=1).max() ** order
        bound = _largest(self._loss, order) * reach + (self._weight and self._weight * _largest(self._penalty, order))
        return None if np.isnan(bound) else float(bound)

    L = property(lambda self: self._bound(2))
    rho = property(lambda self: self._bound(3))

    def _penalised(self, data_term: Any, x: Any, order: int, combine: Any = lambda each: each) -> Any:
        return data_term + self._weight * combine(self._penalty.function(order)(x)) if self._weight else data_term

    def value(self, x: Any) -> Any:
        return self._penalised(np.mean(self._loss.function()(shared(self.rows) @ x)), x, 0, np.sum)

    def batch_gradient(self, x: Any, rows: Any) -> Any:
        return self._penalised(self._loss.function(1)(rows @ x) / len(rows) @ rows, x, 1)

    def batch_hessian(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self._penalised(
            rows.T * self._loss.function(2)(rows @ x) @ rows / len(rows), x, 2, lambda each: each * np.eye(self.d)
        )


class _Sigmoid(Profile):
    """Its derivatives are polynomials in its own value. That form cannot overflow, and has exact extrema."""

    def __init__(self) -> None:
        super().__init__(1 / (1 + sympy.exp(-t)))
        self._in_value = [t]
        for _ in range(4):
            self._in_value.append(sympy.factor(self._in_value[-1].diff(t) * t * (1 - t)))
        self._polynomials = [Profile(each) for each in self._in_value]

    def function(self, order: int = 0) -> Any:  # type: ignore[override]
        return lambda x: self._polynomials[order].function()(1 / (1 + np.exp(-x)))

    def extremes(self, order: int, low: float = 0.0, high: float = 1.0) -> tuple[float, float] | None:
        return self._polynomials[order].extremes(0, low, high)


_SIGMOID, _BOUNDED_PENALTY = _Sigmoid(), Profile(t**2 / (1 + t**2))


def linear_model(features: Any, loss: Any = None, penalty: Any = None, weight: float = 0.0) -> FiniteSum:
    """fᵢ(x) = loss(zᵢ·x) + weight Σⱼ penalty(xⱼ), for your own rows zᵢ. Fold labels into them, as yᵢzᵢ.

    `loss` and `penalty` are sympy formulas in one symbol: by default the sigmoid, and t²/(1 + t²).
    """
    rows = np.array(features, float)
    if rows.ndim != 2 or not rows.size or not np.isfinite(rows).all():
        raise StochcheckError("the features must be a matrix of finite numbers, with one row for each summand")
    return _LinearModel(
        rows,
        _SIGMOID if loss is None else Profile(loss),
        _BOUNDED_PENALTY if penalty is None else Profile(penalty),
        weight,
    )


def sigmoid_classifier(n: int, d: int, weight: float = 0.5, seed: int = 0) -> FiniteSum:
    """sigmoid(yᵢzᵢ·x) with a non-convex penalty.

    Half the labels are 0, with z ~ N(0, I), and half 1, with z ~ N(1, I).
    """
    labels = (np.arange(n) % 2)[:, None]
    return linear_model(labels * (np.random.default_rng(seed).standard_normal((n, d)) + labels), weight=weight)


def half_spaces(n: int, d: int, seed: int = 0) -> FiniteSum:
    """The sigmoid loss on random points of the unit ball."""
    rng = np.random.default_rng(seed)
    points = rng.standard_normal((n, d))
    return linear_model(points / np.linalg.norm(points, axis=1, keepdims=True) * rng.random((n, 1)) ** (1 / d))


class TiltedCosines(FiniteSum):
    """fᵢ(x) = Σⱼ Aⱼ cos(wⱼxⱼ) + aᵢ·x + Σⱼ cᵢⱼ(1 − cos xⱼ), where the aᵢ and the cᵢ sum to exactly 0.

    `start` is a strict saddle with least curvature −mu, along the first axis; or, with a ramp, on the slope above it.
    """

    def __init__(self, heights: np.ndarray, frequencies: np.ndarray, rows: np.ndarray, start: np.ndarray) -> None:
        self._heights, self._frequencies, self.rows, self.start, self.d = heights, frequencies, rows, start, len(start)
        wobble = abs(rows[:, self.d :]).max(0)
        self.L, self.rho = (float(np.max(abs(heights) * frequencies**order + wobble)) for order in (2, 3))
        self.least_value = -float(abs(heights).sum())

    def value(self, x: Any) -> Any:
        return self._heights @ np.cos(self._frequencies * x)

    def batch_gradient(self, x: Any, rows: Any) -> Any:
        mean = rows.mean(0)
        return (
            mean[: self.d]
            + mean[self.d :] * np.sin(x)
            - self._heights * self._frequencies * np.sin(self._frequencies * x)
        )

    def _curvatures(self, x: Any) -> Any:
        return -self._heights * self._frequencies**2 * np.cos(self._frequencies * x)

    def batch_hessian(self, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.diag(self._curvatures(x) + rows.mean(0)[self.d :] * np.cos(x))

    def least_curvature(self, x: Any) -> Any:
        return np.min(self._curvatures(x))


def tilted_cosines(
    n: int = 32,
    d: int = 4,
    *,
    mu: float = 1.0,
    ramp: float = 0.0,
    tau: float = 1.0,
    carriers: float = 1.0,
    seed: int = 0,
) -> TiltedCosines:
    """A saddle with CNC constant `tau`, which a share `carriers` of the summands supplies.

    A `ramp` of ε adds a long slope, on which the gradient's norm stays between ε and 2ε for a time of order ε⁻².
    """
    quarter, d, rng = whole_number("n", n, 4) // 4, whole_number("d", d, 2), np.random.default_rng(seed)
    carrying = round(carriers * quarter)
    if n % 4 or not 0 < mu <= 1 or not 0 < carrying <= quarter:
        raise StochcheckError("tilted cosines need n divisible by 4, mu in (0, 1], and a share of carriers in [4/n, 1]")
    heights, frequencies, start = (
        np.array([mu**3, *[-1.0] * (d - 1)]),
        np.array([1 / mu, *[1.0] * (d - 1)]),
        np.zeros(d),
    )
    if ramp:
        heights[1], frequencies[1], start[1] = 1.0, 2 * ramp, np.pi / (4 * ramp)
    tilts, wobbles = rng.choice([-1.0, 1.0], (2, quarter, d)) * np.array([(d - 1) ** -0.5, 0.5])[:, None, None]
    tilts[:, 0] = np.sign(tilts[:, 0]) * np.sqrt(tau * quarter / carrying) * (np.arange(quarter) < carrying)
    # Opposite rows are neighbours, so that they cancel exactly and round-off cannot push a run off the saddle.
    rows = np.stack([np.hstack([a * tilts, c * wobbles]) for a, c in ((1, 1), (-1, -1), (1, -1), (-1, 1))], 1)
    return TiltedCosines(heights, frequencies, rows.reshape(n, 2 * d), start)
