import os
import types

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stochcheck as sc
from stochcheck import files
from stochcheck.engine.ensemble import Ensemble
from stochcheck.runner import checking
from stochcheck.runner.checking import Checker
from stochcheck.runner.settings import Settings


def walk(drift=0.0):
    return sc.Process(lambda s, n, rng: setattr(s, "x", s.x + drift + rng.normal()), x=0.0)


def test_instances_outside_the_assumptions_never_refute_but_controls_do():
    @sc.claim("demo", instances=[{"drift": 0.0}, {"drift": 1.0}, {"drift": 2.0}])
    def bounded(drift):
        sc.assume(sc.Assumption.that({0.0: True, 1.0: False, 2.0: None}[drift], "no drift"))
        return sc.mean(walk(drift), lambda s: s.x).at(10).at_most(1)

    outcome = sc.check(bounded.control("drifts", drift=1.0))
    assert [each.verdict for each in outcome.instances] == ["supported", "excluded", "inconclusive"]
    assert outcome.controls[0].verdict == "refuted"
    assert not outcome
    assert sc.check(bounded, drift=1.0).verdict == "inconclusive"


def test_a_control_that_changes_only_the_law_reuses_the_samples(monkeypatch):
    @sc.claim("demo")
    def bounded(bound=5):
        return sc.mean(walk(), lambda s: s.x).at(10).at_most(bound)

    checker = Checker(bounded.control("looser", bound=6), Settings())
    assert checker.statement().verdict == "supported"
    monkeypatch.setattr(Ensemble, "advance", None)
    assert checker.control(bounded.controls[0]).verdict == "supported"


def test_samples_depend_on_the_request_alone():
    recording = sc.Recording(walk(), {"x": sc.At(lambda s: s.x), "top": sc.Peak(lambda s: s.x)})
    straight, winding = (walk().sampler(recording, np.random.SeedSequence(0), None) for _ in range(2))
    for look in [(256, 64), (1024, 64), (256, 4096), (512, 256)]:
        winding.sample(*look)
    for name in ("x", "top"):
        np.testing.assert_array_equal(straight.sample(1024, 1024)[name], winding.sample(1024, 1024)[name])


class Undecided(sc.Law):
    """A law from outside the package, which always asks for more."""

    def __init__(self, wants):
        self.recordings, self.wants, self.looks = [sc.Recording(walk(), {"x": sc.At(lambda s: s.x)})], wants, []

    def judge(self, samples, alpha):
        self.looks.append((samples[0].runs, samples[0].steps, alpha))
        return sc.Evidence().inconclusive("never", "Nothing.", self.wants)


@pytest.mark.parametrize("wants", ["runs", "steps"])
def test_the_budget_is_capped_and_the_error_rate_split(wants):
    law = Undecided(wants)
    assert "try --profile default" in sc.check(law, profile="quick").reason
    runs, steps, alphas = zip(*law.looks, strict=True)
    assert len(runs) > 1 and 1e8 < runs[-1] * steps[-1] <= 1e9 and sum(alphas) <= 0.005


def test_work_that_cannot_fit_is_refused_at_once():
    with pytest.raises(sc.StochcheckError, match=r"would take .* GB, and the limit"):
        sc.simulate(walk(), steps=1, runs=10**13)
    assert "the cap is" in sc.check(sc.mean(walk(), lambda s: s.x).at(10**12).at_most(1)).reason
    endless = sc.Process(lambda s, n, rng: sc.repeat(rng.geometric(1e-15), lambda: setattr(s, "x", s.x + 1)), x=0)
    with pytest.raises(sc.StepError, match="more than 100,000,000 rounds"):
        sc.simulate(endless, steps=1)


def test_a_large_simulation_in_chunks_is_the_same(monkeypatch):
    whole = sc.simulate(walk(), steps=5, runs=1000, save_at=[2])
    monkeypatch.setattr("stochcheck.engine.simulation._CHUNK", 100)
    chunked = sc.simulate(walk(), steps=5, runs=1000, save_at=[2])
    np.testing.assert_array_equal([whole.final.x, whole.saved.x[0]], [chunked.final.x, chunked.saved.x[0]])


