"""What cannot be compiled faithfully is refused, with the line marked `here` and a remedy."""

import contextlib
import itertools
import math
import random

import numpy as np
import pytest
import sympy

import stochcheck as sc

PLAIN = np.arange(3.0)
OUTSIDE = np.random.default_rng(0)
COUNTER = itertools.count()
HISTORY = []
CASES = []


def refused(remedy):
    return lambda step: CASES.append(pytest.param(step, remedy, id=step.__name__))


@refused("sc.when")
def branch_on_state(s, n, rng):
    if s.t > 0:  # here
        s.t = 0.0


@refused("sc.when")
def branch_on_n(s, n, rng):
    s.t = 1.0 if n > 5 else 0.0  # here


@refused("sc.when")
def swallowed(s, n, rng):
    with contextlib.suppress(Exception):
        s.t = bool(n > 5)  # here


@refused("np.minimum")
def builtin_min(s, n, rng):
    s.t = min(s.t, 1 / n)  # here


@refused("np.sqrt")
def math_module(s, n, rng):
    s.t = math.sqrt(n)  # here


@refused("s.table")
def plain_table(s, n, rng):
    s.t = PLAIN[rng.integers(3)]  # here


@refused("sc.repeat")
def python_loop(s, n, rng):
    for _ in range(n):  # here
        s.t += 1


@refused("np.zeros_like")
def fills_plain_array(s, n, rng):
    g = np.zeros(3)
    g[0] = s.t  # here


@refused("np.zeros_like")
def adds_to_plain_array(s, n, rng):
    g = np.zeros(3)
    g += s.x  # here


@refused("np.stack")
def array_of_values(s, n, rng):
    s.x = np.array([s.t, s.t, n])  # here


@refused("A @ x")
def dot_method(s, n, rng):
    s.t = PLAIN.dot(s.x)  # here


@refused("Lambdify a list")
def lambdified_matrix(s, n, rng):
    u = sympy.Symbol("u")
    s.x = sympy.lambdify(u, sympy.Matrix([u, u**2, u**3]))(s.t).ravel()  # here


@refused("copy")
def aliased_fields(s, n, rng):
    s.y = s.x
    s.x -= 1  # here


@refused("copy")
def aliased_across_steps(s, n, rng):
    s.x -= 1  # here
    s.y = s.x


@refused("copy")
def row_read_after_it_is_overwritten(s, n, rng):
    i = rng.integers(3)
    old = s.A[i]
    s.A[i] = s.x  # here
    s.y = s.x - old


@refused("copy")
def anchor_moves_with_the_iterate(s, n, rng):
    anchor = s.x

    def body():
        s.x -= 0.1 * anchor  # here

    sc.repeat(3, body)


@refused("field of s")
def body_rebinds_a_local(s, n, rng):
    total = 0.0

    def body():
        nonlocal total
        total = total + 1  # here

    sc.when(s.t > 0, body)
    s.t = total


@refused("step's `rng`")
def global_generator(s, n, rng):
    s.t = np.random.randn()  # here


@refused("step's `rng`")
def captured_generator(s, n, rng):
    s.t = OUTSIDE.normal()  # here


@refused("step's `rng`")
def standard_library_generator(s, n, rng):
    s.t = random.gauss(0, 1)  # here


@refused("step's `rng`")
def fresh_generator(s, n, rng):  # here
    s.t = np.random.default_rng().normal()


@refused("The step's number is n")
def python_counter(s, n, rng):
    s.t = 1.0 * (next(COUNTER) > 10**6)  # here


@refused("field of s")
def keeps_a_history(s, n, rng):
    HISTORY.append(s.x)  # here


@refused("keeps its shape")
def changes_shape(s, n, rng):
    s.t = s.x  # here


@refused("Did you mean total")
def misspelt_field(s, n, rng):
    s.totl = 1.0  # here


@refused("docs/steps.md")
def unsupported_function(s, n, rng):
    s.x = np.sort(s.x)  # here


@refused("standard_t")
def unsupported_draw(s, n, rng):
    s.t = rng.vonmises(0, 1)  # here


@refused("np.where")
def boolean_mask(s, n, rng):
    s.t = s.x[s.x > 0].sum()  # here


@refused("np.logical_not")
def inverted_python_bool(s, n, rng):
    s.t = ~(n > 3)  # here


@refused("1 \\* condition")
def sum_of_conditions(s, n, rng):
    s.t = (n > 3) + (n > 5)  # here


@refused("Start the array with floats")
def truncating_write(s, n, rng):
    s.whole[0] = 0.5  # here


@refused("sc.repeat")
def huge_unrolled_loop(s, n, rng):
    for _ in range(10**9):
        s.t = s.t + 1  # here


@refused("could not be broadcast|shape mismatch")
def mismatched_shapes(s, n, rng):
    s.x = s.x + np.ones(4)  # here


@refused("(?s)at step 3 of run 0.*out of bounds")
def index_runs_off_the_end(s, n, rng):
    s.t = s.x[n]  # here


@refused("scale >= 0")
def negative_scale(s, n, rng):
    s.t = rng.normal(0, 2.5 - n)  # here


@refused("divided by zero")
def integer_division_by_zero(s, n, rng):
    s.t = 7 // (n - 2)  # here


@refused("2\\*\\*53")
def lost_digits(s, n, rng):
    s.t = (n + 10**6) ** 4 % 7  # here


@pytest.mark.parametrize(("step", "remedy"), CASES)
def test_refusal_names_the_line_and_a_remedy(step, remedy):
    def varying(rng):
        return rng.normal(size=3)

    fields = {"x": varying, "y": varying, "t": lambda rng: rng.normal(), "A": np.eye(3), "whole": [1, 2], "total": 0}
    with pytest.raises(sc.StepError, match=remedy) as refusal:
        sc.simulate(sc.Process(step, **fields), steps=5, runs=3)
    assert __file__ in str(refusal.value)
    assert "# here" in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 0}, "runs must be a whole number, at least 1"),
        ({"steps": 2.5}, "steps must be a whole number"),
        ({"seed": -1}, "seed must be"),
        ({"threads": 0}, "threads must be"),
        ({"backend": "jax"}, "'compiled' or 'python'"),
    ],
)
def test_bad_call(options, message):
    with pytest.raises(sc.StochcheckError, match=message):
        sc.simulate(sc.Process(lambda s, n, rng: None, x=0.0), **{"steps": 1, **options})


@pytest.mark.parametrize("start", ["one", 1j, None, sympy.Symbol("u")])
def test_bad_start(start):
    with pytest.raises(sc.StochcheckError, match="field x must start as a real number"):
        sc.Process(lambda s, n, rng: None, x=start)
