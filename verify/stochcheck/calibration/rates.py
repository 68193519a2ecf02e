"""Rate claims on quadratics, judged by the harness and by the two usual rules."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from stochcheck.calibration.quadratic import Quadratic, squared_norm
from stochcheck.calibration.trial import Trial
from stochcheck.laws.envelope import n
from stochcheck.laws.expectation import mean
from stochcheck.laws.observable import averages
from stochcheck.runner.budget import decide
from stochcheck.runner.settings import ERROR_RATE
from stochcheck.verdict import Verdict

_TOLERANCE = 0.05


def benign(rng: np.random.Generator) -> Quadratic:
    """Well conditioned, soon relaxed, and started near the minimiser."""
    p = 1.0 if rng.random() < 1 / 3 else rng.uniform(0.4, 0.8)
    curvatures = rng.uniform(1, 2, rng.choice([1, 2, 4, 10]))
    return Quadratic(p, tuple(curvatures.tolist()), m=10, start=rng.uniform(0, 1))


def hard(rng: np.random.Generator) -> Quadratic:
    """Each of five difficulties is present with chance 0.4, and at least one always is."""

    def log_uniform(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    while not (present := rng.random(5) < 0.4).any():
        pass
    near_one, critical, offset, far, ill_conditioned = present
    p = 1.0 if critical else rng.uniform(0.9, 1) if near_one else rng.uniform(0.4, 0.8)
    curvature = rng.uniform(0.4, 0.65) if critical else log_uniform(0.3, 2)
    condition = log_uniform(10, 1e4) if ill_conditioned else 1.0
    curvatures = curvature * np.geomspace(1, 1 / condition, rng.choice([2, 4] if ill_conditioned else [1, 2, 4]))
    return Quadratic(
        p,
        tuple(curvatures.tolist()),
        m=log_uniform(100, 1e4) if offset else 10,
        start=log_uniform(10, 1e3) if far else 1,
    )


def hidden(rng: np.random.Generator) -> Quadratic:
    """A slow direction that the noise barely reaches, so that no affordable horizon shows it."""
    return Quadratic(1.0, (rng.uniform(1, 2), rng.uniform(0.1, 0.4)), noise=(1.0, 10 ** rng.uniform(-5, -3)))


FAMILIES = {"benign": benign, "hard": hard, "hidden slow mode": hidden}


def trials(family: str, seed: np.random.SeedSequence, profile: str) -> Iterator[Trial]:
    problem = FAMILIES[family](np.random.default_rng(seed))
    error, clock, exponent = mean(problem, squared_norm), n + problem.m, problem.exponent
    claims = [
        ("O, true", True, exponent, error.is_O(clock**-exponent)),
        ("Θ, true", True, exponent, error.is_Theta(clock**-exponent)),
        ("O, 0.1 too fast", False, exponent + 0.1, error.is_O(clock ** -(exponent + 0.1))),
    ]
    sampler = problem.sampler(claims[0][3].recordings[0], seed, None)
    samples = sampler.sample(4096, 2**16)
    late = samples.n >= samples.steps / 100
    fit = stats.linregress(np.log(samples.n[late] + problem.m), -np.log(averages(samples, "value")[late].mean(1)))
    allowances = {"slope ± 0.05": _TOLERANCE, "textbook errors": fit.stderr * stats.t.isf(ERROR_RATE, late.sum() - 2)}
    for name, truth, claimed, law in claims:
        yield Trial(f"rate, {family}: {name}", truth, "stochcheck", decide(law, [sampler], profile, ERROR_RATE).verdict)
        shortfall = abs(claimed - fit.slope) if name.startswith("Θ") else claimed - fit.slope
        for rule, allowance in allowances.items():
            yield Trial(
                f"rate, {family}: {name}", truth, rule, Verdict.REFUTED if shortfall > allowance else Verdict.SUPPORTED
            )
