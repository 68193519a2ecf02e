"""The step in high precision, and how its results are brought back to floating point without losing a slow mode."""

from typing import Any

import mpmath
import numpy as np
from scipy import special

from stochcheck.engine.graph import Node
from stochcheck.engine.interpreter import DrawSource, Rounds
from stochcheck.engine.model.centre import Centre
from stochcheck.engine.model.drift import ULP
from stochcheck.engine.reading.draws import Draws
from stochcheck.engine.reading.step import WatchedStep

FEW_DRAWS = 8
FINAL_NODES = 2.0**500, 2.0**620  # these stand for n = ∞. What does not change between them is a constant
NEGLIGIBLE = 1e-9  # relative to its row: what rounded constants such as 1 + β leave of an exact cancellation
_TAIL = 1e-4
_DERIVATIVE_WIDTH = 1e-20  # of a coordinate's scale
_SPARE_DIGITS = 60  # beyond two for each digit of n, which a product of two step sizes needs

precise = np.frompyfunc(mpmath.mpf, 1, 1)


class FewDraws:
    """The step in high precision."""

    def __init__(self, step: WatchedStep, centre: Centre, widths: np.ndarray, seed: np.random.SeedSequence) -> None:
        self.step, self.centre = step, centre
        self._one = Draws(step.draw_nodes, seed, (1, 1))
        self._few = Draws(step.draw_nodes, seed, (1, FEW_DRAWS), paired=True)
        self.direction = widths * centre.free * np.random.default_rng(seed).uniform(0.5, 1, step.size)

    def _with_tails(self, node: Node, rounds: Rounds) -> np.ndarray:
        """The few draws, of which the last two lie far out, where a rare branch is taken."""
        drawn, chances = self._few(node, rounds).copy(), np.array([_TAIL, 1 - _TAIL])
        drawn[0, -2:] = np.multiply.outer(
            special.ndtri(chances) if node.detail == "normal" else chances, np.ones(node.shape)
        )
        return drawn

    def moves(self, n: float, offsets: np.ndarray, draws: DrawSource) -> np.ndarray:
        points = (precise(self.centre.steering_at(n)) + offsets)[:, None]
        return np.asarray(self.step.after(points, precise(np.array([n])), draws) - points)

    def jacobian(self, n: float) -> np.ndarray:
        widths = _DERIVATIVE_WIDTH * self.centre.scale
        with digits_for(n):
            moves = self.moves(n, np.vstack([0 * widths, np.diag(widths)]), self._one)[:, 0]
            return np.asarray((moves[1:] - moves[0]).T / widths)

    def mean(self, n: float, offset: np.ndarray) -> np.ndarray:
        moves = self.moves(n, offset[None], self._few)[0]
        return np.asarray(moves.sum(0) / len(moves))

    def scales(self, n: float) -> np.ndarray:
        """For each coordinate, the size of its noise, of its Jacobian's noise, and of its second differences."""
        with digits_for(n):
            below, middle, above = self.moves(n, np.outer([-1, 0, 1], self.direction), self._with_tails)
            slopes = above - below
            parts = [middle - middle[0], slopes - slopes[0], above + below - 2 * middle]
            resolution = abs(precise(self.centre.steering_at(n) + self.centre.scale)) * mpmath.eps * 2**32
            sizes = np.array([np.where(abs(part) > resolution, abs(part), 0).sum(0) for part in parts], float)
        return np.where(sizes > 0, sizes, self.step.pooled(sizes))  # a coordinate that no draw touched is like its kin


def digits_for(n: float) -> Any:
    return mpmath.workdps(_SPARE_DIGITS + 2 * int(np.log10(n)))


def constant_part(last: np.ndarray, at_infinity: np.ndarray) -> np.ndarray:
    return np.where(abs(last - at_infinity) < NEGLIGIBLE * abs(at_infinity), at_infinity, 0)


def graded(constant: np.ndarray, varying: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A change of coordinates T, and T Aₙ, in which each row has one scale.

    Heavy ball's slow mode lies in the difference of two rows of order 1, where floating point would lose it. So each
    row whose constant part is a combination of earlier ones is replaced by what is left of it.
    """
    change = np.eye(len(constant))
    constant = np.where(abs(constant).max(1, keepdims=True) > 2**8 * ULP, constant, 0)
    independent: list[int] = []
    for row in np.flatnonzero(constant.any(1)):
        weights = np.linalg.lstsq(constant[independent].T, constant[row])[0]
        if np.linalg.norm(constant[row] - weights @ constant[independent]) > NEGLIGIBLE * np.linalg.norm(constant[row]):
            independent.append(int(row))
        else:
            change[row, independent] = -np.where(abs(weights) > NEGLIGIBLE, weights, 0)
            constant[row] = 0
    return change, constant + change @ varying
