"""What every law has in common."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from stochcheck.engine.sampling import Recording, Samples, Source
from stochcheck.errors import StochcheckError
from stochcheck.verdict import Evidence, Figure


def doubling(first: int, last: int, factor: int = 2) -> tuple[int, ...]:
    return (first, *doubling(first * factor, last, factor)) if first <= last else ()


@dataclass(frozen=True)
class Schedule:
    """Every look that may be taken, fixed before any run is seen. The error rate is split over those within budget.

    The first look has the fewest runs unless it is `wide`, and the longest affordable horizon up to `first_steps`.
    """

    runs: tuple[int, ...] = doubling(256, 2**17)
    steps: tuple[int, ...] = doubling(2**8, 2**26, 4)
    first_steps: int = 2**16
    prescribed: bool = False  # an experiment's own size: one look, as large as ten times the cap allows
    open_ended: bool = False  # the statement has no last step, so a verdict must survive a long look
    wide: bool = False  # the statement is about a mean, so the first look has many runs

    @classmethod
    def fixed(cls, steps: int, runs: tuple[int, ...] = doubling(256, 2**20), wide: bool = False) -> "Schedule":
        return cls(runs, (steps,), steps, wide=wide)


class Law(ABC):
    """A statement about runs. Subclass it to add a law of your own."""

    recordings: Sequence[Recording] = ()
    schedule = Schedule()
    illustrations: tuple[Callable[[], Figure], ...] = ()

    @property
    def cacheable(self) -> bool:
        """Not if judging calls a user's Python, which may read a file that the cache's key cannot know of."""
        return type(self).__module__.startswith("stochcheck.")

    def showing(self, *figures: Callable[[], Figure]) -> Self:
        """The same law, with more figures in the report. Each is a function, called once the verdict is in."""
        shown = copy.copy(self)
        shown.illustrations = (*self.illustrations, *figures)
        return shown

    def continued(self) -> "Law | None":
        """For a statement about the limit of a parameter: the same, on a grid that ends one value nearer that limit."""
        return None

    def as_written(self, build: Callable[[], "Law"]) -> "Law":
        """For a law that lost part of its statement as it was made: the same, from a more careful call of `build`."""
        return self

    @abstractmethod
    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        """The verdict on one sample for each recording.

        Sampling error may make it wrong with chance `alpha` at most.
        """

    def __bool__(self) -> bool:
        raise StochcheckError(
            "a law is not true or false until it is run. Return it from a claim, or call sc.check(law)"
        )


def require_source(source: Any, *functions: Any) -> None:
    if not isinstance(source, Source):
        raise StochcheckError(f"a law needs an sc.Process first, not {type(source).__name__}")
    for function in functions:
        if not callable(function):
            raise StochcheckError(f"a metric or event is a function, as in `lambda s: s.x @ s.x`, not {function!r:.40}")


def require_scalar(samples: Samples, name: str) -> None:
    if samples[name].ndim != 2:
        raise StochcheckError(
            f"this law needs a metric that is one number, not an array of shape {samples[name].shape[2:]}"
        )
