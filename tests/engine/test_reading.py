"""What the step is read for, against what its formulas say."""

import mpmath
import numpy as np
import pytest
from scipy import special, stats

import stochcheck as sc
from stochcheck.engine import graph
from stochcheck.engine.interpreter import _mapped
from stochcheck.engine.model.precision import precise
from stochcheck.engine.outlook import Watch
from stochcheck.laws.checks import rare


def sgd(gamma, noise=lambda rng: rng.standard_normal(), start=0.0, gradient=lambda x: x):
    return sc.Process(lambda s, n, rng: setattr(s, "x", s.x - gamma(n) * (gradient(s.x) + noise(rng))), x=start)


def read(process, metric=lambda s: s.x, steps=1024, **options):
    watch = Watch(sc.At(metric), **({"open_ended": True, "of_mean": True} | options))
    recording = sc.Recording(process, {"value": sc.At(metric)}, watch=watch)
    sampler = process.sampler(recording, np.random.SeedSequence(0), None)
    samples = sampler.sample(1 if sampler.deterministic else 256, steps)
    return samples, sampler.outlook(steps, 1e8, True)


@pytest.mark.parametrize("name", sorted(graph.OPERATIONS))
def test_each_operation_is_the_same_in_high_precision(name):
    function = getattr(np, name, None) or getattr(special, name)
    args = [np.array([-2.5, -0.75, 0.25, 0.5, 1.5, 3.0]), np.array([2.0, -0.5, 0.25, 3.0, -1.0, 2.0])][: function.nin]
    with np.errstate(all="ignore"), mpmath.workdps(40):
        np.testing.assert_allclose(_mapped(name, list(map(precise, args))).astype(float), function(*args), 1e-14)


@pytest.mark.parametrize(
    ("gamma", "earliest", "latest", "switches", "repeats"),
    [
        (lambda n: 0.1, 0, 0, (), False),
        (lambda n: 1 / n**0.7, 0, 0, (), False),
        (lambda n: 1 / (n + 1e6), 1e6, 2e7, (), False),
        (lambda n: 0.1 / (1 - 0.999**n), 1e3, 2e4, (), False),
        (lambda n: np.where(n > 2000, 0.01, 0.1), 2000, 5000, (2000,), False),
        (lambda n: np.where(n == 123_456_789, 1.0, 0.1), 1e8, 3e8, (123_456_789,), False),
        (lambda n: np.maximum(1 / n, 1e-20), 1e19, 1e21, (), False),
        (lambda n: np.where(n % 10**6 == 0, 1.0, 0.1), 4e5, 1e6, (), True),
        (lambda n: 0.1 * (1 + np.cos(n / 1e4)), 1e3, 1e4, (), True),
    ],
    ids=["constant", "power", "offset", "warm-up", "milestone", "spike", "floor", "period", "cosine"],
)
def test_the_timetable_finds_what_is_still_to_come(gamma, earliest, latest, switches, repeats):
    timetable = read(sgd(gamma), steps=16)[1].timetable
    assert earliest <= timetable.last_change <= latest
    assert (timetable.switches, timetable.repeats) == (switches, repeats)


@pytest.mark.parametrize(("nu", "p"), [(3, 0.25), (3, 0.45), (5, 0.6)])
def test_student_kicks_thin_out_like_their_tail(nu, p):
    noise = read(sgd(lambda n: n**-p, lambda rng: rng.standard_t(nu)))[1].far_noise
    assert noise.thinning == pytest.approx(nu * p, abs=0.02) and not noise.lasting


def test_gaussian_kicks_last_only_under_constant_steps():
    constant, shrinking = (read(sgd(gamma))[1].far_noise for gamma in (lambda n: 0.1, lambda n: n**-0.5))
    assert (constant.thinning, constant.lasting, constant.fading) == (0, True, False)
    assert (shrinking.thinning, shrinking.lasting) == (np.inf, False)


def test_the_kicks_of_a_normal_draw_are_its_quantiles():
    kicks = read(sgd(lambda n: 1.0), open_ended=False)[1].kicks
    deep = kicks.chances < 1e-6
    sizes = np.maximum(kicks.up, kicks.down)[-1, deep]
    assert np.all(abs(sizes - stats.norm.isf(kicks.chances[deep])) < 2.5)  # they are measured from an ordinary draw


@pytest.mark.parametrize(
    ("happens", "chance"),
    [
        (lambda rng: rng.random() < 1e-7, 1e-7),
        (lambda rng: rng.random() > 1 - 1e-7, 1e-7),
        (lambda rng: rng.integers(10**4) == 4321, 1e-4),
    ],
)
def test_the_allowance_for_a_rare_branch_covers_what_it_adds(happens, chance):
    jumps = sc.Process(lambda s, n, rng: setattr(s, "x", s.x + np.where(happens(rng), 1e6, 0.0)), x=0.0)
    samples, outlook = read(jumps, steps=4, open_ended=False)
    below, above = rare.unsampled(outlook.kicks, samples.n, samples["value"], 0.001)[:, -1]
    assert not samples["value"].any() and below == 0
    assert 4e6 * chance <= above <= 100 * 4e6 * chance


@pytest.mark.parametrize(("nu", "finite"), [(1.5, False), (2, False), (2.3, True)])
def test_an_infinite_mean_is_read_from_the_step(nu, finite):
    outlook = read(sgd(lambda n: 0.01, lambda rng: rng.standard_t(nu)), lambda s: s.x**2, open_ended=False)[1]
    assert rare.has_a_mean(outlook).passed == finite


@pytest.mark.parametrize(("centre", "least", "most"), [(0.0, 0, 1e-18), (1e5, 1e-11, 1e-6)])
def test_round_off_follows_the_operands_and_not_the_start(centre, least, most):
    noisy = sgd(lambda n: 0.1, lambda rng: 1e-7 * rng.standard_normal(), centre + 1e6, lambda x: x - centre)
    assert least <= read(noisy, lambda s: s.x - centre, open_ended=False)[1].round_off.worst[-1] <= most


def test_a_tie_that_a_nudge_breaks_is_not_round_off():
    def step(s, n, rng):
        s.clock = s.clock + 1.0
        s.x = np.where(s.clock % 2 == 1, 1.0, 0.0) + np.floor(s.clock) - s.clock

    assert read(sc.Process(step, clock=0.0, x=0.0), open_ended=False)[1].round_off.worst.max() < 1e-6


def test_scouts_find_a_spike_between_checkpoints():
    def step(s, n, rng):
        s.k = s.k + 1
        s.x = rng.standard_normal() + np.where(s.k == 777, 5.0, 0.0)

    assert 777 in read(sc.Process(step, k=0, x=0.0), open_ended=False, each_step=True)[0].n
