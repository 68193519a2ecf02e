"""Each trap gets an honest answer from a process that declares nothing."""

import numpy as np
import pytest
import sympy
from scipy import stats

import stochcheck as sc


def sgd(p, curvature=1.0, gamma=1.0, noise=lambda rng: rng.standard_normal(), start=0.0, m=10):
    def step(s, n, rng):
        s.x = s.x - gamma / (n + m) ** p * (curvature * s.x + noise(rng))

    return sc.Process(step, x=start)


def error(process):
    return sc.mean(process, lambda s: np.sum(s.x**2))


def judged(law, profile="quick"):
    return sc.check(law, profile=profile).instances[0].evidence[0]


def quartic(start=1.2):
    return sc.Process(lambda s, n, rng: setattr(s, "x", s.x - (s.x**3 + s.x + rng.normal()) / (n + 1) ** 0.7), x=start)


def with_a_markov_chain(p, curvatures=(1.0,), loudness=1.0, gamma=1.0, start=0.0):
    """Its noise has a memory, so the local model steps aside, and the simulation must decide alone."""

    def step(s, n, rng):
        s.sign = np.where(rng.random(len(curvatures)) < 0.3, -s.sign, s.sign)
        s.x = s.x - gamma / (n + 10) ** p * (np.array(curvatures) * s.x + np.array(loudness) * s.sign)

    return sc.Process(step, x=np.full(len(curvatures), start), sign=np.ones(len(curvatures), int))


TRAPS = {
    "tails": error(sgd(0.7, noise=lambda rng: rng.standard_t(2.2))).is_O(sc.n**-0.7),
    "finite mean": error(sgd(0.7, noise=lambda rng: rng.standard_t(1.5))).is_O(sc.n**-0.7),
    "rare divergence": error(quartic(start=0.5)).is_O(sc.n**-0.7),
    "relaxation": error(with_a_markov_chain(0.99, gamma=0.3)).is_O((sc.n + 10) ** -0.99),
    "transient": error(with_a_markov_chain(1.0, gamma=0.6, start=1e4)).is_O((sc.n + 10) ** -1.1),
    "slow mode": error(with_a_markov_chain(1.0, (1.5, 0.25), (1, 1e-4))).is_O((sc.n + 10) ** -0.8),
    "event settled": error(sgd(0.0, gamma=0.1)).given(sc.always(lambda s: abs(s.x) < 1.1)).is_O(1),
}


@pytest.mark.parametrize("check", TRAPS)
def test_trap_is_inconclusive_and_says_why(check):
    evidence = judged(TRAPS[check], "default" if check == "slow mode" else "quick")
    assert evidence.verdict == "inconclusive"
    assert check in [each.name for each in evidence.health if not each.passed]
    assert evidence.remedy


def test_a_mean_whose_runs_overflow_is_refuted():
    evidence = judged(error(quartic(start=1.6)).is_O(sc.n**-0.7))
    assert evidence.verdict == "refuted" and "inf or NaN" in evidence.reason


def test_a_slow_rate_that_is_real_is_refuted_and_its_true_value_supported():
    slow = error(sgd(1.0, gamma=0.3, start=np.zeros(4), noise=lambda rng: rng.normal(size=4)))
    assert judged(slow.is_O(1 / (sc.n + 10))).verdict == "refuted"
    assert judged(slow.is_Theta((sc.n + 10) ** -0.6), "default").verdict == "supported"


@pytest.mark.parametrize(("floor", "supported"), [(0.0, True), (1e-3, False)])
def test_a_limit_is_judged_after_its_transient(floor, supported):
    process = sc.Process(lambda s, n, rng: setattr(s, "x", np.exp(-n / 100) + 0.25 / n**0.5 + floor), x=1.0)
    law = sc.mean(process, lambda s: s.x).tends_to(0)
    samples = law.recordings[0].source.sampler(law.recordings[0], np.random.SeedSequence(0), None).sample(1, 2**16)
    assert (law.judge([samples], 0.005).verdict == "supported") == supported


def test_O_and_Theta_differ():
    assert judged(error(sgd(0.7)).is_O(sc.n**-0.5)).verdict == "supported"
    assert judged(error(sgd(0.7)).is_Theta(sc.n**-0.5)).verdict == "refuted"


def test_a_stated_log_factor_is_divided_out():
    recursion = sc.Process(
        lambda s, n, rng: setattr(s, "x", sympy.lambdify(sc.n, sympy.log(sc.n + 1) ** 3 / sc.n, np)(n)), x=1.0
    )
    assert judged(sc.mean(recursion, lambda s: s.x).is_Theta(sympy.log(sc.n) ** 3 / sc.n)).verdict == "supported"
    assert judged(sc.mean(recursion, lambda s: s.x).is_O(1 / sc.n)).verdict == "refuted"


