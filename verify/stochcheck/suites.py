"""Ready-made claims about an outside optimizer."""

import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from stochcheck.adapters.optimizer import Optimizer
from stochcheck.definition import Claim, claim
from stochcheck.engine.control import takes
from stochcheck.engine.process import Process
from stochcheck.errors import StochcheckError, near_matches
from stochcheck.laws.comparison import increasing
from stochcheck.laws.envelope import n
from stochcheck.laws.equivalence import same_recursion
from stochcheck.laws.expectation import mean
from stochcheck.laws.law import Law
from stochcheck.laws.probability import probability
from stochcheck.library.objectives import wells

_D = 64  # an optimizer's cost is mostly per call, so coordinates average out noise more cheaply than runs do
_CURVATURES, _START = np.linspace(1, 2, _D), np.ones(_D)


def _quadratic(bias: float = 0.0) -> Callable[[Any, Any], Any]:
    return lambda x, rng: _CURVATURES * x + rng.standard_normal(_D) + bias


def _error(s: Any) -> Any:
    return s.x @ s.x


def suite(
    name: str,
    optimizer: Optimizer,
    *,
    decay: float | None = None,
    offset: float = 0,
    reference: Callable[..., None] | None = None,
    state: Collection[str] = (),
    expected_failures: Collection[str] = (),
) -> list[Claim]:
    """Claims about `optimizer`, on problems with curvatures from 1 to 2 and unit noise. Assign them in a test module.

    `name/converges` and `name/leaves-saddles` are always made. If the step size falls like (n + offset)^−decay, give
    those for `name/rate`. `reference(s, g, n)` is the update rule as a step, with the fields x and those in `state`,
    which start at zero; it gives `name/matches-reference`. A rule that draws takes a fourth argument, `rng`.
    A check in `expected_failures` must be refuted.
    """

    def converges(bias: float = 0.0) -> Law:
        """On a noisy quadratic, the mean squared error tends to 0."""
        return mean(optimizer.on(_quadratic(bias), _START), _error).tends_to(0)

    def rate(excess: float = 0.0) -> Law:
        """The mean squared error shrinks as fast as the step size. Runs start at the minimiser, with no transient."""
        return mean(optimizer.on(_quadratic(), 0 * _START), _error).is_O((n + offset) ** -(float(decay or 0) + excess))

    def leaves_saddles(kick: float = 1.0) -> Law:
        """From a strict saddle, at most 5% of runs are still near it after 1,000 steps."""
        f, scales = wells(2), np.array([kick, 1.0])
        runs = optimizer.on(lambda x, rng: f.gradient(x) + scales * rng.uniform(-1, 1, 2), np.array([0.0, 1.0]))
        return probability(runs, lambda s: abs(s.x[0]) < 0.1).at(1000).at_most(0.05)

    def matches_reference(bias: float = 0.0) -> Law | Mapping[str, Law]:
        """Under the same gradients it is the reference recursion; or, if that draws, it has the same mean error."""
        assert reference is not None
        draws, oracle = takes(reference, 4), _quadratic(bias)

        def step(s: Any, n: Any, rng: Any) -> None:
            reference(s, oracle(s.x, rng), n, *([rng] if draws else []))

        theirs, ours = optimizer.on(_quadratic(), _START), Process(step, x=_START, **dict.fromkeys(state, 0 * _START))
        if not draws:
            return same_recursion(theirs, ours, lambda s: s.x, steps=256)
        errors = {"the optimizer": mean(theirs, _error).at(256), "the reference": mean(ours, _error).at(256)}
        return {
            "not above": increasing(errors, by=0.85),
            "not below": increasing(dict(reversed(errors.items())), by=0.85),
        }

    checks: dict[str, tuple[Callable[..., Any], str, dict[str, float]]] = {
        "converges": (converges, "biased-gradients", {"bias": 3.0}),
        "leaves-saddles": (leaves_saddles, "no-noise-across-the-saddle", {"kick": 0.0}),
    }
    if decay is not None:
        checks["rate"] = rate, "faster-than-its-steps", {"excess": 0.25}
    if reference is not None:
        checks["matches-reference"] = matches_reference, "other-gradients", {"bias": 3.0}
    for unknown in set(expected_failures) - set(checks):
        raise StochcheckError(f"this suite has no check {unknown!r}. {near_matches(unknown, checks)}")

    claims = []
    for check, (function, control, overrides) in checks.items():
        made = claim(f"{name}/{check}", expected="refuted" if check in expected_failures else "supported")(function)
        made.home = sys._getframe(1).f_code.co_filename
        # An optimizer with noise of its own leaves a saddle unaided, so that control says nothing of it.
        has_control = check not in expected_failures and not (check == "leaves-saddles" and optimizer.draws)
        claims.append(made.control(control, **overrides) if has_control else made)
    return claims
