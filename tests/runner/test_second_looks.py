import numpy as np
import pytest

import stochcheck as sc

WALK = sc.Process(lambda s, n, rng: setattr(s, "x", s.x + rng.normal()), x=0.0)


class Scripted(sc.Law):
    """Its verdict is a function of the samples, so that only the runner is on trial."""

    def __init__(self, verdict, schedule):
        self.recordings, self.schedule = [sc.Recording(WALK, {"x": sc.At(lambda s: s.x)})], schedule
        self.verdict, self.seen = verdict, []

    def judge(self, samples, alpha):
        self.seen.append((samples[0].runs, samples[0].steps, samples[0]["x"][0, 0]))
        return self.verdict(self, samples[0])


def judged(law):
    return sc.check(law, profile="quick").instances[0].evidence[0]


FOR_EVER = sc.Schedule(first_steps=256, open_ended=True)


def test_a_verdict_with_no_last_step_gets_a_long_look():
    law = Scripted(lambda law, runs: sc.Evidence().supported("always"), FOR_EVER)
    evidence = judged(law)
    assert evidence.verdict == "supported" and "a long look" in evidence.second_looks[0]
    assert law.seen[-1][1] >= 2**19


@pytest.mark.parametrize(
    ("late", "verdict"),
    [(sc.Evidence().refuted("late"), "refuted"), (sc.Evidence().inconclusive("moving", "", "steps"), "inconclusive")],
)
def test_an_early_verdict_never_outlives_a_doubt(late, verdict):
    law = Scripted(lambda law, runs: late if runs.steps > 2**18 else sc.Evidence().supported("early"), FOR_EVER)
    assert judged(law).verdict == verdict


def test_a_refutation_must_recur_on_fresh_draws():
    def only_on_the_first_draws(law, runs):
        same = runs["x"][0, 0] == law.seen[0][2]
        return sc.Evidence().refuted("luck") if same else sc.Evidence().supported("fine")

    evidence = judged(Scripted(only_on_the_first_draws, sc.Schedule.fixed(8, (256, 512))))
    assert evidence.verdict == "inconclusive" and "fresh draws do not confirm it" in evidence.reason


def exactly(value):
    return sc.mean(sc.Process(lambda s, n, rng: setattr(s, "x", value + 0 * s.x), x=0.0), lambda s: s.x).at(1)


@pytest.mark.parametrize("stop", ["error", "assumption", "none"])
def test_a_grid_is_continued_only_where_the_function_allows(stop):
    def measure(d):
        if d > 100 and stop == "error":
            raise ValueError
        sc.assume(sc.Assumption.that(d <= 100 or stop != "assumption", "small"))
        return exactly(max(1.0, d / 100))

    outcome = sc.check(sc.claim("grid")(lambda: sc.across(measure, d=[2, 4, 8, 16]).is_O(1)))
    assert outcome.verdict == ("refuted" if stop == "none" else "supported")
    assert all(each.status == "holds" for each in outcome.instances[0].assumptions)


@pytest.mark.parametrize("values", [[0.1, 0.2, 0.4, 0.8], [1.2, 1.4, 1.6, 1.8]])
def test_a_grid_is_not_continued_past_a_finite_limit(values):
    tried, limit = [], np.ceil(values[-1])
    law = sc.across(lambda b: tried.append(b) or exactly(1 / (limit - b)), b=values).is_Theta(lambda b: 1 / (limit - b))
    assert judged(law).verdict == "supported" and max(tried) < limit


def test_a_process_with_no_draws_is_never_told_to_use_more_runs():
    slow = sc.mean(sc.Process(lambda s, n, rng: setattr(s, "x", s.x - 1e-12 * np.sign(s.x)), x=1.0), lambda s: s.x)
    for law in (slow.is_O(1 / sc.n), slow.tends_to(0), slow.in_the_long_run().at_most(0.5), slow.at_least(0.5)):
        evidence = judged(law)
        assert evidence.verdict == "inconclusive" and "runs" not in evidence.remedy, evidence.reason
