"""Random lemmas over every construct of the language. `python tests/algebra/grammar.py FIRST LAST` checks a range.

The prover is held against the evaluator with nothing between them: what it proves must be defined and true in every
model that is tried. The two sides of a relation often share most of their parts, so that many lemmas are close calls.
"""

import random
import sys
from collections import Counter
from unittest import mock

import sympy
from sympy import Rational, Sum, exp, log, oo, sqrt

import stochcheck as sc
from stochcheck.algebra import timeouts
from stochcheck.algebra.evaluator.evaluate import Evaluator, Truth
from stochcheck.algebra.language import reading
from stochcheck.algebra.language.problem import Problem
from stochcheck.algebra.language.terms import Outside
from stochcheck.algebra.models import Space
from stochcheck.algebra.prover import context, tactics
from stochcheck.algebra.search import Trial

a, b = sympy.symbols("a b", positive=True)
s, t, e = sympy.symbols("s t e", real=True)
p = sympy.Symbol("p", nonnegative=True)
n, k, j = sympy.symbols("n k j", integer=True, positive=True)
m = sympy.Symbol("m", integer=True, nonnegative=True)
u, r = sympy.Function("u", positive=True), sympy.Function("r", real=True)
x, g, z, w = sc.vectors("x g z w")
NUMBERS = [sympy.S(each) for each in (1, 2, -1, 0, 3, Rational(1, 2), 0.1)]
POWERS = [sympy.S(each) for each in (2, -1, Rational(1, 2), 3, -2, Rational(-1, 2), Rational(3, 2))]
RELATIONS = [sympy.Le, sympy.Le, sympy.Ge, sympy.Ge, sympy.Lt, sympy.Gt, sympy.Eq, sympy.Ne]
MODELS = 40
Z3_WORK, Z3_QUERIES = 30_000, 150  # less than usual, which loses some proofs and gains none


