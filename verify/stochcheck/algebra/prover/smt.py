"""Formulas as polynomial problems for z3. An atom becomes a variable, so only an impossibility means anything."""

from collections.abc import Iterable
from fractions import Fraction

import z3

from stochcheck.algebra.language.terms import LIMITS, RELATIONS, Term
from stochcheck.algebra.prover.signs import signs

_LARGEST_ROOT, _LARGEST_POWER = 12, 24  # beyond these, a power is an atom
_MILLISECONDS = 4000  # z3 counts its own work, the same on every machine. This stops what it fails to count
_SIGN_TESTS = {(1,): ">", (0, 1): ">=", (-1,): "<", (-1, 0): "<=", (0,): "=", (-1, 1): "distinct"}


class Query:
    """`work` is in z3's own units, of which it does about a million a second."""

    def __init__(self, context: z3.Context) -> None:
        self._context = context
        self._names: dict[Term, str] = {}
        self._lines: list[str] = []
        self.atoms: dict[Term, str] = {}

    def add(self, formulas: Iterable[Term]) -> None:
        for each in formulas:
            self._assert(self._text(each))

    def check(self, work: int) -> z3.CheckSatResult:
        """First by linearising, which is quick on many atoms, and then by cells, which is complete."""
        answer = z3.unknown
        for tactic, share in (("smt", work // 10), ("qfnra-nlsat", work)):
            self._solver = z3.Tactic(tactic, self._context).solver()
            self._solver.set(rlimit=share, timeout=_MILLISECONDS)
            self._solver.from_string("".join(self._lines))
            if (answer := self._solver.check()) != z3.unknown:
                break
        return answer

    def solution(self) -> dict[Term, Term]:
        """A value for each atom that is a number. An irrational one is enclosed."""
        model, found = self._solver.model(), {}
        for atom, name in self.atoms.items():
            value = model.eval(z3.Real(name, self._context), True)
            if z3.is_algebraic_value(value):
                middle, radius = value.approx(50).as_fraction(), Fraction(1, 10**45)
                found[atom] = Term("about", (), (middle - radius, middle + radius))
            else:
                found[atom] = Term("number", (), value.as_fraction())
        return found

    def _assert(self, text: str) -> None:
        self._lines.append(f"(assert {text})")

    def _text(self, whole: Term) -> str:
        if whole not in self._names:
            self._names[whole] = self._translated(whole)
        return self._names[whole]

    def _translated(self, whole: Term) -> str:
        op, args = whole.op, whole.args
        if op == "number":
            size = f"(/ {abs(whole.data.numerator)}.0 {whole.data.denominator}.0)"
            return f"(- {size})" if whole.data < 0 else size
        if op in ("and", "or") and not args:
            return "true" if op == "and" else "false"
        if op in (*LIMITS, "for_all") or (op in RELATIONS and args[0].is_vector):
            return self._declared("Bool")
        if op in ("+", "*", "and", "or", "not", "if", *RELATIONS):
            return f"({'ite' if op == 'if' else op} {' '.join(map(self._text, args))})"
        exponent = args[1].data if op == "**" and args[1].op == "number" else None
        if exponent and exponent.denominator <= _LARGEST_ROOT and abs(exponent.numerator) <= _LARGEST_POWER:
            return self._power(whole, args[0], exponent)
        name = self.atoms[whole] = self._declared("Real")
        if test := _SIGN_TESTS.get(signs(whole)):
            self._assert(f"({test} {name} 0.0)")
        return name

    def _declared(self, sort: str) -> str:
        name = f"v{len(self._lines)}"
        self._lines.append(f"(declare-const {name} {sort})")
        return name

    def _power(self, whole: Term, base: Term, exponent: Fraction) -> str:
        if exponent.numerator > 0 and (exponent.numerator > 1 or exponent == 1):
            unit = base if exponent.denominator == 1 else base ** Fraction(1, exponent.denominator)
            return f"(* 1.0 {' '.join([self._text(unit)] * exponent.numerator)})"
        if exponent.numerator < -1:
            unit = base ** Fraction(-1, exponent.denominator)
            return f"(* {' '.join([self._text(unit)] * -exponent.numerator)})"
        inner, name = self._text(base if exponent > 0 else base**-exponent), self._declared("Real")
        if exponent < 0:
            self._assert(f"(ite (= {inner} 0.0) (= {name} 0.0) (= (* {inner} {name}) 1.0))")
        else:
            restored = f"(* {' '.join([name] * exponent.denominator)})"
            self._assert(f"(and (>= {name} 0.0) (ite (< {inner} 0.0) (= {name} 0.0) (= {restored} {inner})))")
        return name
