"""Each decision alone, on numbers that no simulation has touched."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stochcheck as sc
from stochcheck.engine.outlook import milestones
from stochcheck.laws import fates
from stochcheck.laws.equivalence import grew_from_round_off
from stochcheck.laws.exponents import Excess, Finding, decide_exponent, what_would_decide
from stochcheck.laws.far import FarDecay, FarGap
from stochcheck.laws.fates import Fate
from stochcheck.laws.scaling import relative_change
from stochcheck.laws.settling import settling
from stochcheck.runner.deciding import casts_doubt
from stochcheck.stats.curves import Curve, Statistic
from stochcheck.stats.trends import Trend


@pytest.mark.parametrize(
    ("excess", "for_O", "for_Theta"),
    [
        (Excess(-0.01, 0.01), Finding.HOLDS, Finding.HOLDS),
        (Excess(0.2, 0.3), Finding.HOLDS, Finding.TOO_FAST),
        (Excess(-0.05, -0.02), Finding.TOO_SLOW, Finding.TOO_SLOW),
        (Excess(-0.011, -0.009), Finding.OPEN, Finding.OPEN),
        (Excess(-0.04, 0.04), Finding.OPEN, Finding.OPEN),
        (Excess(-0.5, -0.4, bending=1), Finding.OPEN, Finding.OPEN),
        (Excess(0.0, 0.0, bending=-1), Finding.OPEN, Finding.OPEN),
        (Excess(0.0, 0.0, bending=1), Finding.HOLDS, Finding.OPEN),
    ],
)
def test_an_exponent(excess, for_O, for_Theta):
    assert [decide_exponent(excess, two_sided) for two_sided in (False, True)] == [for_O, for_Theta]


@given(st.floats(0, 1), st.floats(0, 1), st.sampled_from([1 / 4 - 2 / 7, 2 / 7 - 1 / 3, 0.0]), st.booleans())
def test_an_interval_that_covers_the_truth_never_gives_a_wrong_verdict(below, above, truth, two_sided):
    wrong = {Finding.HOLDS} if truth else {Finding.TOO_SLOW, Finding.TOO_FAST}
    assert decide_exponent(Excess(truth - below, truth + above), two_sided) not in wrong


@pytest.mark.parametrize(
    ("low", "estimate", "noise", "drift", "wants"),
    [
        (-0.1, 0, 0.1, 0, "runs"),
        (-0.1, 0, 0, 0.2, "steps"),
        (-0.2, 0, 0.02, 0.2, "steps"),
        (-0.04, 0.09, 0.12, 0.01, "runs"),
    ],
)
def test_more_runs_are_asked_for_only_if_they_could_decide(low, estimate, noise, drift, wants):
    late = Statistic(estimate, np.zeros(2))
    assert what_would_decide(Excess(low, 0.1), False, Trend(late, late, low, 0.1, noise, drift)) == wants


N = 2.0 ** np.arange(21, 334, 8)


@pytest.mark.parametrize(
    ("sequence", "alone", "as_a_ratio"),
    [
        (N**-0.5, Fate.VANISHES, Fate.VANISHES),
        (N**-1e-4, Fate.VANISHES, Fate.LEVELS_OFF),
        (1 / np.log(N), Fate.VANISHES, Fate.VANISHES),
        (1 + N**-0.1, Fate.LEVELS_OFF, Fate.LEVELS_OFF),
        (np.log(N), Fate.GROWS, Fate.GROWS),
        (np.log(np.log(N)), Fate.UNCLEAR, Fate.UNCLEAR),
        (1 - N**-0.005, Fate.UNCLEAR, Fate.UNCLEAR),
        (2 + np.sin(np.log(N)), Fate.UNCLEAR, Fate.UNCLEAR),
    ],
    ids=["power", "tiny power", "1/log", "floor", "log", "log log", "slow rise to a limit", "wobble"],
)
def test_the_fate_of_a_sequence(sequence, alone, as_a_ratio):
    assert fates.fate(np.log(sequence), milestones(N)) is alone
    assert fates.fate_of_a_ratio(np.log(sequence), milestones(N)) is as_a_ratio


@pytest.mark.parametrize(
    ("exponents", "finding"),
    [([0.6, 0.595, 0.605], Finding.HOLDS), ([0.6, 0.5, 0.7], Finding.OPEN), ([0.598, 0.597, 0.599], Finding.OPEN)],
)
def test_a_rough_jacobian_must_cover_the_claim_closely(exponents, finding):
    assert FarDecay(Fate.UNCLEAR, np.array(exponents), 0.6).finding(two_sided=False) is finding


@pytest.mark.parametrize(
    ("low", "high", "moved", "holds"),
    [(-0.01, 0.02, 0, True), (0.01, 0.04, 0, False), (0.01, 0.04, 0.03, None), (-0.2, 0.2, 0, None)],
)
def test_a_forecast_against_a_limit(low, high, moved, holds):
    assert FarGap(*np.array([[low], [high], [moved]]), scale=1.0).holds is holds


@pytest.mark.parametrize(
    ("distance", "fate"),
    [
        (lambda n: n**-0.2, Fate.VANISHES),
        (lambda n: 1 + 1 / n, Fate.LEVELS_OFF),
        (lambda n: n**0.3, Fate.GROWS),
        (lambda n: n**-0.01, Fate.UNCLEAR),
        (lambda n: 1e6 - n**0.5, Fate.UNCLEAR),
        (lambda n: 1 / n + 1e-9, Fate.UNCLEAR),
    ],
    ids=["power", "floor", "growth", "slow power", "far start", "floor to come"],
)
def test_a_simulated_distance(distance, fate):
    n = np.geomspace(2**8, 2**16, 33)
    assert settling(Curve(np.log(distance(n)), np.zeros((33, 1))), np.log(n), 0).fate is fate


def test_a_change_of_sign_is_a_change():
    assert relative_change(np.array([1.0, -1.0]), np.array([1.0, -1.0])) == (2, 2)
    assert relative_change(np.array([9.0, 11.0]), np.array([10.0, 12.0])) == pytest.approx((0.1, 1 / 3))


def test_round_off_creeps_and_a_slip_jumps():
    assert grew_from_round_off(1e-16 * 3.0 ** np.arange(20))
    assert not grew_from_round_off(np.array([1e-16, 1e-15, 1e-13, 1e-6]))


SUPPORT = sc.Evidence(quantity="q", interval=(1.0, 2.0), slack=1.0).supported("")
OPEN = SUPPORT.inconclusive("", "", "runs")


@pytest.mark.parametrize(
    ("later", "doubt"),
    [
        (SUPPORT, False),
        (SUPPORT.refuted(""), True),
        (OPEN, False),
        (OPEN.but(wants="steps"), True),
        (OPEN.but(leaning="refuted"), True),
        (OPEN.but(interval=(-3.0, 0.5), slack=-1.0), True),
        (OPEN.but(interval=(3.0, 9.0), slack=5.0), False),
    ],
)
def test_what_a_later_look_casts_doubt_with(later, doubt):
    assert casts_doubt(later, SUPPORT) == doubt
