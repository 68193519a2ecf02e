"""One step of bringing a term to its normal form. The parts go back through the context, which remembers them."""

from fractions import Fraction
from functools import reduce
from math import floor

from stochcheck.algebra.language.terms import (
    FALSE,
    RELATIONS,
    TRUE,
    Term,
    apply,
    bind,
    either,
    every,
    term,
    where,
)
from stochcheck.algebra.prover import calculus, powers
from stochcheck.algebra.prover.known import Known
from stochcheck.algebra.prover.polynomials import Monomial, Polynomial, as_term, split, total
from stochcheck.algebra.prover.signs import plainly

_MOST_UNROLLED = 32  # terms of a sum with numbers for its ends


def number(known: Known, whole: Term) -> Polynomial:
    """Or a vector, which is a polynomial of first degree in vector atoms."""
    args, inner = whole.args, known.polynomial
    match whole.op:
        case "number":
            return Polynomial.number(whole.data)
        case "+":
            return total(map(inner, args))
        case "*":
            return reduce(Polynomial.__mul__, map(inner, args))
        case "**":
            return _power(known, args[0], inner(args[1]))
        case "exp":
            return powers.exponential(known, inner(args[0]))
        case "log":
            return powers.logarithm(known, inner(args[0]))
        case "floor" | "alternate":
            return (_floor if whole.op == "floor" else _alternate)(inner(args[0]))
        case "sin" | "cos" if not inner(args[0]):
            return Polynomial.number(whole.op == "cos")
        case "if":
            return _choice(known, *args)
        case "inner":
            return _inner(known, inner(args[0]), inner(args[1]))
        case "sum" | "product":
            return _over_a_range(known, whole)
        case "series":
            index, inside = known.opened(args[0])
            return Polynomial.atom(bind("series", index, known.simplified(args[0]), inside.simplified(whole.at(index))))
        case "expectation":
            return _expectation(known, args[0], [known.simplified(each) for each in args[1:]])
        case "derivative" | "integral":
            found = calculus.worked_out(known, whole)
            return Polynomial.atom(whole) if found is None else inner(found)
    return Polynomial.atom(whole.with_args(*map(known.simplified, args)))


def formula(known: Known, whole: Term) -> Term:
    if whole.op in RELATIONS:
        return _relation(known, whole.op, known.polynomial(whole.args[0] - whole.args[1]))
    if whole.op == "not":
        return ~known.simplified(whole.args[0])
    if whole.op not in ("and", "or"):
        return whole
    parts = []
    for arg in whole.args:  # each part matters only where those before it have left the answer open
        parts.append(known.simplified(arg))
        if parts[-1] == (FALSE if whole.op == "and" else TRUE):
            break
        if parts[-1] not in (TRUE, FALSE):
            known = known.assuming(arg if whole.op == "and" else ~arg)
    return (every if whole.op == "and" else either)(*parts)


def _relation(known: Known, op: str, difference: Polynomial) -> Term:
    """Against 0, and without denominators where their sign is known."""
    if difference.term.is_vector:
        return difference.term.equals(0)
    if (truth := plainly(apply(op, difference.term, 0))) is None:
        below = tuple(factor for factor in difference.least_exponents() if factor[1] < 0)
        clearing = [(atom, each if op == "=" or _plainly_positive(atom, each) else _even(each)) for atom, each in below]
        difference = difference.over(tuple(clearing))
        difference = difference.times(1 / difference.content) if difference else difference
        truth = plainly(apply(op, difference.term, 0))
    return apply(op, difference.term, 0) if truth is None else TRUE if truth else FALSE


def _plainly_positive(atom: Term, exponent: Fraction) -> bool:
    """For an atom that is not 0."""
    return exponent.denominator > 1 or bool(plainly(atom >= 0))


def _even(exponent: Fraction) -> Fraction:
    return exponent - exponent % 2


def _power(known: Known, base: Term, exponent: Polynomial) -> Polynomial:
    if (constant := exponent.constant) is None:
        size, parity = exponent.term, apply("alternate", exponent.term)
        if not size.is_integer:
            parity = where(powers.is_whole(size), apply("alternate", apply("floor", size)), 0)
        positive, negative = (apply("exp", size * apply("log", each)) for each in (base, -base))
        return known.polynomial(
            where(base > 0, positive, where(base < 0, parity * negative, where(size.equals(0), 1, 0)))
        )
    if constant.denominator == 1:
        needed = TRUE if constant >= 0 else ~base.equals(0)
    else:
        needed = base >= 0 if constant > 0 else base > 0
    if known.shows(needed):
        return powers.power(known, known.polynomial(base), constant)
    return known.polynomial(where(needed, base**constant, 0))


def _choice(known: Known, condition: Term, then: Term, otherwise: Term) -> Polynomial:
    if known.shows(condition):
        return known.polynomial(then)
    if known.shows(~condition):
        return known.polynomial(otherwise)
    if then == -otherwise and condition == (otherwise < 0) and (found := _absolute(known, otherwise)):
        return found
    branches = known.assuming(condition).simplified(then), known.assuming(~condition).simplified(otherwise)
    return Polynomial.atom(where(known.simplified(condition), *branches))


