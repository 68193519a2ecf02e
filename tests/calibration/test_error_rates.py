"""A seeded slice of `stochcheck calibrate`, and the truths that it rests on."""

import numpy as np
import pytest

import stochcheck as sc
from stochcheck.calibration import problem, summary
from stochcheck.calibration.held_out import HELD_OUT
from stochcheck.calibration.questions import FAMILIES, QUESTIONS
from stochcheck.calibration.tuning import TUNING
from stochcheck.runner.settings import Settings

SETS = {"tuning": TUNING, "held out": HELD_OUT}


def test_a_true_and_a_false_statement_of_each_kind():
    plan = [*((kind, 0) for kind in FAMILIES), *((kind, number) for kind in QUESTIONS for number in (0, 1))]
    found = [trial for kind, number in plan for trial in summary.trials(kind, number, TUNING, Settings())]
    assert len({(trial.case, trial.truth) for trial in found}) == 3 * len(FAMILIES) + 2 * len(QUESTIONS)
    assert [trial for trial in found if trial.wrong or trial.verdict == "error"] == []
    assert np.mean([trial.right for trial in found]) >= 0.9


@pytest.mark.parametrize("name", SETS)
def test_the_exact_moments_agree_with_the_engine(name):
    ingredients = SETS[name]
    for number, method in enumerate(ingredients.methods):
        noise = [each for each in ingredients.noises if not each.relative_variance][number % 3]
        drawn = problem.benign(np.random.default_rng(number), ingredients, method.averages)
        linear = drawn.but(method=method, noise=noise, shape=ingredients.shapes[0])
        final = vars(sc.simulate(linear.process, steps=50, runs=4096).final)
        errors = np.sum((method.output(type("s", (), final), 50) - linear.minimiser) ** 2, 1)
        assert errors.mean() == pytest.approx(linear.exact_errors(50)[-1], abs=4 * errors.std() / 64)


@pytest.mark.parametrize("name", SETS)
def test_each_noise_has_the_moments_that_it_declares(name):
    for noise in SETS[name].noises:
        draws = sc.Process(
            lambda s, n, rng, noise=noise: setattr(s, "g", noise.perturb(0 * s.g + 2, rng)), g=np.zeros(1)
        )
        values = sc.simulate(draws, steps=1, runs=2**18).final.g
        assert (values.mean(), values.var()) == pytest.approx((2, 1 + 4 * noise.relative_variance), rel=0.03)


def test_counts_and_their_intervals():
    verdicts = ["supported"] * 8 + ["refuted", "inconclusive"]
    rows = summary.count(summary.Trial("case", True, verdict, "") for verdict in verdicts)
    assert summary.table(rows).endswith("| case | true | 10 | 80.0 [44.4, 97.5] | 10.0 [0.3, 44.5] |")
