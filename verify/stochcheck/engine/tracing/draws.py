"""`rng` inside a traced step: numpy.random.Generator's names, built from uniform and normal numbers."""

import math
from typing import Any, NoReturn

import numpy as np

from stochcheck.engine.graph import Kind, Shape
from stochcheck.engine.tracing.elementwise import truncated
from stochcheck.engine.tracing.state import repeat_on
from stochcheck.engine.tracing.trace import current, node, refuse, require
from stochcheck.engine.tracing.traced import Traced, lift

_MOST_INTEGERS = 2**32  # 52 random bits make each of these equally likely to within 1e-6


def _draw(distribution: str, size: Any, *parameters: Any) -> Any:
    shape = np.broadcast_shapes(*(lift(each).shape for each in parameters))
    if size is not None:
        shape = np.broadcast_to(np.empty(shape, bool), _shape(size)).shape
    return Traced(node("draw", (), shape, Kind.FLOAT, distribution))


def _shape(size: Any) -> Shape:
    return () if size is None else np.broadcast_shapes(tuple(size) if np.ndim(size) else (size,))


def _need(holds: Any, what: str) -> None:
    require(holds, f"a draw needs {what}", "Check the distribution's parameters.")


def _below(bound: float, drawn: Any) -> Any:
    current().below[drawn.node] = bound
    return drawn


class TracedGenerator:
    def random(self, size: Any = None) -> Any:
        return _draw("uniform", size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        width = lift(high) * 1.0 - low
        _need((width >= 0) & (width < math.inf), "finite bounds with low <= high")
        return low + width * _draw("uniform", size, width)

    def standard_normal(self, size: Any = None) -> Any:
        return _draw("normal", size)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        _need(np.logical_not(lift(scale) < 0), "scale >= 0")
        return loc + lift(scale) * _draw("normal", size, loc, scale)

    def standard_t(self, df: Any, size: Any = None) -> Any:
        """Bailey's polar formula, which is exact and needs no rejection."""
        df = lift(df)
        _need(df > 0, "df > 0")
        radius = np.sqrt(df * np.expm1(-2 / df * np.log(_draw("magnitude", size, df))))
        return radius * np.cos(math.pi * _draw("uniform", size, df))

    def standard_exponential(self, size: Any = None) -> Any:
        return -np.log(_draw("uniform", size))

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        _need(np.logical_not(lift(scale) < 0), "scale >= 0")
        return -lift(scale) * np.log(_draw("uniform", size, scale))

    def pareto(self, a: Any, size: Any = None) -> Any:
        _need(lift(a) > 0, "a > 0")
        return np.expm1(self.exponential(1 / lift(a), size))

    def geometric(self, p: Any, size: Any = None) -> Any:
        p = lift(p)
        _need((p > 0) & (p <= 1), "0 < p <= 1")
        return truncated(np.log(_draw("uniform", size, p)) / np.log1p(-p) + 1.0)

    def integers(self, low: Any, high: Any = None, size: Any = None, *, endpoint: bool = False) -> Any:
        low, high = (
            truncated(bound) if lift(bound).kind is Kind.FLOAT else bound
            for bound in ((0, low) if high is None else (low, high))
        )
        count = lift(high) * 1.0 - low + int(endpoint)
        _need((count >= 1) & (count <= _MOST_INTEGERS), "low < high, and at most 2**32 integers between them")
        drawn = truncated(np.floor(count * _draw("uniform", size, count)) + low)
        return (
            _below(np.max(count.known), drawn)
            if type(low) is int and low == 0 and count.node.value is not None
            else drawn
        )

    def permutation(self, x: Any) -> Any:
        return self.choice(x, len(x) if np.ndim(x) else x, replace=False)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        count = len(a) if np.ndim(a) else a
        if p is not None:
            p = lift(p) * 1.0
            if p.shape != (count,):
                raise ValueError(f"rng.choice needs one probability for each of its {count} choices")
            _need(np.all(p >= 0) & (abs(p.sum() - 1) <= 1.5e-8), "probabilities that are not negative and sum to 1")
        if replace or size is None:
            picks = self.integers(count, size=size) if p is None else self._weighted(p, size)
        else:
            picks = _below(count, self._distinct(range(count), math.prod(_shape(size)), p)).reshape(_shape(size))
        return lift(a)[picks].copy() if np.ndim(a) else picks

    def _weighted(self, weights: Any, size: Any) -> Any:
        """Binary search for a uniform number among the running sums."""
        sums, last = np.cumsum(weights), len(weights) - 1
        target = _draw("uniform", size) * sums[last]
        if last < 32:  # comparing with all of them is cheaper than fetching a few
            return np.sum(sums[:last] <= target[..., None], -1)
        below: Any = 0.0
        for bit in reversed(range(last.bit_length())):
            trial = np.minimum(lift(below + 2**bit), last)
            below = np.where(sums[truncated(trial - 1.0)] <= target, trial, below)
        return truncated(below)

    def _distinct(self, population: range, wanted: int, weights: Any) -> Any:
        count, order = len(population), np.arange(wanted)
        if wanted > (count if weights is None else len(weights)):
            raise ValueError(f"cannot draw {wanted} of {count} choices without replacement")
        if weights is not None:
            _need(np.count_nonzero(weights) >= wanted, "at least as many positive probabilities as draws")

            def draw_and_remove(turn: Any, picks: Any, left: Any) -> None:
                picks[turn] = pick = self._weighted(left, None)
                left[pick] = 0.0

            return repeat_on(wanted, draw_and_remove, order, weights)[0]

        ranks = self.integers(count - order)  # each among those not drawn before it
        if wanted**2 <= 10 * count:

            def make_room(turn: Any, picks: Any) -> None:
                earlier = wanted - 2 - turn
                picks += (order > earlier) & (picks >= picks[earlier])

            return repeat_on(wanted - 1, make_room, ranks)[0]

        def swap(turn: Any, deck: Any) -> None:
            other = _below(count, turn + ranks[turn])
            deck[turn], deck[other] = deck[other], deck[turn]

        return repeat_on(wanted, swap, np.arange(count))[0][:wanted].copy()

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        draws = ", ".join(each for each in vars(TracedGenerator) if not each.startswith("_"))
        refuse(f"rng.{name} cannot be compiled", f"Build it from these draws: {draws}.")