class Grammar:
    """A twin repeats the last term's choices, but for one. So the two are alike, and seldom the same."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.theme = self.rng.choice(["scalars", "powers", "sums", "vectors", "noise", "limits", "calculus"])
        self.symbols = self.rng.sample([a, b, s, t, p, n, m], 2)
        self.script, self.replay = [], []

    def pick(self, *choices):
        self.script.append(self.replay.pop(0) if self.replay else self.rng.random())
        return choices[int(self.script[-1] * len(choices))]

    def twins(self, make):
        self.script = []
        first = make()
        self.replay = list(self.script)
        self.replay[self.rng.randrange(len(self.replay))] = self.rng.random()
        second, self.replay = make(), []
        return first, second

    def leaf(self, scope):
        indices = [each for each in (*scope, *self.symbols) if each.is_integer] or [n]
        kinds = [lambda: self.pick(*NUMBERS), lambda: self.pick(*self.symbols)]
        kinds += [lambda: self.pick(*scope)] * 2 * bool(scope)
        if self.theme in ("sums", "noise") or (self.theme == "limits" and self.rng.random() < 0.2):
            kinds.append(lambda: self.pick(u, r)(self.pick(*indices) + self.pick(0, 0, 1, -1)))
        if self.theme in ("vectors", "noise"):
            kinds += [lambda: sc.dot(self.vector(scope), self.vector(scope)), lambda: sc.norm(self.vector(scope))]
        return self.pick(*kinds)()

    def vector(self, scope):
        def single():
            return self.pick(x, g, z, z if self.theme == "vectors" else self.pick(w, z[n], z[m]))

        return self.pick(
            single,
            single,
            lambda: single() + self.pick(1, -1, *self.symbols) * single(),
            lambda: Sum(x[j], (j, 1, n)) if self.theme == "vectors" else single(),
        )()

    def term(self, depth, scope=()):
        if not depth:
            return self.leaf(scope)

        def sub(*more):
            return self.term(self.pick(depth - 1, depth - 1, 0), (*scope, *more))

        def total(kind):
            index = j if k in scope else k
            last = self.pick(n, n, n + 1, n - 1, m, 2, *[k] * (k in scope), *[oo] * (kind is Sum))
            return kind(sub(index), (index, self.pick(1, 1, 0, 2, m), last))

        def piecewise():
            return sympy.Piecewise((sub(), self.pick(*RELATIONS)(sub(), sub())), (sub(), True))

        common = [
            lambda: sub() + sub(),
            lambda: sub() * sub(),
            lambda: sub() - sub(),
            lambda: sub() ** self.pick(*POWERS),
        ]
        rounding = [sympy.Abs, sympy.floor, sympy.ceiling, sympy.sign, lambda each: sympy.Mod(each, 2)]
        rough = [lambda: self.pick(*rounding)(sub()), lambda: self.pick(sympy.Min, sympy.Max)(sub(), sub()), piecewise]
        smooth = [lambda: self.pick(exp, log, exp, log, sqrt, sympy.sin, sympy.cos, sympy.tanh)(sub())]
        smooth += [lambda: sub() ** (self.pick(1, -1) * self.pick(*self.symbols, *scope)), lambda: log(1 + sub())]
        totals = [lambda: total(Sum), lambda: total(Sum), lambda: total(sympy.Product)]
        noise = [lambda: sc.expectation(sub(e), self.pick(z, z, e, e, w, z[n], [z, w], r(n)))] * 3
        calculus = [lambda: sympy.Derivative(sub(t), t), lambda: sympy.Integral(sub(t), (t, self.pick(0, 1, s), a))]
        themed = {
            "scalars": rough,
            "powers": smooth * 2,
            "sums": totals * 2 + smooth[1:2],
            "vectors": rough[:2],
            "noise": noise * 2 + smooth[:1] + rough[:1] + totals[:1],
            "limits": [*smooth, *rough[:2], lambda: Sum(self.term(depth - 1, (k,)), (k, 1, n))],
            "calculus": calculus * 2 + smooth + rough[:1],
        }
        return self.pick(*common, *themed[self.theme])()

    def relation(self, depth, scope=()):
        left, right = self.twins(lambda: self.term(depth, scope))
        right = self.pick(right, right, right, self.leaf(scope))
        return self.pick(*RELATIONS)(left, right, evaluate=False)

    def in_the_limit(self, depth):
        term = self.term(depth, (n,)) * self.pick(1, 1, 1 / n, n**-a, 1 / n**2)
        kinds = sc.stays_bounded(term, n), sc.summable(term, n), sc.tends_to(term, n, self.pick(0, 0, 1, oo))
        return self.pick(*kinds)

    def formula(self, depth):
        if self.theme == "limits":
            return self.in_the_limit(depth)
        return self.pick(
            *[lambda: self.relation(depth)] * 5,
            lambda: sc.for_all(self.relation(depth, (k,)), k, self.pick(1, 1, 0, 2)),
            lambda: self.pick(sympy.Implies, sympy.Or, sympy.And, sympy.Equivalent)(
                self.relation(1), self.relation(depth)
            ),
        )()

    def hypothesis(self):
        kinds = [lambda: self.relation(self.pick(0, 0, 1))] * 2
        if self.theme in ("sums", "limits"):
            kinds += [
                lambda: sc.for_all(
                    self.pick(*RELATIONS[:7])(self.pick(u, r)(k + self.pick(0, 1)), self.term(1, (k,))), k
                )
            ]
        if self.theme in ("vectors", "noise"):
            kinds += [lambda: sympy.Eq(g, self.vector(())), lambda: self.relation(1, (e,) * (self.theme == "noise"))]
        return self.pick(*kinds)()

    def problem(self):
        """With the index of an induction, or None. Whatever sympy or the reader refuses is drawn again."""
        while True:
            try:
                goal, given = (
                    self.formula(self.pick(1, 2, 2)),
                    [self.hypothesis() for _ in range(self.pick(0, 1, 1, 2))],
                )
                index = reading.value(self.pick(n, m)) if self.theme == "sums" and self.rng.random() < 0.3 else None
                return Problem.of(
                    reading.formula(goal), [*map(reading.formula, given)], [index] if index else []
                ), index
            except (Outside, sc.StochcheckError, TypeError, ValueError, ZeroDivisionError, NotImplementedError):
                self.replay = []


def models(problem, seed):
    """Those in which the hypotheses hold."""
    rng = random.Random(seed)
    spaces = [Space(problem, dimension) for dimension in (1, 2)]
    for count in range(MODELS if problem.unknowns else 1):
        space = spaces[count % 2]
        trial = Trial.of(problem, space.model(choices := space.drawn(rng, rng.choice([0.15, 0.35]))))
        if (
            trial.is_an_example
            and min(trial.truths[:-1], default=Truth.TRUE) >= Truth.LIKELY
            and space.is_mild(choices)
        ):
            yield trial


def disagreement(problem, trials):
    for trial in trials:
        evaluator = Evaluator(trial.model, 40_000)
        truth = evaluator.truth(problem.goal)
        exact = all(part.op not in ("tends_to", "bounded", "summable") for part in problem.goal.parts())
        if truth <= Truth.UNLIKELY or (truth == Truth.UNSURE and exact and not evaluator.gave_up):
            return trial.model
    return None


def check(seed):
    """What came of a lemma, or for an odd seed of its denial: "proved", "open" or "disagreement"."""
    problem, index = Grammar(seed // 2).problem()
    problem = problem.asking(~problem.goal) if seed % 2 else problem
    with mock.patch.multiple(context, _WORK=Z3_WORK, _QUICK_WORK=Z3_WORK // 4, _MOST_QUERIES=Z3_QUERIES):
        attempt = timeouts.attempt(lambda: tactics.prove(problem, (), index))
    if not (attempt and attempt.proved):
        return "open"
    return "disagreement" if disagreement(problem, models(problem, seed)) else "proved"


if __name__ == "__main__":
    counts = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        counts[outcome := check(seed)] += 1
        if outcome == "disagreement":
            print(f"the prover and the evaluator disagree at seed {seed}", flush=True)
    print(dict(counts))
