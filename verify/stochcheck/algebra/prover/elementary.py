"""Facts about exp, log, sin, cos and constants. Every power with a symbolic exponent is an exponential by now."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, permutations
from typing import NamedTuple

import sympy

from stochcheck.algebra.language.terms import HALF, ONE, TRUE, ZERO, Term, apply, every
from stochcheck.algebra.language.writing import written
from stochcheck.algebra.prover.atoms import Atoms
from stochcheck.algebra.prover.basics import pairs
from stochcheck.algebra.prover.known import Known
from stochcheck.algebra.prover.polynomials import Polynomial, as_term, split

_DIGITS = 12  # to which a constant is enclosed. sympy works to three times as many
_MOST_POINTS = 10
_MOST_TANGENTS = 30


class _Point(NamedTuple):
    """If `valid`, then y = exp(t)."""

    valid: Term
    t: Term
    y: Term


def _points(known: Known, atoms: Atoms) -> list[_Point]:
    found = [_Point(TRUE, each.args[0], each) for each in atoms("exp")]
    found += [_Point(each.args[0] > 0, each, each.args[0]) for each in atoms("log")]
    for whole in Atoms(atoms.stated)("*", "**"):
        for monomial, _ in Polynomial.of(whole) if whole.op == "*" or whole.args[1].op == "number" else ():
            powers = split(monomial, lambda atom: atom.op == "exp" or apply("log", atom) in atoms)[0]
            if any(each != 1 for _, each in powers) or powers[1:]:
                logs = [each * (atom.args[0] if atom.op == "exp" else apply("log", atom)) for atom, each in powers]
                valid = every(*(atom > 0 for atom, _ in powers if atom.op != "exp"))
                found.append(_Point(valid, Term("+", (ZERO, *logs)), as_term(powers)))
    if found:
        known.note("bounds on exp and log")
    return list({each.y: each for each in reversed(found)}.values())[::-1][:_MOST_POINTS]


def _same_order(a: _Point, b: _Point) -> Term:
    alike = ((a.t < b.t) & (a.y < b.y)) | (a.t.equals(b.t) & a.y.equals(b.y)) | ((a.t > b.t) & (a.y > b.y))
    return (a.valid & b.valid).implies(alike)


def signs_and_constants(known: Known, atoms: Atoms) -> Iterator[Term]:
    origin = _Point(TRUE, ZERO, ONE)
    yield from (_same_order(each, origin) for each in _points(known, atoms))
    yield from ((each >= -1) & (each <= 1) for each in atoms("sin", "cos"))
    yield from ((each >= each.data[0]) & (each <= each.data[1]) for each in atoms("about"))
    for each in atoms("**"):  # one that is too high for z3 to multiply out
        base, exponent = each.args
        if exponent.op == "number" and max(abs(exponent.data.numerator), exponent.data.denominator) > _DIGITS:
            yield _same_order(_Point(base > 0, exponent * (base - 1), each), origin) & (base > 0).implies(each > 0)
    for each in atoms("exp", "log", "sin", "cos", "pi"):
        if not each.unknowns and all(part.op in ("number", "+", "*", "pi", each.op) for part in each.parts()):
            yield from _enclosure(each)


def _enclosure(constant: Term) -> Iterator[Term]:
    value = written(constant).evalf(3 * _DIGITS)
    if value.is_Float and 10**-_DIGITS < abs(value) < 10**_DIGITS:
        middle = Fraction(str(sympy.Float(value, _DIGITS + 2)))
        yield (constant > middle - abs(middle) / 10**_DIGITS) & (constant < middle + abs(middle) / 10**_DIGITS)


def monotony(known: Known, atoms: Atoms) -> Iterator[Term]:
    """Both are increasing, and eᵗ ≥ 1 + t at t and at −t."""
    points = _points(known, atoms)
    for valid, t, y in points:
        yield valid.implies(t.equals(0) | ((y > 1 + t) & (y * (1 - t) < 1)))
    yield from (_same_order(a, b) for count, b in enumerate(points) for a in points[:count])


def through_logarithms(known: Known, atoms: Atoms) -> Iterator[Term]:
    """Two products of powers compare as their logarithms do. So does a sum of logarithms, as its exponential."""
    for relation in Atoms(atoms.stated)("<", "<=", "="):
        whole = Polynomial.of(relation.args[0]) - Polynomial.of(relation.args[1])
        if len(whole) == 2 and any(atom.op == "exp" for atom in whole.atoms):
            (a, c), (b, d) = whole
            left, right = as_term(a, abs(c)), as_term(b, abs(d))
            if c * d < 0 and known.shows((left > 0) & (right > 0)):
                gap = known.simplified(apply("log", left) - apply("log", right))
                yield _same_order(_Point(TRUE, gap, left), _Point(TRUE, ZERO, right))
        elif len(whole) > 1 and all(as_term(monomial).op == "log" for monomial, _ in whole):
            ratio = known.simplified(apply("exp", whole.term))
            yield _same_order(_Point(TRUE, whole.term, ratio), _Point(TRUE, ZERO, ONE))


def convexity(known: Known, atoms: Atoms) -> Iterator[Term]:
    """Tangents at other points, bounds of second order, and Bernoulli's inequality."""
    points = _points(known, atoms)
    for a, b in islice(permutations(points, 2), _MOST_TANGENTS):
        yield (a.valid & b.valid).implies(a.y >= b.y * (1 + a.t - b.t))
    for valid, t, y in points:
        if y.op != "exp":  # Padé's bounds on a logarithm
            low, high = 2 * (y - 1) - t * (y + 1), 2 * t * y - (y * y - 1)
            yield valid.implies(((y >= 1) & (low <= 0) & (high <= 0)) | ((y <= 1) & (low >= 0) & (high >= 0)))
        for at, value in ((t, y), (-t, y**-1)) if y.op != "+" else ():
            gap = value - 1 - at - at * at * HALF
            yield valid.implies(
                (((at >= 0) & (gap >= 0)) | ((at <= 0) & (gap <= 0))) & ((at > 1) | (value <= 1 + at + at * at))
            )
    for power in atoms("exp"):
        for monomial, coefficient in Polynomial.of(power.args[0]):  # there is just one
            for log in (atom for atom, each in monomial if atom.op == "log" and each == 1):
                (base,), exponent = log.args, as_term(split(monomial, log.__eq__)[1], coefficient)
                for c, value in ((exponent, power), (-exponent, power**-1)):
                    gap, between = value - 1 - c * (base - 1), (c >= 0) & (c <= 1)
                    yield (base > 0).implies((~between | (gap <= 0)) & (((c > 0) & (c < 1)) | (gap >= 0)))


def trigonometry(known: Known, atoms: Atoms) -> Iterator[Term]:
    waves = atoms("sin", "cos")
    for x in dict.fromkeys(each.args[0] for each in waves):
        sine, cosine = apply("sin", x), apply("cos", x)
        yield (sine**2 + cosine**2).equals(1) & (abs(sine) <= abs(x)) & (2 * cosine >= 2 - x * x)
    for a, b in pairs(waves):
        yield from [abs(a - b) <= abs(a.args[0] - b.args[0])] * (a.op == b.op)
