import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import stochcheck as sc
from stochcheck import objectives
from stochcheck_claims.sgd.pseudotrajectory import beside_the_flow
from stochcheck_claims.sgd.setting import OBJECTIVES, Setting

u, v, w = sympy.symbols("u v w")
rng = np.random.default_rng(0)
EXAMPLES = {
    **{name: OBJECTIVES[name](4) for name in ("bowl", "rotated wells", "hat", "ridge", "rotated ring", "flat")},
    "quadratic": objectives.quadratic([[2.0, 0.5], [0.5, 1.0]]),
    "shekel": objectives.shekel(rng.normal(size=(3, 4)), [0.5, 1, 2]),
    "formula": objectives.formula(u**2 * v + sympy.sin(w), [u, v, w]),
    "sigmoid": sc.finite_sums.sigmoid_classifier(12, 4),
    "cosines": sc.finite_sums.tilted_cosines(mu=0.5, ramp=0.1),
    "own arrays": sc.finite_sums.linear_model(rng.normal(size=(5, 3)), sympy.sqrt(1 + u**2), u**2, 0.1),
}


def differences(function, x, h=1e-5):
    return np.array([(function(x + h * e) - function(x - h * e)) / (2 * h) for e in np.eye(len(x))])


@pytest.mark.parametrize("name", EXAMPLES)
@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([0.1, 1, 5]))
def test_derivatives_and_constants_against_finite_differences(name, seed, scale):
    f = EXAMPLES[name]
    x = scale * np.random.default_rng(seed).normal(size=f.d)
    np.testing.assert_allclose(f.gradient(x), differences(f.value, x), atol=1e-6)
    np.testing.assert_allclose(f.hessian(x), differences(f.gradient, x), atol=1e-6)
    assert np.linalg.norm(f.gradient(x)) <= (f.G or np.inf) + 1e-12
    assert np.linalg.norm(f.hessian(x), 2) <= (f.L or np.inf) + 1e-12


@pytest.mark.parametrize("name", EXAMPLES)
def test_gradient_compiles(name):
    f = EXAMPLES[name]
    process = sc.Process(
        lambda s, n, rng: setattr(s, "x", s.x - 0.01 * f.value(s.x) * f.gradient(s.x)), x=np.linspace(0.3, 1, f.d)
    )
    np.testing.assert_allclose(
        *(sc.simulate(process, steps=3, backend=each).final.x for each in ("compiled", "python")), rtol=1e-12
    )


@pytest.mark.parametrize(
    ("f", "G", "L", "kinds"),
    [
        (objectives.wells(3), 3**0.5, 1, {"regular minimum": 8, "strict saddle": 19}),
        (objectives.hat(3).rotated(), 1, 1, {"manifold of minima": 1, "strict saddle": 1}),
        (objectives.ridge(2), 1, 4, {"regular minimum": 1, "strict saddle": 1, "manifold of minima": 1}),
        (objectives.ring(5).rotated(1), 2, 1, {"manifold of minima": 2, "strict saddle": 4}),
        (objectives.flat_minimum(2), 1, 0.55771, {"degenerate": 1}),
    ],
)
def test_constants_and_critical_set(f, G, L, kinds):
    assert pytest.approx((G, L), abs=1e-5) == (f.G, f.L)
    assert {kind: [each.kind for each in f.components].count(kind) for kind in kinds} == kinds
    assert sum(kinds.values()) == len(f.components)
    for each in f.components:
        assert np.linalg.norm(f.gradient(each.point)) + f.distance(each.point) < 1e-12


@pytest.mark.parametrize(
    ("f", "statuses"),
    [
        (objectives.ridge(3), "holds holds holds"),
        (EXAMPLES["quadratic"], "fails holds holds"),
        (objectives.quadratic([1.0, 0.0]), "fails fails fails"),
        (OBJECTIVES["hill"](2), "holds fails holds"),
        (OBJECTIVES["dimple"](2), "holds holds fails"),
        (EXAMPLES["shekel"], "holds holds fails"),
        (EXAMPLES["formula"], "unknown unknown unknown"),
    ],
)
def test_assumptions(f, statuses):
    assert [
        each.status for each in (f.lipschitz_and_smooth, f.bounded_sublevels, f.bounded_gradient_sublevels)
    ] == statuses.split()


@pytest.mark.parametrize(
    ("noise", "rank"),
    [
        (sc.noise.uniform(2), 3),
        (sc.noise.gaussian(2), 3),
        (sc.noise.student_t(8), 3),
        (sc.noise.skewed(), 3),
        (sc.noise.gaussian().scaled_by_state(), 3),
        (sc.noise.along([[1, 1, 0], [0, 1, 0]]), 2),
        (sc.noise.minibatch(rng.normal(size=(3, 3)), 2), 2),
    ],
)
def test_noise_is_what_it_declares(noise, rank):
    process = sc.Process(lambda s, n, rng: setattr(s, "z", noise(rng, np.full(3, 1e3))), z=np.zeros(3))
    z = sc.simulate(process, steps=1, runs=100_000).final.z
    assert np.all(abs(z.mean(0)) <= 5 * stats.sem(z))
    assert z.var(0).max() == pytest.approx(noise.variance, rel=0.04)
    assert np.linalg.matrix_rank(np.cov(z.T), 1e-9) == rank
    assert noise.excites(3).status == ("holds" if rank == 3 else "fails")


def test_schedules():
    steps, cooled = sc.schedules.power(0.5, 1, 3), sc.schedules.cooldown(0.1, 5)
    assert steps.total(2) == pytest.approx(np.sum(steps(np.arange(1, 10**6)) ** 2), rel=1e-5)
    assert steps.total() == np.inf
    assert cooled(np.arange(4, 9)).tolist() == pytest.approx([0.1, 0.1, 0.1, 0.05, 0.1 / 3])
    assert [sc.schedules.power(1, p).suit(3).status for p in (0.4, 0.41, 1, 1.1)] == [
        "fails",
        "holds",
        "holds",
        "fails",
    ]


def test_the_flow_inside_the_step_is_scipys():
    setting = Setting.of("ridge", 3, "gaussian", p=0.5, gamma=0.1, m=10)
    saved = sc.simulate(beside_the_flow(setting), steps=400, save_at=range(401)).saved
    first, last = np.flatnonzero(saved.elapsed[:, 0] >= 1)[:2]
    exact = integrate.solve_ivp(
        lambda _, x: -setting.f.gradient(x), (0, saved.elapsed[last, 0]), saved.x[first, 0], rtol=1e-10, atol=1e-12
    )
    assert saved.elapsed[last, 0] == pytest.approx(setting.steps(np.arange(first + 1, last + 1)).sum())
    np.testing.assert_allclose(saved.y[last, 0], exact.y[:, -1], atol=1e-5)
