"""Random numbers: one SFC64 generator for each run, stepped across the block."""

import math
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from stochcheck.engine.codegen.elementary import cosine_series, polynomial, sine_series
from stochcheck.engine.codegen.ir import Array, Value

WORDS = 4  # a generator's state: a, b, c and a counter


def _shortened(series: list[float], reach: float, terms: int) -> Any:
    """Chebyshev economisation on [0, reach]: fewer terms than Taylor's for the same worst error."""
    chebyshev = Polynomial(series).convert(kind=Chebyshev, domain=[0, reach])
    return chebyshev.truncate(terms).convert(kind=Polynomial).coef.tolist()


_COSINE, _SINE = (_shortened(series(12), math.pi**2 / 4, 5) for series in (cosine_series, sine_series))
_LOG = _shortened([-4 / order for order in range(1, 21, 2)], (3 - 8**0.5) ** 2, 3)


def seed_streams(seed: np.random.SeedSequence, runs: np.ndarray) -> np.ndarray:
    """States of shape (WORDS, runs). Each depends on the seed and its run's index, and on nothing else."""
    words = seed.generate_state(3, np.uint64)[:, None] + runs.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    # SplitMix64's finaliser is a bijection, so no two runs start alike.
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        words = (words ^ (words >> np.uint64(shift))) * np.uint64(factor)
    return np.vstack([words, np.ones(len(runs), np.uint64)])


class Stream:
    """The generators of one block, held in registers. `mirror` is 1 for antithetic draws, and otherwise 0."""

    def __init__(self, memory: Array, mirror: Value) -> None:
        self._memory, self._mirror = memory, mirror
        self._state = [mirror.code.variable(memory.load(word)) for word in range(WORDS)]

    def state(self) -> list[Value]:
        return [word.load() for word in self._state]

    def save(self) -> None:
        for position, word in enumerate(self.state()):
            self._memory.store(word, position)

    def rewind(self, earlier: list[Value], active: Value) -> None:
        """Runs that are masked out must not advance."""
        for word, old in zip(self._state, earlier, strict=True):
            word.store(active.choose(word.load(), old))

    def draw(self, distribution: str) -> list[Value]:
        """The numbers made from one word: two normals, or one uniform. A "magnitude" is never mirrored."""
        word = self._next_word()
        if distribution == "normal":
            return normal_pair(word, self._mirror.cast("trunc", "i32"))
        return [uniform(word if distribution == "magnitude" else word ^ (0 - self._mirror))]

    def _next_word(self) -> Value:
        a, b, c, counter = self.state()
        word = a + b + counter
        following = (b ^ (b >> 11), c + (c << 3), c.apply("fshl", c, 24) + word, counter + 1)
        for variable, value in zip(self._state, following, strict=True):
            variable.store(value)
        return word


def uniform(word: Value) -> Value:
    """The midpoint of one of 2⁵² equal parts of (0, 1)."""
    return ((word >> 12) | (1023 << 52)).cast("bitcast", "double") - (1 - 2.0**-53)


def normal_pair(word: Value, mirror: Value) -> list[Value]:
    """Box–Muller in float32. From the top: 31 bits of radius, a sign, 19 bits of angle, 13 more bits of radius.

    44 bits of radius reach 7.9σ. No draw is exactly 0, so that z/|z| is safe.
    """
    low, high = word.halves()
    fine = (low & (2**13 - 1)).cast("sitofp", "float").times_plus(2.0**-44, 2.0**-45)
    u = (high >> 1).cast("sitofp", "float").times_plus(2.0**-31 * (1 - 2.0**-24), fine)  # never rounds up to 1

    root_half = 0x3F3504F3
    bits = u.cast("bitcast", "i32") - root_half
    excess = ((bits & (2**23 - 1)) + root_half).cast("bitcast", "float") - 1.0
    ratio = excess / (excess + 2.0)
    log_mantissa = ratio * polynomial(ratio * ratio, _LOG)
    radius = bits.signed_shift(23).cast("sitofp", "float").times_plus(-2 * math.log(2), log_mantissa).apply("sqrt")
    radius = ((radius.cast("bitcast", "i32") | (high << 31)) ^ (mirror << 31)).cast("bitcast", "float")

    angle = ((low & -(2**13)) | 2**12).cast("sitofp", "float") * (math.pi / 2**32)  # in (−π/2, π/2)
    square = angle * angle
    return [radius * polynomial(square, _COSINE), radius * angle * polynomial(square, _SINE)]
