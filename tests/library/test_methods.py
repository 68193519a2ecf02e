"""Each method against its algorithm, written out again in plain NumPy."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import stochcheck as sc
from stochcheck import methods

F = sc.finite_sums.sigmoid_classifier(8, 3)
START, ETA, R, EPS, WAIT = np.array([-3.0, 0.5, 1.0]), 0.4, 0.5, 0.2, 3


def gradient(x, rows=slice(None)):
    z = F.rows[rows]
    s = 1 / (1 + np.exp(-z @ x))
    return (s * (1 - s)) @ z / len(z) + x / (1 + x**2) ** 2


def reduced(x, rng, count):
    anchor = x
    for _ in range(count):
        rows = rng.choice(8, 2, replace=False)
        x = x - ETA * (gradient(x, rows) - gradient(anchor, rows) + gradient(anchor))
    return x


def scsg(x, rng, n=0, memory=None):
    return reduced(x, rng, rng.geometric(0.2) - 1)


def sgd(x, rng, n=0, memory=None):
    for _ in range(4):
        x = x - ETA * gradient(x, rng.choice(8, 2, replace=False))
    return x


def kick(x, rng):
    return x - R * gradient(x, rng.integers(8, size=1))


def due(x, n, memory):
    if np.linalg.norm(gradient(x)) <= EPS and n - memory.get("kicked", -99) >= WAIT:
        memory["kicked"] = n
        return True
    return False


def pgd(x, rng, n, memory):
    if due(x, n, memory):
        direction = rng.standard_normal(3)
        x = x + R * rng.random() ** (1 / 3) * direction / np.linalg.norm(direction)
    return x - ETA * gradient(x)


def framework(x, rng, n, memory):
    x = x - ETA * gradient(x)
    if np.linalg.norm(gradient(x)) <= EPS:
        x = kick(x, rng)
        for _ in range(WAIT):
            x = scsg(x, rng)
    return x


TUNING = {"eta": ETA, "eps": EPS, "wait": WAIT}
PAIRS = {
    "gd": (methods.gd(F, ETA).starting_at(START), lambda x, *_: x - ETA * gradient(x)),
    "sgd": (methods.sgd(F, ETA, 2).starting_at(START), sgd),
    "svrg": (methods.svrg(F, ETA, 2).starting_at(START), lambda x, rng, *_: reduced(x, rng, 4)),
    "scsg": (methods.scsg(F, ETA, 2).starting_at(START), scsg),
    "cnc_scsg": (
        methods.cnc_scsg(F, START, b=2, r=R, **TUNING),
        lambda x, rng, n, m: scsg(kick(x, rng) if due(x, n, m) else x, rng),
    ),
    "cnc_gd": (
        methods.cnc_gd(F, START, r=R, **TUNING),
        lambda x, rng, n, m: kick(x, rng) if due(x, n, m) else x - ETA * gradient(x),
    ),
    "cnc_sgd": (
        methods.cnc_sgd(F, START, eta=ETA, r=R, wait=WAIT, b=2),
        lambda x, rng, n, m: sgd(kick(x, rng) if n % WAIT == 1 else x, rng),
    ),
    "pgd": (methods.pgd(F, START, radius=R, **TUNING), pgd),
    "framework": (
        methods.framework(
            methods.gd(F, ETA), methods.exact_check(F, EPS), methods.escape(F, eta=ETA, b=2, r=R, wait=WAIT), START
        ),
        framework,
    ),
}


def by_hand(epoch, seed, epochs=12):
    x, rng, memory = START, np.random.default_rng(seed), {}
    for n in range(1, epochs + 1):
        x = epoch(x, rng, n, memory)
        rng.random()  # the process's draw of `chosen`
    return x


@pytest.mark.parametrize("name", PAIRS)
def test_method(name):
    process, epoch = PAIRS[name]
    s, rng = SimpleNamespace(**{key: value[()] for key, value in process.example.items()}), np.random.default_rng(5)
    for n in range(1, 13):
        process.step(s, n, rng)
    np.testing.assert_allclose(s.x, by_hand(epoch, 5), rtol=1e-9)

    compiled, plain = (
        sc.simulate(process, steps=12, runs=4000).final.x,
        np.array([by_hand(epoch, k) for k in range(300)]),
    )
    for axis in range(3):
        assert stats.ks_2samp(compiled[:, axis].round(9), plain[:, axis].round(9)).pvalue > 1e-5


def test_the_chosen_iterate_is_uniform():
    saved = sc.simulate(PAIRS["gd"][0], steps=5, runs=5000, save_at=range(1, 6)).saved
    assert stats.chisquare((saved.x[..., 0] == saved.chosen[-1, :, 0]).sum(1)).pvalue > 1e-5


@pytest.mark.parametrize(
    ("options", "tau"), [({}, 1), ({"carriers": 0.125}, 1), ({"tau": 0.25}, 0.25), ({"tau": 0}, 0)]
)
def test_tilted_cosines_start_at_an_exact_saddle(options, tau):
    f = sc.finite_sums.tilted_cosines(mu=0.5, **options)
    assert not f.gradient(f.start).any()
    assert (f.least_curvature(f.start), f.cnc_constant(f.start), f.L, f.rho) == pytest.approx((-0.5, tau, 1.5, 1.5))
    assert f.is_second_order_stationary(f.start, 0.01, 0.6) and not f.is_second_order_stationary(f.start, 0.01, 0.4)


@pytest.mark.parametrize("seed", range(10))
def test_half_spaces_have_cnc_and_their_stated_smoothness(seed):
    f, (x, y) = sc.finite_sums.half_spaces(20, 4, seed), 3 * np.random.default_rng(seed).normal(size=(2, 4))
    assert f.cnc_constant(x) >= f.least_curvature(x) ** 2
    for row in f.rows[:, None]:
        assert np.linalg.norm(f.batch_gradient(x, row) - f.batch_gradient(y, row)) <= f.L * np.linalg.norm(x - y)
        assert np.linalg.norm(f.batch_hessian(x, row) - f.batch_hessian(y, row), 2) <= f.rho * np.linalg.norm(x - y)
