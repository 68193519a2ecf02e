"""A seeded slice of `stochcheck calibrate`, which tries every law on a true claim and a false one."""

import numpy as np
import pytest

import stochcheck as sc
from stochcheck.calibration import others, rates, summary
from stochcheck.calibration.quadratic import Quadratic, squared_norm
from stochcheck.engine.probes import Total

CASES = others.cases()
TOO_SLOW_TO_SEE = {"almost surely: t₃ noise, p = 0.25"}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    truth, law = CASES[name]
    right = "supported" if truth else "refuted"
    outcome = sc.check(law, profile="quick" if name in TOO_SLOW_TO_SEE else "default")
    assert outcome.verdict in ({right, "inconclusive"} if name in TOO_SLOW_TO_SEE else {right}), outcome
    (evidence,) = outcome.instances[0].evidence
    assert evidence.window and evidence.resolution and evidence.figures and evidence.error_rate == 0.005


@pytest.mark.parametrize(("family", "least_decided"), [("benign", 0.95), ("hard", 0.3), ("hidden slow mode", 0.3)])
def test_rates(family, least_decided):
    rows = summary.count(t for k in range(25) for t in rates.trials(family, np.random.SeedSequence(k), "default"))
    ours = [row for row in rows if row.rule == "stochcheck"]
    assert sum(row.wrong for row in ours) == 0
    assert sum(row.right for row in ours) >= least_decided * 75
    if family != "benign":
        assert sum(row.wrong for row in rows if row.rule == "slope ± 0.05") >= 15


@pytest.mark.parametrize(
    "problem", [Quadratic(0.6, (1.0, 0.05), 100, 5.0), Quadratic(1.0, (0.3, 2.0), 10, 1.0, (1.0, 0.5))]
)
def test_the_exact_sampler_agrees_with_the_recursion_and_the_engine(problem):
    curvatures, second, exact = np.array(problem.curvatures), problem.start**2, []
    for n in range(1, 4097):
        size = (n + problem.m) ** -problem.p
        second = (1 - size * curvatures) ** 2 * second + (size * np.array(problem.noise)) ** 2
        exact.append(second.sum() * Total.wanted_at(None, n))
    recording = sc.mean(problem, squared_norm).is_O(1).recordings[0]
    totals = np.diff(np.cumsum(exact)[recording.checkpoints(4096) - 1], prepend=0)
    for source in (problem, problem.process):
        values = source.sampler(recording, np.random.SeedSequence(0), None).sample(8192, 4096)["value"]
        assert np.all(abs(values.mean(1) - totals) < 5 * values.std(1) / np.sqrt(8192))
