"""The mean of one step and its derivatives, at one n, in floating point and from many draws."""

import copy
from dataclasses import dataclass

import numpy as np

from stochcheck.engine.model import Inapplicable
from stochcheck.engine.reading.draws import Draws
from stochcheck.engine.reading.step import WatchedStep

GROUPS = 8  # independent sets of draws, whose scatter gives the errors
ULP = 2.0**-52
_ROUND_NUMBER = 600
_CHUNK = 2**21  # numbers in one call of the interpreter
_WIDTHS = 4.0 ** np.arange(-9, 9)  # of the differences tried, as multiples of a field's scale
_EXACT_ENOUGH = 1e-9
_WORST_DERIVATIVE = 0.03  # a Jacobian that is less sure than this belongs to a degenerate or a kinked minimum


class Drift:
    """One step at `n`, on a fixed set of about `count` paired draws."""

    def __init__(self, step: WatchedStep, n: float, count: float, seed: np.random.SeedSequence) -> None:
        self.step, self.n, self._seed = step, n, seed
        # Each stratum then holds whole values of an index among 6, 8, 10, 100 and the like, which balances it exactly.
        strata = count / GROUPS / 2 if step.draw_nodes else 1
        unit = _ROUND_NUMBER if strata >= _ROUND_NUMBER else 1
        self.count = 2 * GROUPS * unit * 2 ** int(np.log2(max(strata / unit, 1)))
        self.draws = Draws(step.draw_nodes, seed, (1, self.count), GROUPS, paired=True)
        self._offset = np.zeros(step.size)

    def with_at_most(self, count: float) -> "Drift":
        return self if count >= self.count else Drift(self.step, self.n, count, self._seed)

    def corrected_by(self, other: "Drift", point: np.ndarray) -> "Drift":
        """With its mean moved to agree with the other's at `point`. Under additive noise it then agrees everywhere."""
        corrected = copy.copy(self)
        corrected._offset = other.mean(point) - self.mean(point)
        return corrected

    def mean(self, point: np.ndarray) -> np.ndarray:
        return np.asarray(self.moves(point[None])[0].mean(0) + self._offset)

    def moves(self, points: np.ndarray) -> np.ndarray:
        """Of shape (points, draws, coordinates)."""
        moves = self.step.after(points[:, None], self.n, self.draws) - points[:, None]
        return np.broadcast_to(moves, (len(points), self.count, self.step.size))

    def means(self, points: np.ndarray) -> np.ndarray:
        """Of shape (points, groups, coordinates)."""
        parts = np.array_split(points, min(len(points) * self.count * self.step.size // _CHUNK + 1, len(points)))
        return np.concatenate(
            [self.moves(part).reshape(len(part), GROUPS, -1, part.shape[1]).mean(2) for part in parts]
        )

    def jacobians(self, point: np.ndarray, widths: np.ndarray) -> np.ndarray:
        """By central differences, of shape (groups, rows, coordinates)."""
        change = self.means(point + np.diag(widths)) - self.means(point - np.diag(widths))
        return np.asarray(change.transpose(1, 2, 0) / (2 * widths))


@dataclass(frozen=True)
class Widths:
    """How far apart to take differences in each coordinate, and the relative error that this leaves."""

    widths: np.ndarray
    error: float


def choose_widths(drift: Drift, point: np.ndarray, scale: np.ndarray, free: np.ndarray, rows: np.ndarray) -> Widths:
    """Narrow differences are noisy, and wide ones biased. For each field, take the best for these `rows`."""
    step, rng = drift.step, np.random.default_rng(0)
    noise = drift.moves(point[None])[0].std(0)
    widths, errors = scale.copy(), [0.0]
    for field in np.unique(step.field_of[free]):
        inside = (step.field_of == field) & free
        direction = np.where(inside, scale * rng.choice([-1, 1], step.size), 0)
        width, error = _best_width(drift, point, direction, noise, rows)
        widths[inside] *= width
        errors.append(error)
    if not max(errors) <= _WORST_DERIVATIVE or np.isnan(errors).any():
        raise Inapplicable("the mean step is not close to linear where the runs settle")
    return Widths(widths, max(errors))


def _best_width(
    drift: Drift, point: np.ndarray, direction: np.ndarray, noise: np.ndarray, rows: np.ndarray
) -> tuple[float, float]:
    offsets, widths = _WIDTHS[:, None] * direction, _WIDTHS[:, None]
    slopes = (drift.means(point + offsets) - drift.means(point - offsets)) / (2 * widths[..., None])
    slope = slopes.mean(1)
    # A step that jumps may not have been seen to, in all these draws.
    unseen = drift.step.jumps * noise / drift.count
    rounding = ULP * (abs(point) + noise + abs(offsets))
    doubt = slopes.std(1, ddof=1) / np.sqrt(GROUPS) + (unseen + rounding) / widths

    def relative(amount: np.ndarray) -> np.ndarray:
        """In the row that is worst off, of those that respond at all."""
        size = drift.step.pooled(abs(slope[:-1]))
        responds = rows & np.any(size > 4 * drift.step.pooled(doubt[:-1]), 0)
        return np.asarray(np.max(amount / size, 1, where=responds, initial=0))

    change = abs(np.diff(slope, axis=0))
    total = np.nan_to_num(relative(doubt[:-1] + change / 8), nan=np.inf)  # a smooth step's bias is 1/15 of the change
    biased = relative(change - 6 * (doubt[:-1] + doubt[1:])) > _EXACT_ENOUGH
    last = int(np.argmax([*biased[:-1], True]))
    if last == 0:  # bias from the narrowest width on, so nothing says that it shrinks
        total = np.nan_to_num(relative(doubt[:-1] + change), nan=np.inf)
    best = int(np.argmin(np.maximum(total[: last + 1], _EXACT_ENOUGH)))
    return float(_WIDTHS[best]), float(total[best])


def inverse(jacobian: np.ndarray) -> np.ndarray:
    """Rows differ in scale as step sizes do, which is no sign of a flat direction."""
    rows = abs(jacobian).max(1, keepdims=True)
    if not np.all(rows > 0) or not np.isfinite(rows).all() or np.linalg.cond(jacobian / rows) > 1 / (2**12 * ULP):
        raise Inapplicable("the step leaves some direction flat")
    return np.asarray(np.linalg.inv(jacobian / rows) / rows.T)