def test_conditioning_keeps_the_runs_that_never_left():
    wells = sc.descent.sgd(sc.objectives.wells(1), sc.noise.gaussian(2), sc.schedules.power(1, 0.7, 10), 1.0)
    near = sc.mean(wells, lambda s: (s.x[0] - 1) ** 2)
    assert judged(near.given(sc.always(lambda s: s.x[0] > 0.05)).is_O(sc.n**-0.7), "default").verdict == "supported"
    assert judged(near.is_O(sc.n**-0.7)).verdict == "refuted"


@pytest.mark.parametrize(
    "metric", [lambda s: (s.x - 0.1) ** 2, lambda s: (s.x**2 - 0.2 * s.x + 3.01) - 3], ids=["distance", "value"]
)
def test_round_off_does_not_break_a_linear_rate(metric):
    descent = sc.mean(sc.Process(lambda s, n, rng: setattr(s, "x", s.x - 0.1 * (s.x - 0.1)), x=1.0), metric)
    evidence = judged(descent.is_Theta(0.81**sc.n))
    assert (evidence.verdict, evidence.runs, evidence.error_rate) == ("supported", 1, 0)
    assert judged(descent.at_most(0.81 ** (sc.n + 1))).verdict == "supported"
    assert judged(descent.is_O(0.7**sc.n)).verdict == "refuted"


def test_an_overflow_that_exact_arithmetic_would_survive_refutes_nothing():
    assert (
        judged(sc.almost_surely(sgd(1.0, curvature=3000, start=1.0), lambda s: s.x).tends_to(0)).verdict
        == "inconclusive"
    )
    assert judged(sc.almost_surely(sgd(0.0, curvature=3, start=1.0), lambda s: s.x).is_bounded()).verdict == "refuted"


def test_a_minority_that_never_converges_is_not_missed():
    stuck = sc.Process(
        lambda s, n, rng: setattr(s, "x", s.x - (s.x - s.goal + rng.normal()) / (n + 10) ** 0.7),
        x=0.0,
        goal=lambda rng: 1.0 * (rng.random() < 0.006),
    )
    assert judged(sc.almost_surely(stuck, lambda s: s.x).tends_to(0)).verdict != "supported"


def test_a_mean_carried_by_rare_runs_is_not_trusted():
    """E x² grows like 1.6ⁿ, while almost every run dies out."""
    gamble = sc.Process(lambda s, n, rng: setattr(s, "x", s.x * np.where(rng.random() < 0.1, 4.0, 0.1)), x=1.0)
    assert judged(error(gamble).at_most(100)).verdict != "supported"
    assert judged(error(gamble).tends_to(0)).verdict != "supported"
    assert judged(error(gamble).in_the_long_run().at_most(100)).verdict != "supported"
    for steps in (20, 50, 1000):
        for shift in (0, 1):
            mean = sc.mean(gamble, lambda s, shift=shift: s.x**2 + shift).at(steps)
            assert judged(mean.at_most(2)).verdict != "supported"
            assert judged(mean.is_below(error(sgd(0.0, start=9.0, gamma=1e-4)).at(steps))).verdict != "supported"


def test_a_sample_with_no_spread_refutes_only_once_it_is_large():
    rare = sc.mean(sc.Process(lambda s, n, rng: setattr(s, "x", 1.0 * (rng.random() < 1e-4)), x=0.0), lambda s: s.x)
    assert judged(rare.at(1).at_least(5e-5)).verdict != "refuted"
    assert judged(rare.at_least(5e-5, steps=2)).verdict != "refuted"
    assert judged(sc.mean(sgd(0.5), lambda s: 0 * s.x).at(1).at_least(0.1)).verdict == "refuted"


def test_one_phase_of_a_cycle_is_not_a_limit():
    cyclic = sc.Process(lambda s, n, rng: setattr(s, "x", (-1) ** n + 0.1 * rng.standard_normal()), x=0.0)
    assert judged(sc.probability(cyclic, lambda s: s.x > 0).at_least(0.9)).verdict != "supported"
    assert judged(sc.distribution(cyclic, lambda s: s.x).tends_to(stats.norm(1, 0.1))).verdict != "supported"


def test_a_decay_towards_a_floor_is_not_convergence():
    biased = sgd(0.5, noise=lambda rng: rng.normal(0.07))
    assert judged(sc.almost_surely(biased, lambda s: s.x).tends_to(0)).verdict != "supported"
    assert judged(error(biased).tends_to(0)).verdict != "supported"
    slow = sc.Process(lambda s, n, rng: setattr(s, "x", s.x - 0.3 * (s.x - 0.01) / n), x=1.0)
    assert judged(sc.mean(slow, lambda s: s.x).tends_to(0)).verdict != "supported"


