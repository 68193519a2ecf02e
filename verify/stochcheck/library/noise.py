"""Gradient noise that knows its moments, and whether it excites every direction."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stochcheck.errors import StochcheckError
from stochcheck.verdict import Assumption


@dataclass(frozen=True)
class Noise:
    """`draw(rng, x)` is the error of a gradient at x.

    Moments of order under `moments` are finite. `variance` bounds that of each coordinate. `rank` is the dimension of
    the subspace that it reaches, or None for all of it.
    """

    draw: Callable[[Any, Any], Any]
    variance: float
    moments: float = np.inf
    bounded: bool = False
    rank: int | None = None
    bias: float = 0.0

    def __call__(self, rng: Any, x: Any) -> Any:
        return self.draw(rng, x) + self.bias if self.bias else self.draw(rng, x)

    def biased(self, bias: float) -> Noise:
        """With `bias` added to every coordinate."""
        return replace(self, bias=self.bias + bias)

    def scaled_by_state(self) -> Noise:
        """With a scale that goes from 1/2 at the origin to 3/2 far from it."""
        return replace(
            self, draw=lambda rng, x: (1.5 - 1 / (1 + x @ x)) * self.draw(rng, x), variance=2.25 * self.variance
        )

    @property
    def unbiased_with_variance(self) -> Assumption:
        order = "it is bounded" if self.bounded else f"its moments are finite below order {self.moments:g}"
        return Assumption.that(
            not self.bias and self.moments > 2,
            "zero mean and finite variance",
            f"its mean is {self.bias:g}, and {order}",
        )

    def excites(self, d: int) -> Assumption:
        """Whether E⟨Z, u⟩⁺ is bounded away from 0 over all unit vectors u. For zero-mean noise, that is full rank."""
        rank = 0 if not self.variance else d if self.rank is None else self.rank
        return Assumption.that(
            None if self.bias else rank == d, "noise in every direction", f"it spans {rank} of {d} dimensions"
        )


def uniform(scale: float = 1.0) -> Noise:
    """Uniform on [−scale, scale] in each coordinate."""
    return Noise(lambda rng, x: rng.uniform(-scale, scale, np.shape(x)), scale**2 / 3, bounded=True)


def gaussian(scale: float = 1.0) -> Noise:
    return Noise(lambda rng, x: scale * rng.standard_normal(np.shape(x)), scale**2)


def student_t(df: float, scale: float = 1.0) -> Noise:
    """Heavy tails: moments of order `df` and above are infinite."""
    variance = scale**2 * df / (df - 2) if df > 2 else np.inf
    return Noise(lambda rng, x: scale * rng.standard_t(df, np.shape(x)), variance, moments=df)


def skewed(scale: float = 1.0) -> Noise:
    """A centred exponential. Sign and clipping steps are biased under it."""
    return Noise(lambda rng, x: rng.exponential(scale, np.shape(x)) - scale, scale**2)


def along(directions: Any) -> Noise:
    """Uniform multiples of each row of `directions`, summed. It is rank-deficient unless they span the space."""
    rows = np.atleast_2d(np.array(directions, float))
    rank, variance = int(np.linalg.matrix_rank(rows)), float(np.max(np.sum(rows**2, 0))) / 3
    return Noise(lambda rng, x: rng.uniform(-1, 1, len(rows)) @ rows, variance, bounded=True, rank=rank)


def minibatch(tilts: Any, batch: int = 1) -> Noise:
    """From sampling `batch` of the summands f(x) + aᵢ·x, with replacement. The rows aᵢ of `tilts` are centred first."""
    rows = np.array(tilts, float)
    if rows.ndim != 2:
        raise StochcheckError("mini-batch noise needs a matrix, with one row for each summand")
    rows = rows - rows.mean(0)

    def draw(rng: Any, x: Any) -> Any:
        return rng.choice(rows, batch).mean(0)

    return Noise(draw, float(rows.var(0).max()) / batch, bounded=True, rank=int(np.linalg.matrix_rank(rows)))
