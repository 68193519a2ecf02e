"""Sums and expectations are both positive linear maps, so one set of inequalities serves both."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

from stochcheck.algebra.language.terms import FALSE, HALF, ONE, RELATIONS, TRUE, ZERO, Term, apply, bind, conjuncts
from stochcheck.algebra.prover.atoms import Atoms
from stochcheck.algebra.prover.known import Known
from stochcheck.algebra.prover.polynomials import Polynomial, as_term, split, total
from stochcheck.algebra.prover.simplify import count

_MOST_BODIES = 6  # among which Cauchy and Schwarz are tried, three at a time
_HOLE = Term("hole")  # stands for the argument of a function


@dataclass(frozen=True)
class Average:
    """The sum over one range, or the expectation over some noises. `inside` is what is known of a single term."""

    op: str
    over: tuple[Term, ...]
    index: Term
    inside: Known

    @classmethod
    def of(cls, known: Known, atom: Term) -> "Average":
        if atom.op == "sum":
            return cls(atom.op, atom.args[:2], *known.opened(atom.args[0], atom.args[1]))
        return cls(atom.op, atom.args[1:], ZERO, known.for_another_outcome())

    def __call__(self, body: Term) -> Term:
        return bind("sum", self.index, *self.over, body) if self.op == "sum" else Term(self.op, (body, *self.over))

    @property
    def mass(self) -> Term:
        return count(*self.over) if self.op == "sum" else ONE

    def body(self, atom: Term) -> Term | None:
        """None unless the atom is such an average."""
        if atom.op == "sum" == self.op and atom.args[:2] == self.over:
            return atom.at(self.index)
        alike = atom.op == "expectation" == self.op and set(atom.args[1:]) <= set(self.over)
        return atom.args[0] if alike and not self.inside.varies(atom, self.over) else None


def _grouped(known: Known, atoms: list[Term]) -> Iterator[tuple[Average, dict[Term, Term]]]:
    """Each average, with the body of each atom that is one."""
    for average in {(each.op, each.over): each for each in (Average.of(known, atom) for atom in atoms)}.values():
        yield average, {atom: body for atom in atoms if (body := average.body(atom)) is not None}


def signs_of_expectations(known: Known, atoms: Atoms) -> Iterator[Term]:
    for whole in atoms("expectation"):
        body, inside = whole.args[0], known.for_another_outcome()
        tests = () if whole.is_vector else (lambda x: x > 0, lambda x: x >= 0, lambda x: x <= 0)
        yield from next(([test(whole)] for test in tests if inside.shows(test(body))), [])


def of_hypotheses(known: Known, atoms: Atoms) -> Iterator[Term]:
    """What holds of each term, or of each outcome, holds of the average."""
    for average, bodies in _grouped(known, Atoms(atoms.stated)("sum", "expectation")):
        for condition, relation in _pointwise(known, average):
            mentioned = frozenset().union(*(each.unknowns for each in bodies.values()))
            if relation.op in RELATIONS and relation.unknowns & mentioned:
                known.note("averaging a hypothesis")
                lifted = apply("=" if relation.op == "=" else "<=", *map(average, relation.args))
                yield known.simplified(condition.implies(lifted))


def _pointwise(known: Known, average: Average) -> Iterator[tuple[Term, Term]]:
    if average.op == "expectation":
        yield from ((TRUE, each) for each in known.sure if known.varies(each, average.over))
        return
    for each in known.hypotheses:
        if each.op == "for_all" and each.data:
            yield from ((each.args[0] <= average.over[0], part) for part in conjuncts(each.at(average.index)))


def cauchy_schwarz(known: Known, atoms: Atoms) -> Iterator[Term]:
    """If a² ≤ bc in each term, with b and c not negative, then so it is of their averages."""
    for average, bodies in _grouped(known, Atoms(atoms.stated)("sum", "expectation")):
        scalars = {atom: body for atom, body in list(bodies.items())[:_MOST_BODIES] if not atom.is_vector}
        scalars[known.simplified(average.mass)] = ONE
        positive = [atom for atom, body in scalars.items() if average.inside.shows(body >= 0)]
        for b, c in combinations_with_replacement(positive, 2):
            for a in [each for each in scalars if each not in (b, c)]:
                if average.inside.shows(scalars[a] ** 2 <= scalars[b] * scalars[c]):
                    known.note("the Cauchy–Schwarz inequality")
                    yield a**2 <= b * c
        for atom, body in scalars.items():
            if body.op == "inner" and body.args[0] != body.args[1]:
                squares = (known.simplified(average(apply("inner", each, each))) for each in body.args)
                yield atom**2 <= Term("*", tuple(squares))
            if body.op == "**" and body.args[0].op == "inner" and body.args[1].value == 2:
                u, v = body.args[0].args
                yield atom <= known.simplified(average(apply("inner", u, u) * apply("inner", v, v)))


def jensen(known: Known, atoms: Atoms) -> Iterator[Term]:
    """For exp, log, a power, an absolute value and a norm."""
    stated = Atoms(atoms.stated)
    for average, bodies in _grouped(known, stated("sum", "expectation")):
        mass, inside = average.mass, average.inside
        for atom, body in bodies.items():
            if atom.is_vector:
                length = apply("inner", body, body)
                bounds = [average(length) * mass, average(length**HALF) ** 2]
                yield from (apply("inner", atom, atom) <= known.simplified(each) for each in bounds)
                for other in (each for each in stated("inner") if atom in each.args and each.args[0] != each.args[1]):
                    fixed = other.args[other.args[0] == atom]
                    if not known.varies(fixed, average.over if average.op == "expectation" else ()):
                        yield other.equals(known.simplified(average(apply("inner", body, fixed))))
            elif body.op == "if" and body == abs(body.args[2]):
                yield abs(known.simplified(average(body.args[2]))) <= atom
            elif found := _curved(inside, body):
                known.note("Jensen's inequality")
                (argument, function, convex), filled = found, known.assuming(mass > 0)
                bound = filled.simplified(mass * function.replaced({_HOLE: average(argument) / mass}))
                yield known.simplified(mass > 0).implies((convex & (bound <= atom)) | (~convex & (atom <= bound)))


def _curved(inside: Known, body: Term) -> tuple[Term, Term, Term] | None:
    """The body as a function of an argument, and the condition for that to be convex and not concave."""
    if body.op == "log" and inside.shows(body.args[0] > 0):
        return body.args[0], apply("log", _HOLE), FALSE
    if all(atom.op == "exp" for atom in Polynomial.of(body).atoms):
        return apply("log", body), apply("exp", _HOLE), TRUE
    if body.op == "**":
        base, power = body.args
        if (power.value > 0 and power.value % 2 == 0) or inside.shows(base >= 0 if power.value > 0 else base > 0):
            return base, _HOLE**power, (power >= 1) | (power <= 0)
    return None


def term_by_term(known: Known, goal: Term) -> bool:
    """For a relation that is linear in the averages of one kind. What lies outside is shared among the terms."""
    difference = known.polynomial(goal.args[1] - goal.args[0])
    for average, bodies in _grouped(known, [each for each in difference.atoms if each.op in ("sum", "expectation")]):
        inner, outer = [], []
        for monomial, each in difference:
            averaged, fixed = split(monomial, bodies.__contains__)
            noises = average.over if average.op == "expectation" else ()
            if as_term(averaged) in bodies and not known.varies(as_term(fixed), noises):
                inner.append(as_term(fixed, each) * bodies[as_term(averaged)])
            else:
                outer.append(Polynomial([(monomial, each)]))
        terms, rest, op = Term("+", (ZERO, *inner)), total(outer).term, goal.op
        if known.varies(rest, average.over if average.op == "expectation" else ()) or terms.is_vector:
            continue
        weakly = "<=" if op == "<" else op
        apart = inner and known.shows(apply(op, 0, rest)) and average.inside.proves(apply(weakly, 0, terms))
        empty = known.shows((average.mass > 0) | apply(op, 0, rest))
        if apart or (inner and empty and average.inside.proves(apply(op, 0, terms * average.mass + rest))):
            known.note("comparing term by term")
            return True
    return False