def _absolute(known: Known, inner: Term) -> Polynomial | None:
    """Factor by factor, so that |2ab| is 2|a||b|."""
    whole = known.polynomial(inner)
    if len(whole) != 1:
        return None
    ((monomial, coefficient),) = whole
    if whole.term.op not in ("*", "**"):
        return Polynomial.atom(abs(whole.term))
    sizes = [atom**each if each.denominator > 1 else abs(atom) ** each for atom, each in monomial]
    return known.polynomial(Term("*", (term(abs(coefficient)), *sizes)))


def _floor(whole: Polynomial) -> Polynomial:
    integers = Polynomial(
        (m, Fraction(floor(each))) for m, each in whole if as_term(m).is_integer and (each.denominator == 1 or not m)
    )
    rest = whole - integers
    return integers if rest.constant is not None else integers + Polynomial.atom(apply("floor", rest.term))


def _alternate(exponent: Polynomial) -> Polynomial:
    if not exponent.term.is_integer:
        return Polynomial.atom(apply("alternate", exponent.term))
    odd = [monomial for monomial, each in exponent if each % 2]
    return Polynomial.product((apply("alternate", as_term(each)), 1) for each in odd if each).times(
        -1 if () in odd else 1
    )


def _inner(known: Known, left: Polynomial, right: Polynomial) -> Polynomial:
    def of_atoms(u: Term, v: Term) -> Polynomial:
        u, v = sorted((u, v), key=lambda each: (each.op != "if", each.key))
        if u.op == "if":
            return known.polynomial(where(u.args[0], *(apply("inner", branch, v) for branch in u.args[1:])))
        return Polynomial.atom(apply("inner", u, v))

    def parts(vector: Polynomial) -> list[tuple[Term, Polynomial]]:
        pairs = ((split(monomial, lambda atom: atom.is_vector), each) for monomial, each in vector)
        return [(as_term(single), Polynomial([(scale, each)])) for (single, scale), each in pairs if single]

    return total(a * b * of_atoms(u, v) for u, a in parts(left) for v, b in parts(right))


def count(first: Term, last: Term) -> Term:
    return where(first <= last + 1, last - first + 1, 0)


def _over_a_range(known: Known, whole: Term) -> Polynomial:
    first, last = map(known.simplified, whole.args[:2])
    length, is_sum = known.polynomial(last - first + 1).constant, whole.op == "sum"
    if length is not None and length <= _MOST_UNROLLED:
        terms = [term(0 if is_sum else 1), *(whole.at(first + offset) for offset in range(int(length)))]
        return known.polynomial(Term("+" if is_sum else "*", tuple(terms)))
    index, inside = known.opened(first, last)
    body = inside.polynomial(whole.at(index))
    if not is_sum and len(body) != 1:
        moves = body.term.has(index)
        return (
            Polynomial.atom(bind("product", index, first, last, body.term))
            if moves
            else known.polynomial(body.term ** count(first, last))
        )
    parts = []
    for monomial, coefficient in body:
        moving, fixed = split(monomial, lambda atom: atom.has(index))
        over_the_range = Polynomial.atom(bind(whole.op, index, first, last, as_term(moving)))
        # What was known of the fixed factor may have rested on the range having a member, so it is simplified again.
        outside = as_term(fixed, coefficient)
        if is_sum:
            parts.append(
                known.polynomial(outside) * (over_the_range if moving else known.polynomial(count(first, last)))
            )
        else:
            parts.append(
                known.polynomial(outside ** count(first, last)) * (over_the_range if moving else Polynomial.number(1))
            )
    return total(parts)


def _expectation(known: Known, body: Term, noises: list[Term]) -> Polynomial:
    parts = []
    for monomial, coefficient in known.for_another_outcome().polynomial(body):
        random, fixed = split(monomial, lambda atom: known.varies(atom, noises))
        parts.append(known.polynomial(as_term(fixed, coefficient)) * _of_a_monomial(known, random, noises))
    return total(parts)


def _of_a_monomial(known: Known, random: Monomial, noises: list[Term]) -> Polynomial:
    body = as_term(random)
    if not random:
        return Polynomial.number(1)
    sides = [arg for arg in body.args if known.varies(arg, noises)] if body.op == "inner" else [body]
    if len(sides) == 1 and sides[0] in noises:
        known.note("noise of mean 0")
        return Polynomial()
    if body.op == "sum" and not any(known.varies(end, noises) for end in body.args[:2]):
        index, _ = known.opened()
        return known.polynomial(bind("sum", index, *body.args[:2], Term("expectation", (body.at(index), *noises))))
    noises = sorted({each for each in noises if known.varies(body, [each])}, key=str)
    if body.op == "expectation" and _can_be_swapped(known, body, noises):  # Fubini's theorem, to give them one order
        return known.polynomial(body.with_args(Term("expectation", (body.args[0], *noises)), *body.args[1:]))
    return Polynomial.atom(Term("expectation", (body, *noises)))


def _can_be_swapped(known: Known, inner: Term, noises: list[Term]) -> bool:
    apart = not any(known.varies(each, noises) for each in inner.args[1:])
    return apart and [each.key for each in noises] < [each.key for each in inner.args[1:]]
