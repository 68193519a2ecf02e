import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.api import OLS, add_constant
from statsmodels.stats.proportion import proportion_confint

from stochcheck.stats import intervals
from stochcheck.stats.curves import Curve, Trend
from stochcheck.stats.tails import effective_share, tail_index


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


def test_drift_and_margin_cover_a_logarithmic_bias():
    n = np.geomspace(1e3, 1e6, 41)
    trend = Trend.of(Curve(np.log(np.log(n) / n), np.zeros((41, 1))), np.log(n), 3, 0.05)
    assert trend.late.value < 0.95 < trend.high


@pytest.mark.parametrize("index", [1.2, 3.0])
def test_tail_index_of_a_pareto_sample(index):
    assert tail_index(np.random.default_rng(0).pareto(index, (1, 10**6))) == pytest.approx(index, rel=0.15)


def test_effective_share():
    assert effective_share(np.array([[2.0] * 4, [0, 0, 0, 8], [0] * 4])).tolist() == [1, 0.25, 0]
