"""A lemma as a law: "for all …, given …, then …", in one step or in several."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from stochcheck.algebra import limits, prover, search
from stochcheck.algebra.facts import Fact
from stochcheck.algebra.vectors import Vector, is_vector
from stochcheck.engine.sampling import Samples
from stochcheck.errors import StochcheckError
from stochcheck.laws.law import Law
from stochcheck.verdict import Evidence, ProofStep, Verdict

_LINKS = {"=": sympy.Eq, "==": sympy.Eq, "<=": sympy.Le, "<": sympy.Lt, ">=": sympy.Ge, ">": sympy.Gt}


def lemma(
    then: Any,
    *,
    given: Sequence[Any] = (),
    using: Sequence[Fact] = (),
    via: Sequence[Any] = (),
    induction: Any = None,
    witness: Mapping[Any, Any] | None = None,
) -> Law:
    """For all real values of its symbols that meet their own assumptions and `given`, `then` holds.

    `using` lists classical inequalities, and `via` statements to prove on the way. `induction` names an integer symbol.
    `witness` is a counterexample for search to confirm: numbers for symbols, and functions of the index for sequences.
    """
    if induction is not None and not (getattr(induction, "is_integer", None) and induction.is_nonnegative):
        raise StochcheckError("induction needs a symbol declared integer=True, and positive=True or nonnegative=True")
    return Lemma([*via, then], given, using, induction, witness, every_step_counts=False)


def chain(*links: Any, given: Sequence[Any] = (), using: Sequence[Fact] = ()) -> Law:
    """A calculation, as in `sc.chain(a, "<=", b, "=", c)`. It is refuted at the first step that is false."""
    if (
        len(links) < 3
        or len(links) % 2 == 0
        or not all(isinstance(link, str) and link in _LINKS for link in links[1::2])
    ):
        raise StochcheckError(f"a chain alternates formulas with the signs {', '.join(_LINKS)}")
    steps = [
        _LINKS[sign](a, b, evaluate=False) for a, sign, b in zip(links[::2], links[1::2], links[2::2], strict=False)
    ]
    return Lemma(steps, given, using, None, None, every_step_counts=True)


def _real(statement: Any) -> Any:
    """With decimals made exact, and with symbols and sequences that say nothing of themselves made real."""
    statement = statement.xreplace({each: sympy.Rational(str(float(each))) for each in statement.atoms(sympy.Float)})
    plain = [each for each in statement.atoms(sympy.Symbol) if each.is_real is None and not isinstance(each, Vector)]
    return statement.xreplace({each: sympy.Symbol(each.name, real=True, **each.assumptions0) for each in plain})


def _statement(value: Any) -> Any:
    if not isinstance(value, Boolean) or isinstance(value, sympy.Expr):
        hint = " Python's == compares forms: write sympy.Eq(a, b)." if isinstance(value, bool) else ""
        raise StochcheckError(f"a lemma needs sympy relations, such as a <= b, not {value!r:.60}.{hint}")
    if is_vector(value):
        raise StochcheckError(f"{value} compares vectors. Compare their inner products, with sc.dot and sc.norm")
    if value.has(sympy.Indexed, sympy.MatrixSymbol) or any(len(each.args) != 1 for each in value.atoms(AppliedUndef)):
        raise StochcheckError("write a sequence as sympy.Function('a', real=True)(k), and vectors with sc.vectors")
    return _real(value)


class Lemma(Law):
    def __init__(
        self,
        steps: Sequence[Any],
        given: Sequence[Any],
        using: Sequence[Fact],
        induction: Any,
        witness: Mapping[Any, Any] | None,
        every_step_counts: bool,
    ) -> None:
        self.steps = [_statement(step) for step in steps]
        self.given = [_statement(each) for each in (given if isinstance(given, Sequence) else [given])]
        self._using = [Fact(fact.name, tuple(map(_real, fact.conditions)), _real(fact.conclusion)) for fact in using]
        self._induction, self._every_step_counts = induction, every_step_counts
        self._witness = witness and {
            _real(key) if isinstance(key, sympy.Symbol) else key: value for key, value in witness.items()
        }

    def judge(self, samples: Sequence[Samples], alpha: float) -> Evidence:
        notes: list[bool] = []
        token = limits.timed_out.set(notes)
        try:
            evidence = self._judge()
        finally:
            limits.timed_out.reset(token)
        if notes and evidence.verdict == Verdict.UNKNOWN:
            return evidence.but(reason=f"{evidence.reason}; sympy also ran out of time")
        return evidence

    def _judge(self) -> Evidence:
        if self._witness:
            if flaw := search.check_witness(self.steps[-1], self.given, self._witness, prover.prove):
                return Evidence(
                    verdict=Verdict.UNKNOWN, reason=f"the witness was not confirmed: {flaw}", remedy="Correct it."
                )
            return self._refuted(
                [],
                self.steps[-1],
                _shown(self._witness),
                "the supplied witness meets every hypothesis and breaks the conclusion",
            )
        if prover.contradictory(self.given):
            reason = "the hypotheses contradict each other, so anything would follow"
            return Evidence(verdict=Verdict.UNKNOWN, reason=reason, remedy="Correct them.")

        done: list[ProofStep] = []
        known, rests_on, stuck = list(self.given), [], None
        for number, step in enumerate(self.steps, 1):
            last = number == len(self.steps)
            if self._induction is not None and last:
                attempt = prover.prove_by_induction(step, known, self._using, self._induction)
            else:
                attempt = prover.prove(step, known, self._using)
            if attempt.proved:
                known.append(step)
                rests_on += attempt.rests_on
                done.append(
                    ProofStep(statement=_latex(step), verdict=Verdict.PROVED, method=", ".join(attempt.rests_on))
                )
                continue
            where = f"step {number} of {len(self.steps)}" if self.steps[1:] else "it"
            point = search.find_counterexample(step, self.given, attempt.hint)
            if point is not None and (last or self._every_step_counts):
                return self._refuted(done, step, point, f"{where} fails at a point that was checked exactly")
            obstacle = attempt.obstacle if point is None else "it is false, which refutes the proof and not the lemma"
            done.append(
                ProofStep(
                    statement=_latex(step),
                    verdict=Verdict.UNKNOWN if point is None else Verdict.REFUTED,
                    method=obstacle,
                )
            )
            stuck = stuck or (
                f"{where} was neither proved nor refuted: {obstacle}" if point is None else f"at {where}, {obstacle}"
            )
        if done[-1].verdict == Verdict.PROVED and not (stuck and self._every_step_counts):
            methods = list(dict.fromkeys(rests_on))
            return Evidence(
                verdict=Verdict.PROVED,
                reason=f"by {', '.join(methods)}",
                steps=self._with_given(done),
                rests_on=methods,
            )
        remedy = "Add steps with via=, a classical inequality with using=, or a witness."
        return Evidence(verdict=Verdict.UNKNOWN, reason=str(stuck), remedy=remedy, steps=self._with_given(done))

    def _refuted(self, done: list[ProofStep], step: Any, point: dict[str, str], reason: str) -> Evidence:
        steps = self._with_given(
            [*done, ProofStep(statement=_latex(step), verdict=Verdict.REFUTED, method="a counterexample")]
        )
        return Evidence(verdict=Verdict.REFUTED, reason=reason, witness=point, steps=steps)

    def _with_given(self, steps: list[ProofStep]) -> list[ProofStep]:
        symbols = sorted(set().union(*(each.free_symbols for each in (*self.given, *self.steps))), key=str)
        signs = [f"{_latex(each)} {'>' if each.is_positive else '≥'} 0" for each in symbols if each.is_nonnegative]
        return [steps[0].but(given=r",\quad ".join([*signs, *map(_latex, self.given)])), *steps[1:]]


def _latex(statement: Any) -> str:
    return str(sympy.latex(statement))


def _shown(witness: Mapping[Any, Any]) -> dict[str, str]:
    n = sympy.Symbol("n")
    return {
        str(key) if isinstance(key, sympy.Symbol) else f"{key}(n)": str(
            value if isinstance(key, sympy.Symbol) else value(n)
        )
        for key, value in witness.items()
    }
