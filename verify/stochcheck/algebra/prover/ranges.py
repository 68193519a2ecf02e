"""Facts about sums and products that come of their ranges: ends, overlaps, closed forms and integrals."""

from collections.abc import Iterator
from fractions import Fraction
from math import comb

from sympy.concrete.gosper import gosper_term

from stochcheck.algebra.language.terms import ONE, TRUE, ZERO, Term, apply, bind, every, where
from stochcheck.algebra.prover import calculus
from stochcheck.algebra.prover.atoms import Atoms
from stochcheck.algebra.prover.basics import pairs
from stochcheck.algebra.prover.known import Known
from stochcheck.algebra.prover.polynomials import Polynomial, as_term, split

_SHIFTS = 0, 1, -1, 2, -2
_HIGHEST_DEGREE = 6  # of a polynomial factor in a closed form


def _equation(known: Known, atom: Term, value: Term) -> Term:
    """The atom stays as it is, so that z3 knows it again."""
    return (Polynomial.atom(atom) - known.polynomial(value)).term.equals(0)


def _range(known: Known, whole: Term) -> tuple[Term, Known]:
    return known.opened(whole.args[0], None if whole.op == "series" else whole.args[1])


def signs_of_totals(known: Known, atoms: Atoms) -> Iterator[Term]:
    for whole in atoms("sum", "product"):
        first, last = whole.args[:2]
        yield known.simplified(last < first).implies(_equation(known, whole, ZERO if whole.op == "sum" else ONE))
        index, inside = _range(known, whole)
        if whole.is_vector:
            continue
        if inside.shows(whole.at(index) > 0):
            yield (whole > 0) | (whole.equals(0) & (last < first))
        elif inside.shows(whole.at(index) >= 0):
            yield whole >= 0
        elif whole.op == "sum" and inside.shows(whole.at(index) <= 0):
            yield whole <= 0


def ends(known: Known, atoms: Atoms) -> Iterator[Term]:
    """One term alone; and two totals of one sequence, which differ by the terms at their ends."""
    for whole in atoms("sum", "product"):
        first, last = whole.args[:2]
        single = known.assuming(first.equals(last))
        yield known.simplified(first.equals(last)).implies(_equation(single, whole, whole.at(first)))
    for a, b in (*pairs(atoms("sum")), *pairs(atoms("product"))):
        index, inside = _range(known, a)
        if a.args[-1].unknowns == b.args[-1].unknowns:
            body = inside.simplified(a.at(index))
            shift = next((each for each in _SHIFTS if body == inside.simplified(b.at(index + each))), None)
            if shift is not None:
                known.note("splitting ranges")
                yield from _overlap(known, a, b, a.args[0] + shift, a.args[1] + shift)


def _overlap(known: Known, a: Term, b: Term, first: Term, last: Term) -> Iterator[Term]:
    """`a` is the total of b's terms from `first` to `last`. Each side gets what it lacks of the other's range."""
    b_first, b_last = b.args[:2]
    proper = (first <= last + 1) & (b_first <= b_last + 1)
    inside, sides = known.assuming(proper), []
    for total, own_first, own_last, other_first, other_last in (
        (a, first, last, b_first, b_last),
        (b, b_first, b_last, first, last),
    ):
        missing = b.with_args(other_first, own_first - 1, b.args[2]), b.with_args(own_last + 1, other_last, b.args[2])
        parts = [Polynomial.atom(total), *map(inside.polynomial, missing)]
        sides.append(parts[0] + parts[1] + parts[2] if a.op == "sum" else parts[0] * parts[1] * parts[2])
    yield known.simplified(proper).implies((sides[0] - sides[1]).term.equals(0))


def closed_form(known: Known, whole: Term) -> tuple[Term, Term] | None:
    """For a sum or a series of kᵈrᵏ: a condition, and its value under that."""
    index, inside = _range(known, whole)
    body = inside.polynomial(whole.at(index))
    if len(body) != 1 or whole.is_vector:
        return None
    ((monomial, coefficient),) = body
    powers, rest = split(monomial, index.__eq__)
    degree, geometric = dict(powers).get(index, 0), as_term(rest, coefficient)
    moving = split(rest, lambda atom: atom.has(index))[0]
    if degree not in range(_HIGHEST_DEGREE + 1) or any(atom.op not in ("exp", "alternate") for atom, _ in moving):
        return None
    ratio = inside.simplified(as_term(moving).replaced({index: index + 1}) / as_term(moving))
    if ratio.has(index):
        return None
    known.note("geometric and power sums")
    first, finite = whole.args[0], whole.op == "sum"

    def across(power: int) -> Term:
        start, end = ((index**power * geometric).replaced({index: at}) for at in (first, whole.args[1] + 1))
        return end - start if finite else -start

    sums: list[Term] = []  # of kʲrᵏ, each from the differences of kʲrᵏ, or for r = 1 of kʲ⁺¹
    for j in range(int(degree) + 1):
        lower = sum((comb(j + (ratio == ONE), i) * each for i, each in enumerate(sums)), ZERO)
        sums.append((across(j + 1) - lower) / (j + 1) if ratio == ONE else (across(j) - ratio * lower) / (ratio - 1))
    if not finite:
        return abs(ratio) < 1, sums[-1]
    return (first <= whole.args[1] + 1) & (TRUE if ratio == ONE else ~ratio.equals(1)), sums[-1]


