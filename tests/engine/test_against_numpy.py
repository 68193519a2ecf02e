"""A compiled step gives the plain run's answer."""

import numpy as np
import pytest
import scipy.special
import sympy

import stochcheck as sc
from stochcheck.engine.graph import OPERATIONS

TABLE = np.arange(24.0).reshape(6, 4) ** 1.5
STARTS = {
    "x": lambda rng: rng.normal(size=4),
    "y": lambda rng: rng.normal(size=4),
    "A": lambda rng: rng.normal(size=(3, 4)),
    "T": lambda rng: rng.normal(size=(2, 3, 4)),
    "t": lambda rng: rng.normal(),
    "i": lambda rng: rng.integers(-3, 3),
    "ks": lambda rng: rng.integers(0, 3, size=2),
    "data": TABLE,
}


def assert_agrees(step, steps=1, runs=19, rtol=1e-12, **fields):
    process = sc.Process(step, **fields)
    with np.errstate(all="ignore"):
        plain = sc.simulate(process, steps=steps, runs=runs, backend="python").final
    compiled = sc.simulate(process, steps=steps, runs=runs).final
    for name in fields:
        np.testing.assert_allclose(
            getattr(compiled, name), getattr(plain, name), rtol=rtol, atol=rtol / 10, err_msg=name
        )
    return compiled, plain


EXPRESSIONS = """
s.x @ s.y; s.A @ s.x; s.A.T @ s.A; s.x @ s.A.T; s.T @ s.x; s.x[:3] @ s.T; s.T @ s.A.T; TABLE @ s.x; s.data @ s.x
s.x @ TABLE.T @ TABLE; np.dot(s.t, s.x); s.A.dot(s.x); np.inner(s.A, s.A); np.vdot(s.A, s.A); np.outer(s.x, s.y[1:])
np.einsum('ij,j->i', s.A, s.x); np.einsum('kij,ij,j->k', s.T, s.A, s.x); np.einsum('ij->ji', s.A)
np.einsum('ij->', s.A); s.T.sum(); s.T.sum((0, 2)); s.A.mean(0); s.A.prod(-1); s.A.max(1, keepdims=True)
np.min(s.T, axis=1); s.A.var(1, ddof=1); s.x.std(); s.A.argmax(); s.A.argmin(0); (s.x > 0).any(); (s.A > -1).all(1)
(s.x > 0).sum(); np.count_nonzero(s.ks); np.cumsum(s.x); np.trace(s.A); sum(s.x); s.t.sum(); np.linalg.norm(s.x)
np.linalg.norm(s.A); np.linalg.norm(s.A, axis=1); np.linalg.norm(s.x, 1); np.linalg.norm(s.x, np.inf)
np.linalg.norm(s.x, 3); np.linalg.norm(s.ks, 0); np.where(s.x > 0, s.y, 0); np.where(s.t > 0, 1, 2)
np.clip(s.x, -0.5, s.y); s.x.clip(min=0); np.round(s.x, 1); np.stack([s.t, 1.0, s.x[2]]); np.stack([s.x, s.y], axis=1)
np.concatenate([s.x, [1, 2], s.ks]); np.vstack([s.A, s.x]); np.hstack([s.t, s.x]); np.append(s.x[1:], s.t)
np.column_stack([s.x, s.y]); np.roll(s.x, 1); np.flip(s.A); np.tile(s.x, 2); np.diag(s.x); np.diag(s.A); np.triu(s.A)
s.A.reshape(2, -1); s.A.T.ravel(); s.A.flatten()[::5]; s.T.transpose(2, 0, 1); s.x[::-1][1:]; s.x[-1]; s.A[1:, ::2]
s.A[:, None, 1]; s.T[..., 0]; s.x[[3, 0, 0]]; s.x[np.arange(4) > 1]; s.x[2:2].sum(); s.x[s.i]; s.A[s.i]; s.A[:, s.i]
s.A[s.i, s.ks]; s.A[s.ks]; s.A[:, s.ks]; s.T[0, :, s.ks]; s.T[:, s.ks, s.ks]; s.T[..., s.ks]; s.T[None, :, s.i]
s.T[s.ks % 2, :, s.i]; s.A[[0, 2], s.ks]; s.A[s.ks[:, None], s.ks]; s.A[[s.i, 0]]; s.data[s.i]; s.data[s.ks]
s.data[s.ks, 1:]; s.data[n % 6]; s.data[s.i + np.arange(2)]; s.data.T[s.i]; (2 * s.A)[s.i]; np.take(s.A, s.ks, axis=1)
s.A[s.i][s.i]; s.A[::-1][s.i, 1:3]; s.x[s.x.argmax()]; s.x[n]; s.data.ravel()[:11][s.ks]
np.linalg.solve(s.data[:2, :2], np.ones(2)) * s.t; np.linalg.eigh(s.data.T @ s.data).eigenvalues[-1] * s.t; s.i // 2
s.i % -2; -7 // (s.i + 4); s.i * s.i - s.ks; s.i / 2; abs(s.i); 1 / (0 * s.i); 1 / -(s.i - s.i); (-1) ** n; s.x ** 2
s.x ** 3; s.x ** 7; s.x ** -2; s.x ** 0; s.x ** 1; s.x ** 12; s.x ** 0.5; s.x ** 2.0; s.x ** 3.0; 2.0 ** s.i
abs(s.x) ** 1.7; 2 ** s.ks; (n + 2) ** -1; (n + 99999) ** 4 * 1.0; s.x % 0.3; s.x // -0.3; (3 * s.x).astype(int)
(s.x > 0) & (s.y > 0); ~(s.x > 0) | (s.t > 0); (s.x > 0) * s.y; 1 - (s.t > 0); (s.x > 0).astype(float)
s.x * [1, 2, 3, 4]; np.zeros_like(s.x) + 1; np.full_like(s.ks, 2); np.ones_like(s.t); np.full_like(s.x, s.t)
np.square(s.i); np.fabs(s.i); s.t * len(s.A) * s.A.ndim * s.A.size
s.t * np.isscalar(s.t) * isinstance(s.x, np.ndarray) * isinstance(n, int)
"""


