"""Facts about limits, boundedness and summability: each holds or fails in cases of the parameters."""

from collections.abc import Iterator
from fractions import Fraction
from math import lcm

from stochcheck.algebra.language.terms import LIMITS, TRUE, Term, apply, term
from stochcheck.algebra.prover.atoms import Atoms
from stochcheck.algebra.prover.expansions import Error, Expander
from stochcheck.algebra.prover.known import Known
from stochcheck.algebra.prover.polynomials import Polynomial, as_term
from stochcheck.algebra.prover.scales import NoExpansion, TurnsOn

_ORDERS = 1, 3  # of Taylor series. The first needs fewer cases
_MOST_SPLITS = 4  # each into three cases
_LONGEST_PERIOD = 6


def by_cases(known: Known, atoms: Atoms) -> Iterator[Term]:
    for whole in atoms(*sorted(LIMITS)):
        for case, truth in _cases(known, whole, _MOST_SPLITS):
            known.note("orders of growth")
            yield known.simplified(case).implies(whole if truth else ~whole)


def _cases(known: Known, whole: Term, splits: int) -> Iterator[tuple[Term, bool]]:
    try:
        if (truth := _truth(known, whole)) is not None:
            yield TRUE, truth
    except TurnsOn as turn:
        (number,) = turn.args
        for case in (number < 0, number.equals(0), number > 0) if splits else ():
            if not known.shows(~case):
                yield from ((case & rest, each) for rest, each in _cases(known.assuming(case), whole, splits - 1))


def _truth(known: Known, whole: Term) -> bool | None:
    """It holds if it does along each residue of n, and fails if it fails along one."""
    n, inside = known.opened(term(3), integer=whole.data)  # from where log log n is positive
    period = _period(inside.simplified(whole.at(n)), n) if whole.data else 1
    truths = [_along(inside, whole, n, period * n + residue) for residue in range(period)]
    return False if False in truths else None if None in truths else True


def _period(body: Term, n: Term) -> int:
    moving = [part for part in Atoms([body])("floor", "alternate") if part.has(n)]
    steps = (2 if each.op == "alternate" else Polynomial.of(each.args[0]).content.denominator for each in moving)
    return period if (period := lcm(*steps)) <= _LONGEST_PERIOD else 1


def _along(known: Known, whole: Term, n: Term, index: Term) -> bool | None:
    body = known.simplified(whole.at(index) - whole.args[0] if whole.op == "tends_to" else whole.at(index))
    if (truth := _by_its_logarithm(known, whole.op, n, body)) is not None:
        return truth
    for order in _ORDERS:
        expander = Expander(known, n)
        expander.order = order
        try:
            return expander.eventually(body) if whole.op == "eventually" else _small_enough(expander, whole.op, body)
        except NoExpansion:
            continue
    return None


def _small_enough(expander: Expander, op: str, body: Term) -> bool:
    def small(size: Error) -> bool:
        if op == "summable":
            return expander.summable(size.scale)
        return expander.compare(size.scale) <= 0 if op == "bounded" else expander.under(size)

    expansion = expander.expand(body)
    parts = expander.parts(expansion.terms).items()
    large = [each * Polynomial.product(scale) for scale, each in parts if not small(Error(scale))]
    lead = expander.leading(sum(large, Polynomial()))
    if all(small(each) or (lead and expander.under(each, lead[0])) for each in expansion.errors):
        return lead is None
    raise NoExpansion


def _by_its_logarithm(known: Known, op: str, n: Term, body: Term) -> bool | None:
    """An exponential may need endless terms to expand, and yet plainly grow or vanish."""
    whole = Polynomial.of(body) if op != "eventually" else Polynomial()
    if len(whole) != 1 or not any(atom.op == "exp" and atom.has(n) for atom in whole.atoms):
        return None
    expander, size = Expander(known, n), as_term(next(iter(whole))[0])
    try:
        lead = expander.lead(expander.expand(known.simplified(apply("log", size)))) if known.shows(size > 0) else None
    except NoExpansion:
        return None
    faster_than_powers = lead and expander.compare(lead[0], ((apply("log", n), Fraction(1)),)) > 0
    if lead and (faster_than_powers or (op != "summable" and expander.compare(lead[0]) > 0)):
        return expander.sign(lead[1]) < 0
    return None