HELPERS = """
drift, data = 0.0, [1.0]
def push(): return drift
def curve(n): return 5 + 0 * n
def start(rng): return rng.random()
"""
CLAIM = """
@sc.claim("demo")
def demo(scale=1.0):
    def step(s, n, rng):
        s.x = s.x + helpers.push() + scale * helpers.data[0] * rng.normal()
    return sc.mean(sc.Process(step, x=helpers.start), lambda s: s.x).at_most(helpers.curve(sc.n), steps=8)
"""
EDITS = [
    *[("= 0.0,", "= 0.1,"), ("[1.0]", "[2.0]"), ("return drift", "return 2 * drift"), ("5 + 0", "6 + 0")],
    *[("rng.random()", "rng.normal()"), ("lambda s: s.x)", "lambda s: -s.x)"), ("at_most", "at_least")],
    *[("steps=8", "steps=9"), ("scale=1.0", "scale=1.5"), ("s.x + helpers", "s.x - helpers")],
]


@pytest.mark.parametrize("edit", EDITS, ids=[new for _, new in EDITS])
def test_the_cache_serves_a_repeat_and_never_a_changed_claim(edit, monkeypatch, tmp_path):
    monkeypatch.setenv("STOCHCHECK_CACHE_DIR", str(tmp_path))
    decided, decide = [], checking.decide
    monkeypatch.setattr(checking, "decide", lambda *args: decided.append(1) or decide(*args))

    def check(old="", new="", **settings):
        scope = {"sc": sc, "helpers": types.ModuleType("helpers"), "__name__": "mine"}
        exec(HELPERS.replace(old, new), vars(scope["helpers"]))
        exec(CLAIM.replace(old, new), scope)
        assert Checker(scope["demo"], Settings(cache=True, **settings)).statement().verdict != "error"
        return len(decided)

    assert [check(), check(), check(*edit), check(seed=1), check(profile="quick")] == [1, 1, 2, 3, 4]
    # A bound that is a Python function could read a file, so it is judged afresh.
    assert [check("helpers.curve(sc.n)", "helpers.curve") for _ in range(2)] == [5, 6]


def test_the_cache_keeps_what_was_used_last(monkeypatch, tmp_path):
    monkeypatch.setenv("STOCHCHECK_CACHE_DIR", str(tmp_path))
    keys = [digit * 64 for digit in "123"]
    for age, key in enumerate(keys):
        files.remember("results", key, bytes(968))
        os.utime(tmp_path / "results" / key, (age, age))
    files.recall("results", keys[0])
    files.trim_cache(2000)
    assert [files.recall("results", key) is not None for key in keys] == [True, False, True]


@given(st.integers(0, 10**6))
def test_ranges_are_covered_evenly_by_the_seed(seed):
    space = sc.ranges(4, p=(0.0, 1.0), d=(1, 4), step=sc.log_range(1e-4, 1.0), name=["a", "b"])
    drawn = space.draw(seed)
    assert drawn == space.draw(seed) != space.draw(seed + 1)
    assert sorted(each["d"] for each in drawn) == [1, 2, 3, 4]
    assert all(k / 4 <= p <= (k + 1) / 4 for k, p in enumerate(sorted(each["p"] for each in drawn)))
    assert 1e-4 <= min(each["step"] for each in drawn) <= 1e-3


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (lambda: sc.claim(walk), "needs an id"),
        (lambda: sc.claim("a", instances=sc.grid(p=[])), "one or more"),
        (lambda: sc.claim("a", instances=[{"drif": 1}])(walk), "Did you mean drift"),
        (lambda: sc.claim("a")(walk).control("c", drif=1), "Did you mean drift"),
        (lambda: sc.claim("a", expected="true"), "expected must be"),
    ],
)
def test_bad_claim(define, message):
    with pytest.raises(sc.StochcheckError, match=message):
        define()


def test_a_claim_must_return_a_law():
    assert "must return a law" in sc.check(sc.claim("a")(walk)).reason