@pytest.mark.parametrize(
    "source", [each.strip() for line in EXPRESSIONS.strip().splitlines() for each in line.split(";")]
)
def test_expression(source):
    formula = eval(f"lambda s, n: {source}")
    with np.errstate(all="ignore"):
        example = np.asarray(
            formula(type("s", (), {k: v[()] for k, v in sc.Process(lambda *_: 0, **STARTS).example.items()}), 1)
        )

    def step(s, n, rng):
        s.out = formula(s, n)

    compiled, _ = assert_agrees(step, out=np.zeros(example.shape, bool), **STARTS)
    assert compiled.out.dtype == example.dtype


EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -3.0, np.inf, -np.inf, np.nan]
EDGES += [5e-324, 1e-310, 1e308, 709.7, 710, -745, -720, 1e7]


@pytest.mark.parametrize("name", sorted(OPERATIONS))
def test_every_operation_on_ordinary_and_extreme_values(name):
    ufunc = getattr(np, name, None) or getattr(scipy.special, name)
    rng = np.random.default_rng(0)
    wide = rng.choice([-1, 1], (2, 3000)) * 10 ** rng.uniform(-12, 7, (2, 3000))
    a, b = np.hstack([np.reshape(np.meshgrid(EDGES, EDGES), (2, -1)), wide, rng.normal(size=(2, 3000)) * 3])

    def step(s, n, rng):
        s.a, s.b = s.a + -0.0, s.b + -0.0  # assigned, so that they are not folded as shared data
        s.out = ufunc(*(s.a, s.b)[: ufunc.nin])

    got = sc.simulate(sc.Process(step, a=a, b=b, out=np.zeros(len(a))), steps=1).final.out[0]
    with np.errstate(all="ignore"):
        expected = ufunc(*(a, b)[: ufunc.nin])
    exact = name in ("add", "subtract", "multiply", "divide", "sqrt", "remainder", "floor_divide")
    rtol = 0 if exact else {"power": 2e-13, "erfc": 1e-13}.get(name, 2e-15)
    np.testing.assert_allclose(got, expected, rtol=rtol, atol={"logaddexp": 1e-15}.get(name, 0 if exact else 1e-307))


