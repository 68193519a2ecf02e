"""The paper's setting: instances by name, and its numbered assumptions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

import stochcheck as sc

PAPER = "Mertikopoulos et al. (arXiv:2006.11144)"
t = sc.objectives.t

OBJECTIVES = {
    "bowl": sc.objectives.bowl,
    "wells": sc.objectives.wells,
    "rotated wells": lambda d: sc.objectives.wells(d).rotated(),
    "hat": sc.objectives.hat,
    "ridge": sc.objectives.ridge,
    "ring": sc.objectives.ring,
    "rotated ring": lambda d: sc.objectives.ring(d).rotated(),
    "flat": sc.objectives.flat_minimum,
    # Each of these breaks one assumption.
    "quadratic": lambda d: sc.objectives.radial(t**2 / 2, d),
    "quartic": lambda d: sc.objectives.radial(t**4 / 4, d),
    "hill": lambda d: sc.objectives.radial(-sympy.sqrt(1 + t**2), d),
    "dimple": lambda d: sc.objectives.radial(-sympy.exp(-(t**2)), d),
}
NOISES = {
    "uniform": lambda d, scale: sc.noise.uniform(scale),
    "gaussian": lambda d, scale: sc.noise.gaussian(scale),
    "skewed": lambda d, scale: sc.noise.skewed(scale),
    "state-dependent": lambda d, scale: sc.noise.uniform(scale).scaled_by_state(),
    "minibatch": lambda d, scale: sc.noise.minibatch(np.random.default_rng(0).uniform(-scale, scale, (4 * d, d)), 2),
    "all but the first axis": lambda d, scale: sc.noise.along(scale * np.eye(d)[1:]),
}


@dataclass(frozen=True)
class Setting:
    f: sc.objectives.Landscape
    noise: sc.noise.Noise
    steps: sc.schedules.Steps

    @classmethod
    def of(
        cls, objective: str, d: int, noise: str, p: float, gamma: float, m: float, scale: float = 1.0, bias: float = 0.0
    ) -> "Setting":
        """`noise` is a name above, or "t" and the degrees of freedom, as in "t5"."""
        if objective not in OBJECTIVES or not (noise in NOISES or noise[1:].replace(".", "").isdigit()):
            raise sc.StochcheckError(
                f"the objectives are {', '.join(OBJECTIVES)}; the noises, {', '.join(NOISES)} and t3, t5, …"
            )
        errors = NOISES[noise](d, scale) if noise in NOISES else sc.noise.student_t(float(noise[1:]), scale)
        return cls(OBJECTIVES[objective](d), errors.biased(bias), sc.schedules.power(gamma, p, m))

    def sgd(self, start: Any) -> sc.Process:
        return sc.descent.sgd(self.f, self.noise, self.steps, start)

    def assume(self, *numbers: int) -> None:
        """The paper's Assumptions 1 to 5, by number, and with Assumption 4 its range of p."""
        for number in numbers:
            check = {
                1: lambda: self.f.lipschitz_and_smooth,
                2: lambda: self.f.bounded_sublevels,
                3: lambda: self.f.bounded_gradient_sublevels,
                4: lambda: self.noise.unbiased_with_variance,
                5: lambda: self.noise.excites(self.f.d),
            }[number]()
            sc.assume(check.but(name=f"A{number}", reason=f"{check.name}: {check.reason}"))
        if 4 in numbers:
            sc.assume(self.steps.suit(self.noise.moments))


def cases(names: str, *rows: tuple[Any, ...]) -> list[dict[str, Any]]:
    """A table of instances."""
    return [dict(zip(names.split(), row, strict=True)) for row in rows]


def at_powers_of_two(s: Any, n: Any, body: Any) -> None:
    """Call `body` after steps 1, 2, 4, …. The process needs a field `due=1`."""

    def and_wait() -> None:
        body()
        s.due = 2 * s.due

    sc.when(n == s.due, and_wait)


# From the lowest p at which block maxima can be seen to shrink, to 1; isolated and connected critical sets.
FAMILY = cases(
    "objective d noise p gamma",
    ("wells", 2, "uniform", 0.25, 0.2),
    ("hat", 2, "gaussian", 0.3, 0.1),
    ("ridge", 3, "t5", 0.45, 0.2),
    ("rotated wells", 4, "skewed", 0.5, 0.5),
    ("hat", 2, "t3", 0.6, 0.5),
    ("rotated ring", 5, "minibatch", 0.75, 2.0),
    ("ring", 8, "state-dependent", 1.0, 4.0),
)


def erratum(name: str, statement: str, where: str, correction: str, **options: Any) -> Any:
    """A statement as printed, which is expected to be refuted."""
    return sc.claim(
        f"sgd/errata/{name}",
        statement=statement,
        source=f"{PAPER}, {where}",
        expected="refuted",
        correction=f"sgd/{correction}",
        note="None of the slips found in the SGD paper overturns its Theorems 1 to 4.",
        **options,
    )