def closed_forms(known: Known, atoms: Atoms) -> Iterator[Term]:
    for whole in atoms("sum", "series"):
        if found := closed_form(known, whole):
            yield known.simplified(found[0]).implies(_equation(known.assuming(found[0]), whole, found[1]))


def series(known: Known, atoms: Atoms) -> Iterator[Term]:
    """One that converges is the sum of its monomials' series, and has the sign of its terms."""
    for whole in atoms("series"):
        (index, inside), first = _range(known, whole), whole.args[0]
        body = inside.polynomial(whole.at(index))
        parts = [(*split(monomial, lambda atom: atom.has(index)), each) for monomial, each in body]  # noqa: B023
        converges = every(*(bind("summable", index, as_term(moving)) for moving, _, _ in parts))
        apart = [as_term(fixed, each) * bind("series", index, first, as_term(moving)) for moving, fixed, each in parts]
        yield converges.implies(whole.equals(Term("+", (ZERO, *apart))))
        if inside.shows(body.term >= 0):
            partial = [each for each in atoms("sum") if each.args[::2] == whole.args]
            yield converges.implies(
                every(whole >= known.simplified(whole.at(first)), *(whole >= each for each in partial))
            )


def by_integrals(known: Known, atoms: Atoms) -> Iterator[Term]:
    """A sum of (k + c)ˢ lies between two integrals."""
    for whole in atoms("sum", "series"):
        index, inside = _range(known, whole)
        if whole.is_vector or not inside.shows(whole.at(index) > 0):
            continue
        logarithm = inside.polynomial(apply("log", whole.at(index)))
        logs = [atom for atom in logarithm.atoms if atom.has(index)]
        if len(logs) != 1 or logs[0].op != "log" or inside.simplified(logs[0].args[0] - index).has(index):
            continue
        power = logarithm.over(((logs[0], Fraction(1)),)).term
        if not power.has(index):
            known.note("comparison with an integral")
            yield from _between_integrals(known, whole, inside.simplified(logs[0].args[0] - index), power)


def _between_integrals(known: Known, whole: Term, offset: Term, power: Term) -> Iterator[Term]:
    def area(at: Term) -> Term:
        return where(power.equals(-1), apply("log", at + offset), (at + offset) ** (power + 1) / (power + 1))

    first, last = whole.args[:2]
    head = (first + offset) ** power
    if whole.op == "series":
        valid, bounds = (first + offset > 0) & (power < -1), (-area(first), head - area(first))
    else:
        valid = (first + offset > 0) & (first <= last)
        bounds = area(last + 1) - area(first), head + area(last) - area(first)
    low, high = map(known.assuming(valid).simplified, bounds)
    falling, rising = (low <= whole) & (whole <= high), (high <= whole) & (whole <= low)
    yield known.simplified(valid).implies(((power <= 0) & falling) | ((power >= 0) & rising))


def telescopes(known: Known, atoms: Atoms) -> Iterator[Term]:
    """Gosper's algorithm guesses what the terms are the differences of."""
    for whole in atoms("sum", "series"):
        index, inside = _range(known, whole)
        body = inside.simplified(whole.at(index))
        if any(part.op not in ("number", "symbol", "+", "*", "**") for part in body.parts()) or not body.has(index):
            continue
        factor = calculus.guessed(lambda f, k: (each := gosper_term(f, k)) and (each * f).factor(), body, index)
        if factor is None or not inside.shows((factor.replaced({index: index + 1}) - factor).equals(body)):
            continue
        known.note("a telescoping sum")
        start, end = (factor.replaced({index: at}) for at in (whole.args[0], whole.args[1] + 1))
        valid = whole.args[0] <= whole.args[1] + 1 if whole.op == "sum" else bind("tends_to", index, 0, factor)
        value = end - start if whole.op == "sum" else -start
        yield known.simplified(valid).implies(_equation(known.assuming(valid), whole, value))


def products_as_sums(known: Known, atoms: Atoms) -> Iterator[Term]:
    for whole in atoms("product"):
        index, inside = _range(known, whole)
        if inside.shows(whole.at(index) > 0):
            yield _equation(
                known, whole, apply("exp", bind("sum", index, *whole.args[:2], apply("log", whole.at(index))))
            )