def swap_and_shift(s, n, rng):
    s.x, s.y = s.y[::-1] + s.x, s.x
    s.A = s.A + s.x * s.t
    s.t = s.x[0] - s.A[1, 1]


def in_place(s, n, rng):
    s.x -= 0.1 * s.y
    s.x[1:] = s.x[:-1].copy()
    s.y[:2] += s.t
    s.A[s.i][1] = n
    s.T[0, s.ks] *= 2
    s.y[s.y < 0] = 0
    np.multiply(s.x, 0.5, out=s.x)


def overlapping_write(s, n, rng):
    s.x[1:] = s.x[:-1]
    s.A[s.ks] = s.A[:2] + 1
    s.y[:] = s.t


def table_with_running_mean(s, n, rng):
    old = s.A[s.i].copy()
    s.A[s.i] = s.x
    s.y = s.y + (s.A[s.i] - old) / 3
    s.x = s.x - 0.1 * s.A.mean(0) + old
    s.i = (s.i + n) % 3


def local_array(s, n, rng):
    g = np.zeros_like(s.x)
    for k in range(3):
        g[k] = s.x[k + 1] + g[k - 1]
    before = g.copy()
    g[s.i] += 1
    s.x = g - 0.5 * before


def nested_control(s, n, rng):
    anchor = s.x

    def outer(k):
        def inner():
            s.x = s.x - 0.1 * (s.x - 2 * anchor) + k
            s.A[k % 3] = s.x

        sc.repeat(s.ks[0] + k, inner)
        sc.when(s.x[0] > s.t, lambda: setattr(s, "t", s.t + 1))

    sc.repeat(s.i + 1, outer)
    sc.when(n % 2 == 0, lambda: setattr(s, "y", anchor + s.x))


def guarded_index(s, n, rng):
    def read():
        s.t = s.t + s.x[s.i + 4]

    sc.when(s.i < 0, read)


def lambdified(s, n, rng):
    u, v = sympy.symbols("u v")
    f = sympy.sqrt(1 + u**2 + v**2) + sympy.sin(u * v) / 3
    s.x[:2] -= 0.1 * np.stack(sympy.lambdify([[u, v]], [f.diff(u), f.diff(v)])(s.x[:2]))


def long_python_loop(s, n, rng):
    for _ in range(600):
        s.x = 0.99 * s.x + s.y


@pytest.mark.parametrize(
    "step",
    [
        swap_and_shift,
        in_place,
        overlapping_write,
        table_with_running_mean,
        local_array,
        nested_control,
        guarded_index,
        lambdified,
        long_python_loop,
    ],
)
def test_step(step):
    assert_agrees(step, steps=4, rtol=1e-10, **STARTS)


def test_integer_start_becomes_float_and_counter_stays_integer():
    def step(s, n, rng):
        s.total = s.total + 1 / n
        s.count += 2

    compiled, _ = assert_agrees(step, steps=1500, total=0, count=0)
    assert (compiled.total.dtype, compiled.count.dtype) == (np.float64, np.int64)


def test_integer_products_do_not_wrap():
    def step(s, n, rng):
        s.x = 1 / (n * n * n * n) + 3**-n

    assert sc.simulate(sc.Process(step, x=0.0), steps=100_000).final.x[0] == pytest.approx(1e-20, rel=1e-15, abs=0)


def test_a_diverged_run_is_kept():
    def step(s, n, rng):
        s.x = s.x - s.x**3

    compiled, _ = assert_agrees(step, steps=12, runs=40, x=lambda rng: rng.normal() * 2)
    assert 0 < np.isfinite(compiled.x).sum() < 40
