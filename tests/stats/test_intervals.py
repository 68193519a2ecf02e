import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.api import OLS, add_constant
from statsmodels.stats.proportion import proportion_confint

from stochcheck.stats import intervals
from stochcheck.stats.curves import Curve
from stochcheck.stats.tails import effective_share, tail_index
from stochcheck.stats.trends import Approach, Trend, bending


@given(st.integers(1, 5000), st.floats(0, 1), st.floats(1e-6, 0.2))
def test_binomial_bounds_are_clopper_and_pearsons(runs, share, alpha):
    count = round(share * runs)
    expected = proportion_confint(count, runs, 2 * alpha, method="beta")
    assert intervals.binomial(count, runs, alpha) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("law", [stats.norm(), stats.chi2(1), stats.lognorm(0.8)], ids=["normal", "chi2", "lognormal"])
def test_bounds_on_a_mean_cover_on_each_side_despite_skew(law):
    _, low, high = intervals.mean(law.rvs((20_000, 256), random_state=0), 0.01)
    assert max(np.mean(low > law.mean()), np.mean(high < law.mean())) < 0.013


def test_bounds_on_a_quantile_cover_under_censoring():
    times = np.random.default_rng(0).exponential(size=(4000, 100))
    bounds = np.array([intervals.quantile(np.minimum(t, 1), np.where(t > 1, np.inf, t), 0.5, 0.025) for t in times])
    assert 0.95 <= np.mean((bounds[:, 0] <= np.log(2)) & (np.log(2) <= bounds[:, 1])) < 0.99


@pytest.mark.parametrize("kind", ["mean", "median"])
def test_run_level_errors_cover_a_slope_where_textbook_errors_do_not(kind):
    rng, n = np.random.default_rng(0), np.geomspace(100, 10_000, 28)
    ours = textbook = 0
    for _ in range(300):
        walks = np.cumsum(rng.normal(size=(28, 1024)) * np.sqrt(np.diff(n, prepend=0))[:, None], 0)
        errors = (walks / n[:, None]) ** 2  # exactly 1/n in scale, and strongly correlated along each run
        curve = Curve.of_mean(errors) if kind == "mean" else Curve.of_quantile(errors, 0.5)
        decay, fit = curve.decay(np.log(n)), OLS(curve.log, add_constant(np.log(n))).fit()
        assert decay.value == pytest.approx(-fit.params[1])
        ours += decay.low(1.96) < 1 < decay.high(1.96)
        textbook += abs(fit.params[1] + 1) < 1.96 * fit.bse[1]
    assert 0.91 < ours / 300 < 0.99
    assert textbook / 300 < 0.8


N = np.geomspace(1e3, 1e6, 41)


def exact(values):
    return Curve(np.log(values), np.zeros((len(values), 1)))


def test_a_trend_covers_a_logarithmic_bias():
    trend = Trend.of(exact(np.log(N) / N), np.log(N), 3, age=np.log(N[-1]))
    assert trend.late.value < 0.93 and 0.99 < trend.high < 1.02


@pytest.mark.parametrize(
    ("values", "bend"),
    [(1 / N + 1e-10, -1), (1 - 1e-6 * N**0.5, 1), (1 / N, 0), (1 / (N + 10), 0), (np.log(N) / N, 0)],
    ids=["a floor to come", "a far start", "a power", "an offset", "a log factor"],
)
def test_a_term_that_is_taking_over_bends_the_curve(values, bend):
    assert bending(exact(values), np.log(N)) == bend


def test_a_rough_curve_has_errors_even_without_noise():
    staircase = exact(2.0 ** -np.floor(np.log2(N)))
    slope = staircase.decay(np.log(N))
    assert slope.low(3) < 1 < slope.high(3) and slope.error > 0.005


@pytest.mark.parametrize(
    ("levels", "still_to_come", "closing_in"),
    [
        (-1 - 2.0 ** -np.arange(5), 1 / 16, False),
        (-(2.0 ** -np.arange(5)), 1 / 16, False),
        (0.05 - 2.0 ** -np.arange(5), 1 / 16, True),
        (-100.0 + np.arange(5), np.inf, True),
        (-1.0 - np.arange(5), -np.inf, False),
    ],
    ids=["stops short", "only closes the gap", "overshoots", "rises like log n", "falls"],
)
def test_an_approach_to_a_bound(levels, still_to_come, closing_in):
    approach = Approach.of(levels[:, None])
    assert (approach.still_to_come, approach.closing_in) == (pytest.approx(still_to_come), closing_in)


@pytest.mark.parametrize("index", [1.2, 3.0])
def test_tail_index_of_a_pareto_sample(index):
    assert tail_index(np.random.default_rng(0).pareto(index, (1, 10**6)))[0] == pytest.approx(index, rel=0.15)


def test_effective_share():
    assert effective_share(np.array([[2.0] * 4, [0, 0, 0, 8], [0] * 4])).tolist() == [1, 0.25, 0]


@pytest.mark.parametrize(("law", "light"), [(stats.chi2(1), True), (stats.f(1, 3), False)], ids=["chi2", "t3 squared"])
def test_a_tail_passes_for_light_only_on_evidence(law, light):
    bounds = [tail_index(row[None])[1] for row in law.rvs((50, 4096), random_state=0)]
    assert np.mean(np.array(bounds) > 1.7) == pytest.approx(float(light), abs=0.02)
