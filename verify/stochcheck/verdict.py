"""Verdicts, and the evidence that goes with them. All of it is plain data, so that a report needs no simulation."""

from __future__ import annotations

from enum import StrEnum
from typing import Any, Literal, Self

import msgspec
import numpy as np

Number = float | None  # None stands for anything that is not finite, which JSON cannot hold
Want = Literal["runs", "steps"]


class Verdict(StrEnum):
    SUPPORTED = "supported"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"
    PROVED = "proved"
    UNKNOWN = "unknown"
    EXCLUDED = "excluded"  # an instance outside the claim's assumptions
    ERROR = "error"


def combined(verdicts: list[Verdict]) -> Verdict:
    """One refutation refutes the whole; support needs every part, and a proof needs every part proved."""
    order = Verdict.ERROR, Verdict.REFUTED, Verdict.INCONCLUSIVE, Verdict.UNKNOWN, Verdict.SUPPORTED, Verdict.PROVED
    return next((verdict for verdict in order if verdict in verdicts), Verdict.INCONCLUSIVE)


def numbers(values: Any) -> list[Number]:
    """Six digits are enough to draw with, and keep the results file small."""
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in np.ravel(values).tolist()]


def step_name(n: float) -> str:
    """A step far beyond any horizon is given as a power of ten."""
    return f"{n:,.0f}" if n < 1e9 else f"1e{np.log10(n):.0f}"


class Record(msgspec.Struct, kw_only=True):
    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)


class Series(Record, kw_only=True):
    """A "measured" line with its band, a "claimed" or "reference" line, or "points" with error bars."""

    label: str
    x: list[Number]
    y: list[Number]
    low: list[Number] = []
    high: list[Number] = []
    role: Literal["measured", "claimed", "reference", "points"] = "measured"

    @classmethod
    def of(cls, label: str, x: Any, y: Any, low: Any = (), high: Any = (), role: Any = "measured") -> Series:
        return cls(label=label, x=numbers(x), y=numbers(y), low=numbers(low), high=numbers(high), role=role)


class Field(Record, kw_only=True):
    """Values on a grid, by rows of constant y: heights for contour lines, or a verdict for each cell."""

    x: list[Number]
    y: list[Number]
    heights: list[Number] = []
    verdicts: list[Verdict] = []

    @classmethod
    def of(cls, x: Any, y: Any, heights: Any) -> Field:
        return cls(x=numbers(x), y=numbers(y), heights=numbers(heights))


class Figure(Record, kw_only=True):
    title: str
    x_label: str = "n"
    y_label: str = ""
    series: list[Series] = []
    log_x: bool = True
    log_y: bool = True
    window: tuple[float, float] | None = None  # shaded: the part of the x axis that was judged
    field: Field | None = None  # drawn beneath the series


class ProofStep(Record, kw_only=True):
    statement: str  # LaTeX
    verdict: Verdict
    method: str
    given: str = ""  # LaTeX: the hypotheses, on the first step


class Health(Record, kw_only=True):
    """A check that the simulation can bear the verdict. A failed one says what would mend it."""

    name: str
    passed: bool
    detail: str
    remedy: str = ""
    wants: Want | None = None


class Evidence(Record, kw_only=True):
    """What one law found on one instance."""

    verdict: Verdict = Verdict.INCONCLUSIVE
    reason: str = ""
    remedy: str = ""  # what would decide it
    wants: Want | None = None  # more of this would help; the runner grants it while the budget lasts
    leaning: Verdict | None = None  # the verdict that a failed health check has held back
    name: str = ""  # the law's, if the claim has several
    quantity: str = ""
    estimate: Number = None
    interval: tuple[Number, Number] | None = None
    window: tuple[int, int] | None = None
    runs: int = 0
    extrapolated: Number = None  # the step to which a local model was carried, if the verdict rests on one
    second_looks: list[str] = []  # that the verdict has survived
    error_rate: float = 0.0  # the chance that sampling error alone gave this verdict wrongly, over all looks
    resolution: str = ""  # the smallest violation that could have been seen
    slack: Number = None  # room to spare; negative when the claim fails
    witness: dict[str, str] = {}
    health: list[Health] = []
    figures: list[Figure] = []
    steps: list[ProofStep] = []
    rests_on: list[str] = []  # what a proof takes on trust

    def supported(self, reason: str, *unless: Health) -> Evidence:
        return self._settled(Verdict.SUPPORTED, reason, unless)

    def refuted(self, reason: str, *unless: Health) -> Evidence:
        return self._settled(Verdict.REFUTED, reason, unless)

    def unless(self, *checks: Health) -> Evidence:
        """The same, with checks that only support must pass."""
        return self.supported(self.reason, *checks) if self.verdict == Verdict.SUPPORTED else self

    def inconclusive(self, reason: str, remedy: str, wants: Want | None = None) -> Evidence:
        return self.but(verdict=Verdict.INCONCLUSIVE, reason=reason, remedy=remedy, wants=wants)

    def checked(self, *checks: Health) -> Evidence:
        return self.but(health=[*self.health, *checks])

    def blocked(self, *checks: Health) -> Evidence:
        """Inconclusive, for the gravest failed check among these and the earlier ones. More runs mend the least."""
        whole = self.checked(*checks)
        failed = min((check for check in whole.health if not check.passed), key=lambda check: check.wants == "runs")
        return whole.inconclusive(failed.detail, failed.remedy, failed.wants)

    def _settled(self, verdict: Verdict, reason: str, checks: tuple[Health, ...]) -> Evidence:
        if all(check.passed for check in (*self.health, *checks)):
            return self.checked(*checks).but(verdict=verdict, reason=reason)
        blocked = self.blocked(*checks)
        return blocked.but(reason=f"{reason}; but {blocked.reason}", leaning=verdict)


class Assumption(Record, kw_only=True):
    """One of a theorem's hypotheses, checked on one instance."""

    name: str
    status: Literal["holds", "fails", "unknown"]
    reason: str = ""

    @classmethod
    def that(cls, holds: bool | None, name: str, reason: str = "") -> Assumption:
        """None means that it is not known."""
        return cls(name=name, status="unknown" if holds is None else "holds" if holds else "fails", reason=reason)