@pytest.mark.parametrize(
    "law",
    [
        lambda lost: sc.probability(lost, lambda s: abs(s.x) < 0.1).at(10).at_most(0.05),
        lambda lost: sc.probability(lost, lambda s: abs(s.x) > 1).at_most(0.05),
        lambda lost: sc.probability(lost, sc.ever(lambda s: abs(s.x) > 1)).at_most(0.05),
        lambda lost: sc.hitting_time(lost, lambda s: abs(s.x) > 1).at_least(10),
        lambda lost: sc.mean(lost, lambda s: s.x).given(sc.always(lambda s: np.logical_not(s.x > 1))).at_most(2),
    ],
)
def test_a_nan_does_not_pass_for_an_event_that_failed_to_happen(law):
    evidence = judged(law(sc.Process(lambda s, n, rng: setattr(s, "x", s.x / s.x * rng.random()), x=0.0)))
    assert evidence.verdict == "inconclusive" and "NaN" in evidence.reason


def test_a_run_that_blows_up_has_not_stayed_near():
    assert judged(sc.probability(quartic(), sc.always(lambda s: abs(s.x) < 100)).at_least(0.999)).verdict == "refuted"


def test_a_break_is_traced_to_its_run_and_step():
    walk = sc.Process(lambda s, n, rng: setattr(s, "x", s.x + 1), x=lambda rng: rng.integers(-500, 0))
    evidence = judged(sc.every_step(walk, lambda before, after, n: after.x).at_most(40))
    assert evidence.verdict == "refuted"
    assert evidence.witness["lesser side"] == "41"
    assert 42 <= int(evidence.witness["n"]) < 60


def test_a_premise_that_never_holds_supports_nothing():
    law = (
        sc.every_step(sgd(0.7), lambda before, after, n: after.x, steps=64)
        .where(lambda before, after, n: n < 0)
        .at_most(-99)
    )
    assert "premise never held" in judged(law).reason


def test_censored_runs_are_neither_dropped_nor_capped():
    arrives = sc.Process(
        lambda s, n, rng: setattr(s, "x", s.x + s.speed), x=0.0, speed=lambda rng: 1.0 * (rng.random() < 0.3)
    )
    assert judged(sc.hitting_time(arrives, lambda s: s.x >= 10).at_most(1000)).verdict == "refuted"
    assert judged(sc.hitting_time(arrives, lambda s: s.x >= 10, probability=0.2).at_most(10)).verdict == "supported"


def test_antithetic_pairs_cancel_odd_noise():
    paired = sc.mean(sgd(0.5, start=1.0), lambda s: s.x).at(10, antithetic=True)
    exact = np.prod(1 - (np.arange(1, 11) + 10) ** -0.5)
    evidence = judged(paired.equals(exact))
    assert evidence.estimate == pytest.approx(exact, rel=1e-9)
    assert evidence.interval == pytest.approx((exact, exact), rel=1e-3)  # what is left allows for unsampled tails


def test_a_metric_cannot_change_the_run():
    def meddles(s):
        s.x = 0.0

    assert "Only the step may change the state" in sc.check(sc.mean(sgd(0.5), meddles).is_O(1)).reason


@pytest.mark.parametrize(
    ("law", "message"),
    [
        (lambda: error(sc.Process(lambda s, n, rng: s.x - rng.normal(), x=0.0)).is_O(1), "Assign a field"),
        (lambda: error(sc.Process(lambda s, n, rng: sc.when(n > 1, lambda: s.x + 1), x=0.0)).is_O(1), "Assign a field"),
        (lambda: error(sc.Process(lambda s, rng, n: None, x=0.0)).is_O(1), "step(s, n, rng)"),
        (lambda: error(sgd(0.5, start=lambda rng: np.random.random())).is_O(1), "Draw from its `rng`"),
        (lambda: sc.probability(sgd(0.5), lambda s: s.x).at(5).at_least(0.9), "an event is a condition"),
        (lambda: sc.mean(sgd(0.5), lambda x: x @ x).is_O(1), "Name a field"),
        (lambda: sc.mean(sgd(0.5), lambda s: np.sum(s.x, where=True)).is_O(1), "np.sum with where cannot"),
        (lambda: error(sgd(0.5)).is_O(1 / np.sqrt(sc.n)), "sympy.sqrt"),
        (lambda: sc.every_step(sgd(0.5), lambda s: s.x).holds(), "before, after, n"),
    ],
)
def test_a_newcomers_mistake_is_an_error_with_a_remedy(law, message):
    outcome = sc.check(sc.claim("mistake")(law))
    assert outcome.verdict == "error" and message in outcome.reason


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: error(sgd(0.5)).is_O("1/n"), "sympy formula in sc.n"),
        (lambda: error(sgd(0.5)).is_O(-1 / sc.n), "must be positive"),
        (lambda: sc.mean(sgd, abs), "needs an sc.Process"),
        (lambda: error(sgd(0.5)).given(lambda s: s.x > 0), "sc.always"),
        (lambda: sc.probability(sgd(0.5), abs).at_most(0), "no sample can support"),
        (lambda: sc.across(abs, eps=[1, 2]), "at least four"),
        (lambda: bool(error(sgd(0.5)).is_O(1)), "not true or false"),
    ],
)
def test_bad_law(build, message):
    with pytest.raises(sc.StochcheckError, match=message):
        build()
