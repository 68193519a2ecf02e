"""Instances drawn from ranges of parameters, which `stochcheck falsify` can also search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10
from numbers import Real
from typing import Any, overload

import numpy as np

from stochcheck.errors import StochcheckError, whole_number


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.low, Real) and isinstance(self.high, Real) and self.low < self.high) or (
            self.log and self.low <= 0
        ):
            raise StochcheckError(
                f"a range needs low < high, and on a log scale 0 < low, not {self.low!r} to {self.high!r}"
            )

    def at(self, share: float) -> float:
        """Rounded to three digits of the range, so that it can be typed again."""
        if isinstance(self.low, int) and isinstance(self.high, int) and not self.log:
            return min(floor(self.low + share * (self.high - self.low + 1)), self.high)
        value = self.low * (self.high / self.low) ** share if self.log else self.low + share * (self.high - self.low)
        if isinstance(self.low, int) and isinstance(self.high, int):
            return round(value)
        return min(max(round(value, 3 - ceil(log10(value if self.log else self.high - self.low))), self.low), self.high)


@dataclass(frozen=True)
class Choices:
    values: Sequence[Any]

    def at(self, share: float) -> Any:
        return self.values[min(floor(share * len(self.values)), len(self.values) - 1)]


Axis = Interval | Choices


@dataclass(frozen=True)
class Ranges(Sequence[dict[str, Any]]):
    """As a sequence, the instances for seed 0."""

    axes: Mapping[str, Axis]
    size: int

    def draw(self, seed: int) -> list[dict[str, Any]]:
        """A Latin hypercube: each parameter covers its range evenly."""
        rng = np.random.default_rng(seed)
        shares = {name: (rng.permutation(self.size) + rng.random(self.size)) / self.size for name in self.axes}
        return [{name: axis.at(float(shares[name][k])) for name, axis in self.axes.items()} for k in range(self.size)]

    def __len__(self) -> int:
        return self.size

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[dict[str, Any]]: ...
    def __getitem__(self, index: Any) -> Any:
        return self.draw(0)[index]


def ranges(count: int = 6, /, **axes: Any) -> Ranges:
    """`count` instances, drawn by the run's seed. Give (low, high), `sc.log_range(low, high)` or a list of choices.

    Two integers give an integer.
    """

    def axis(spec: Any) -> Axis:
        if isinstance(spec, tuple) and len(spec) == 2:
            return Interval(*spec)
        return spec if isinstance(spec, Interval) else Choices(spec if isinstance(spec, list) and spec else [spec])

    return Ranges({name: axis(spec) for name, spec in axes.items()}, whole_number("the count of instances", count, 1))


def log_range(low: float, high: float) -> Interval:
    return Interval(low, high, log=True)
