"""The local model, against exact recursions and the limits that theory gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, linalg, special, stats

import stochcheck as sc
from stochcheck.engine.model.moments import span

H, BEST = np.array([[2.0, 0.5], [0.5, 1.0]]), np.array([3.0, -1.0])


def outlook_of(step, metric=lambda s: np.sum((s.x - BEST) ** 2), steps=2**12, **fields):
    (recording,) = sc.mean(sc.Process(step, **({"x": BEST + 1} | fields)), metric).tends_to(0).recordings
    sampler = recording.source.sampler(recording, np.random.SeedSequence(0), None)
    sampler.sample(1 if sampler.deterministic else 64, steps)
    return sampler.outlook(steps, 1e6, True)


def last_scaled(outlook, exponent):
    assert outlook.forecast, outlook.no_forecast
    assert outlook.forecast.n[-1] > 1e100
    return outlook.forecast.whole.mean[0, -1, 0] * outlook.forecast.n[-1] ** exponent


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(0, 8), st.sampled_from([1e-12, 1e-3, 0.2]))
def test_repeated_squaring_is_the_plain_recursion(seed, doublings, size):
    rng = np.random.default_rng(seed)
    drift, noise = size * (rng.normal(size=(3, 3)) / 3 - np.eye(3)), np.cov(rng.normal(size=(3, 9)))
    change, gathered, total = np.zeros((3, 3, 3))
    for _ in range(2**doublings):
        power = np.eye(3) + drift
        change, gathered, total = drift + power @ change, power @ gathered @ power.T + noise, np.eye(3) + power @ total
    for ours, plain in zip(
        span(drift[None], noise[None], np.array([doublings])), (change, gathered, total), strict=True
    ):
        np.testing.assert_allclose(ours[0], plain, rtol=0, atol=1e-6 * abs(plain).max())


def noisy_gradient(x, rng):
    return H @ np.tanh(x - BEST) + rng.standard_normal(2)


@pytest.mark.parametrize("p", [0.4, 0.8, 1.0])
def test_the_limit_covariance_solves_lyapunovs_equation(p):
    def step(s, n, rng):
        s.x = s.x - noisy_gradient(s.x, rng) / (n + 10) ** p

    exact = np.trace(linalg.solve_continuous_lyapunov(H - (p == 1) * np.eye(2) / 2, np.eye(2)))
    assert last_scaled(outlook_of(step), p) == pytest.approx(exact, rel=0.01)


def test_heavy_ball_with_rounded_weights_acts_as_a_larger_step():
    def step(s, n, rng):
        s.x, s.before = 1.7 * s.x - 0.7 * s.before - 0.3 * noisy_gradient(s.x, rng) / (n + 10) ** 0.7, s.x

    assert last_scaled(outlook_of(step, before=BEST + 1), 0.7) == pytest.approx(np.trace(linalg.inv(H)) / 2, rel=0.01)


@pytest.mark.parametrize("form", ["recursive", "weighted", "summed"])
def test_an_average_has_the_best_covariance(form):
    def step(s, n, rng):
        s.x = s.x - noisy_gradient(s.x, rng) / (n + 10) ** 0.7
        s.a = {"recursive": s.a + (s.x - s.a) / n, "weighted": ((n - 1) * s.a + s.x) / n, "summed": s.a + s.x}[form]

    outlook = outlook_of(step, lambda s, n: np.sum((s.a / (n if form == "summed" else 1) - BEST) ** 2), a=0 * BEST)
    assert last_scaled(outlook, 1) == pytest.approx(np.trace(linalg.inv(H @ H)), rel=0.01)


def test_least_squares_on_drawn_rows():
    rng = np.random.default_rng(0)
    A, b = rng.normal(size=(50, 2)), rng.normal(size=50)
    best = np.linalg.lstsq(A, b)[0]

    def step(s, n, rng):
        i = rng.integers(50)
        s.x = s.x - 0.2 / (n + 10) * (s.A[i] @ s.x - s.b[i]) * s.A[i]

    forecast = outlook_of(step, lambda s: np.sum((s.x - best) ** 2), A=A, b=b).forecast
    exponent = -np.diff(np.log(forecast.whole.mean[0, -2:, 0])) / np.diff(np.log(forecast.n[-2:]))
    assert exponent == pytest.approx(0.4 * np.linalg.eigvalsh(A.T @ A / 50)[0], rel=1e-3)


def test_a_step_that_jumps_has_a_smooth_mean():
    def step(s, n, rng):
        s.x = s.x - np.sign(s.x - BEST + rng.standard_normal(2)) / (n + 10) ** 0.6

    assert last_scaled(outlook_of(step), 0.6) == pytest.approx(1 / (2 * stats.norm.pdf(0)), rel=0.03)


def test_adagrads_sum_is_carried_by_its_own_law():
    def step(s, n, rng):
        g = s.x - BEST + 2 * rng.standard_normal(2)
        s.total = s.total + g * g
        s.x = s.x - g / np.sqrt(s.total)

    assert last_scaled(outlook_of(step, total=np.ones(2), steps=2**14), 0.5) == pytest.approx(2, rel=0.03)


def test_a_bias_that_fades_slowly_takes_over_in_the_end():
    def step(s, n, rng):
        s.x = s.x - (s.x - BEST + 1e-6 * n**-0.2 + rng.standard_normal(2)) / (n + 10) ** 0.7

    assert last_scaled(outlook_of(step), 0.4) == pytest.approx(2e-12, rel=0.01)


def test_curvature_biases_an_average_of_slowly_shrinking_steps():
    """With f‴ = 1/2, x has the mean −γ/8, and its average that over 1 − p."""

    def step(s, n, rng):
        s.x = s.x - 0.1 * (s.x + (np.sqrt(1 + s.x**2) - 1) / 2 + rng.standard_normal()) / n**0.3
        s.a = s.a + (s.x - s.a) / n

    outlook = outlook_of(step, lambda s: s.a**2, x=0.0, a=0.0)
    assert last_scaled(outlook, 0.6) == pytest.approx((0.1 / 8 / 0.7) ** 2, rel=0.02)


@pytest.mark.parametrize(
    ("metric", "degree", "exact"),
    [
        (lambda e: abs(e), 1, np.sqrt(1 / np.pi)),
        (lambda e: np.sqrt(1 + e * e) - 1, 2, 1 / 4),
        (
            lambda e: abs(e) ** 1.5,
            1.5,
            integrate.quad(lambda e: abs(e) ** 1.5 * np.exp(-e * e), -9, 9)[0] / special.gamma(0.5),
        ),
    ],
)
def test_a_metric_is_scaled_by_its_degree(metric, degree, exact):
    def step(s, n, rng):
        s.x = s.x - (s.x - 3 + rng.standard_normal()) / (n + 10) ** 0.6

    assert last_scaled(outlook_of(step, lambda s: metric(s.x - 3), x=3.0), 0.3 * degree) == pytest.approx(
        exact, rel=0.02
    )


def descent(gradient, gamma=lambda n: 0.3 / (n + 10) ** 0.6):
    return lambda s, n, rng: setattr(s, "x", s.x - gamma(n) * (gradient(s.x) + rng.uniform(-1, 1)))


def flips(s, n, rng):
    s.z = np.where(rng.random() < 0.1, -s.z, s.z)
    s.x = s.x - (s.x + s.z) / (n + 10) ** 0.6


@pytest.mark.parametrize(
    ("step", "fields", "reason"),
    [
        (descent(lambda x: x**3), {}, "not close to linear"),
        (descent(lambda x: x**3 - x), {}, "not all heading for one point"),
        (descent(lambda x: 0 * x), {}, "nothing pulls"),
        (descent(np.tanh, lambda n: 0.5), {}, "never dies out"),
        (descent(lambda x: x, lambda n: 0.1 * (1 + n % 2) / n**0.5), {}, "repeats"),
        (lambda s, n, rng: setattr(s, "x", s.x * np.where(rng.random() < 0.1, 4, 0.1)), {"x": 1.0}, "multiplicative"),
        (flips, {"z": 1}, "discrete"),
        (flips, {"z": 1.0}, "multiplicative"),
    ],
    ids=["quartic", "two wells", "walk", "constant steps", "period", "gamble", "chain", "chain of floats"],
)
def test_the_model_steps_aside_and_says_why(step, fields, reason):
    outlook = outlook_of(step, lambda s: s.x**2, **({"x": 0.0} | fields))
    assert outlook.forecast is None and reason in outlook.no_forecast
