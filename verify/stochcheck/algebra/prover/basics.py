"""Facts about integers, entries of sequences, quantifiers and inner products."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from stochcheck.algebra.language.terms import HALF, Term, apply, every, placeholder, symbol
from stochcheck.algebra.prover.atoms import Atoms
from stochcheck.algebra.prover.known import Known
from stochcheck.algebra.prover.polynomials import Polynomial

_MOST_INSTANCES = 12  # of one quantifier, in one round
_MOST_VECTORS = 5  # for minors of every size, whose count of terms grows like a factorial
_MOST_PAIRS = 66  # twelve atoms' worth


def pairs(atoms: Sequence[Term]) -> Iterator[tuple[Term, Term]]:
    return islice(((a, b) for count, b in enumerate(atoms) for a in atoms[:count]), _MOST_PAIRS)


def integers(known: Known, atoms: Atoms) -> Iterator[Term]:
    """z3 knows only real numbers, so it is told of the gaps next to each value that matters."""
    for each in atoms("floor"):
        yield (each <= each.args[0]) & (each.args[0] < each + 1)
    for each in atoms("alternate"):
        (k,) = each.args
        yield each.equals(1) | each.equals(-1)
        if k.is_integer:
            yield each.equals(1 - 2 * k + 4 * known.simplified(apply("floor", k * HALF)))
    compared = [each.args[0] for each in Atoms(atoms.stated)("<", "<=", "=") if each.args[1].op == "number"]
    compared += [each.args[1] for each in Atoms(atoms.stated)("<", "<=") if each.args[0].op == "number"]
    remainders = [each.args[0] - each for each in atoms("floor")]
    for each in dict.fromkeys([*atoms("symbol", "entry", "floor"), *compared]):
        if each.is_integer and each.op != "number":
            yield from _gaps(each)
    for each in remainders:
        whole = known.polynomial(each)
        if (
            whole
            and (scaled := whole.times(1 / whole.content).term).is_integer
            and 1 / whole.content <= _MOST_INSTANCES
        ):
            yield from ((scaled <= edge) | (scaled >= edge + 1) for edge in range(int(1 / whole.content) + 1))


def _gaps(integer: Term) -> Iterator[Term]:
    """Next to 0; and for 2n − 3, say, round 3/2."""
    yield (integer <= -1) | integer.equals(0) | (integer >= 1)
    whole = Polynomial.of(integer)
    shift = whole.coefficients.get((), 0)
    moving = whole - Polynomial.number(shift)
    if moving and moving.content > 1:
        edge, scaled = -shift // moving.content, moving.times(1 / moving.content).term
        yield (scaled <= edge) | (scaled >= edge + 1)


def congruence(known: Known, atoms: Atoms) -> Iterator[Term]:
    """Equal arguments give equal values."""
    for op in ("entry", "floor", "sin", "cos"):
        for a, b in pairs(atoms(op)):
            if a.data == b.data and known.polynomial(a.args[0] - b.args[0]).constant is None:
                yield known.simplified(a.args[0].equals(b.args[0])).implies((a - b).equals(0))


def quantifiers(known: Known, atoms: Atoms) -> Iterator[Term]:
    """A `for_all` holds at each index that would give an entry in use. One that fails has an index where it does."""
    for whole in atoms("for_all"):
        first = whole.args[0]
        if ~whole in atoms:
            at = symbol(f"#{hashlib.sha256(whole.key.encode()).hexdigest()[:16]}", integer=whole.data)
            yield whole | known.simplified((at >= first) & ~whole.at(at))
        for at in islice(dict.fromkeys(_indices(known, whole, atoms)), _MOST_INSTANCES):
            if at.is_integer or not whole.data:
                known.note("instances of for_all")
                yield whole.implies(known.simplified((at < first) | whole.at(at)))


def _indices(known: Known, whole: Term, atoms: Atoms) -> Iterator[Term]:
    index = placeholder(whole)
    body = whole.at(index)
    patterns = [part for part in body.parts() if part.op == "entry" and part.has(index)]
    for entry in atoms("entry"):
        for pattern in patterns:
            if pattern.data == entry.data and pattern.is_closed:
                at = known.simplified(index + entry.args[0] - pattern.args[0])
                yield from [entry.args[0] if at.has(index) else at]
    if any(part.op in ("sum", "product") for part in body.parts()):
        yield from (each.args[1] for each in atoms("sum", "product"))
    if not patterns:
        yield from (each for each in atoms("symbol") if not each.is_vector)
    yield whole.args[0]
    if not patterns:
        yield from (known.simplified(whole.args[0] + offset) for offset in (1, 2))


def _vectors(atoms: Atoms) -> list[Term]:
    return [each for each in atoms("symbol", "entry", "sum", "expectation") if each.is_vector]


def inner_products(known: Known, atoms: Atoms) -> Iterator[Term]:
    """Lengths, Cauchy and Schwarz, and what an equation between vectors says of inner products."""
    vectors = _vectors(atoms)
    if vectors:
        known.note("inner products as a Gram matrix")
    for equation in atoms("="):
        if (difference := equation.args[0]).is_vector:
            along = (known.simplified(apply("inner", difference, each).equals(0)) for each in vectors)
            yield equation.implies(every(*along))
            yield equation | known.simplified(apply("inner", difference, difference) > 0)
    yield from (_minor(pair) >= 0 for pair in pairs(vectors))


def gram_minors(known: Known, atoms: Atoms) -> Iterator[Term]:
    """Numbers are the inner products of some vectors exactly when their matrix has no negative principal minor."""
    vectors = _vectors(atoms)
    for size in range(3, len(vectors) + 1 if len(vectors) <= _MOST_VECTORS else 0):
        yield from (_minor(chosen) >= 0 for chosen in combinations(vectors, size))


def _minor(vectors: Sequence[Term]) -> Term:
    return _determinant([[apply("inner", *sorted((u, v), key=str)) for v in vectors] for u in vectors])


def _determinant(rows: Sequence[Sequence[Term]]) -> Term:
    if len(rows) == 1:
        return rows[0][0]
    minors = ([[*row[:column], *row[column + 1 :]] for row in rows[1:]] for column in range(len(rows)))
    return Term("+", tuple((-1) ** column * rows[0][column] * _determinant(each) for column, each in enumerate(minors)))


def as_written(known: Known, formulas: Sequence[Term]) -> Iterator[Term]:
    """Multiplying out hides that ‖x − y‖² is a square, so that is said of each inner product as the user wrote it."""
    for whole in Atoms(formulas)("inner"):
        u, v = whole.args
        if len(known.polynomial(u)) + len(known.polynomial(v)) > 2:
            lengths = [known.simplified(apply("inner", each, each)) for each in (u, v)]
            yield from (each >= 0 for each in lengths)
            yield from [] if u == v else [known.simplified(whole) ** 2 <= lengths[0] * lengths[1]]
