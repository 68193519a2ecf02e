"""Steps written by Hypothesis are refused, or give the plain run's answer: in the kernel and in the interpreter."""

import re

import numpy as np
import pytest
from hypothesis import event, given
from hypothesis import strategies as st

import stochcheck as sc
from stochcheck.engine.codegen import regrouping
from stochcheck.engine.ensemble import Compiled
from stochcheck.engine.model.precision import precise
from stochcheck.engine.probes import Probed
from stochcheck.engine.reading.step import WATCHED, WatchedStep

# Only operations that are exact or correctly rounded, so that no tolerance can hide a fault.
STARTS = {
    "x": lambda rng: rng.integers(-8, 8, 3) / 4,
    "y": np.array([1.0, -2.0, 0.5]),
    "A": lambda rng: rng.integers(-8, 8, (3, 3)) / 4,
    "t": 0.5,
    "k": lambda rng: rng.integers(3),
}


@pytest.fixture(autouse=True, scope="module")
def even_short_loops_are_sorted(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STOCHCHECK_CACHE_DIR", str(tmp_path_factory.mktemp("kernels")))
        patch.setattr(regrouping, "_RANKING", 0)
        patch.setattr(regrouping, "_MOVING", 0)
        yield


def forms(*templates):
    """Templates in which {i}, {s} and {v} stand for a generated index, scalar and vector."""

    @st.composite
    def fill(draw, template):
        return re.sub(r"\{(.)\}", lambda hole: draw(PARTS[hole[1]]), template)

    return st.deferred(lambda: st.one_of(map(fill, templates)))


PARTS = {
    "i": forms("s.k", "1", "-1", "n % 3", "(s.k + n) % 3", "s.k - 2", "s.x.argmax()"),
    "s": forms("s.t", "0.25", "s.x[{i}]", "n", "c", "s.A[{i}, {i}]", "({s} * {s})", "({s} - {s})", "np.max({v})"),
    "v": forms(
        *("s.x", "s.y", "a", "s.A[{i}]", "s.A[:, {i}]", "s.x[::-1]", "s.A.T[0]", "PLAIN", "{v}.copy()", "({v} + {v})"),
        *("({v} * {s})", "np.roll({v}, 1)", "np.where({v} > {s}, {v}, s.y)", "np.stack([{s}, s.t, {s}])"),
    ),
}
SIMPLE = forms(
    *("s.x = {v}", "s.y = {v}", "s.t = {s}", "s.k = ({i}) % 3", "s.x, s.y = {v}, {v}", "s.x += {v}", "s.y *= {s}"),
    *("s.x[{i}] = {s}", "s.A[{i}] = {v}", "s.A[:, {i}] -= {v}", "s.y[1:] = {v}[:2]", "s.A = s.A.T + {v}"),
    *("s.A[{i}][{i}] = {s}", "s.t += {s}"),
)
LOCAL = forms("a = {v}", "c = {s}", "a[{i}] = {s}", "a -= {v}")


@st.composite
def blocks(draw, depth=0):
    lines = []
    for _ in range(draw(st.integers(1, 4))):
        if depth < 2 and draw(st.integers(0, 4)) == 4:
            call = draw(forms("sc.when({s} > {s}, body)", "sc.repeat({i} + 1, body)"))
            lines += ["def body():", *("    " + line for line in draw(blocks(depth + 1))), call]
        else:
            lines.append(draw(SIMPLE if depth else SIMPLE | LOCAL))
    return lines


@given(st.sampled_from(["s.x", "s.y + 1", "s.A[s.k]", "s.y.copy()"]), blocks())
def test_same_bits_or_refusal(local, lines):
    scope = {"np": np, "sc": sc, "PLAIN": np.array([3.0, 1.0, -1.0])}
    exec("\n    ".join(["def step(s, n, rng):", f"a, c = {local}, s.t", *lines]), scope)
    process = sc.Process(scope["step"], **STARTS)
    try:
        compiled = sc.simulate(process, steps=3, runs=18).final
    except sc.StepError as refusal:
        event("refused")
        assert re.search("in place|outside it|changes the Python variable|index a plain array", str(refusal))
        return
    with np.errstate(all="ignore"):
        plain = sc.simulate(process, steps=3, runs=18, backend="python").final
    for name in STARTS:
        np.testing.assert_array_equal(getattr(compiled, name), getattr(plain, name), err_msg=name)
    expected = np.column_stack([getattr(plain, name).reshape(18, -1) for name in STARTS])
    np.testing.assert_array_equal(interpreted(process, lambda states: states), expected)
    if np.all(abs(expected) < 1e6):
        np.testing.assert_allclose(interpreted(process, precise).astype(float), expected, 1e-9, 1e-9)


def interpreted(process, convert):
    everything = sc.At(lambda s: np.concatenate([1.0 * np.reshape(getattr(s, name), -1) for name in STARTS]))
    step = WatchedStep(Compiled(Probed(process, {WATCHED: everything})))
    states = convert(step.flattened(vars(sc.simulate(process, steps=0, runs=18).final), 18)[:, None])
    with np.errstate(all="ignore"):
        for n in (1, 2, 3):
            states = step.after(states, n, None)
        return step.value(states, 3)[:, 0]
