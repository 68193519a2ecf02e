"""From "it is defined, and true" to a formula in total operations."""

from collections.abc import Iterator
from functools import lru_cache

from stochcheck.algebra.language.terms import (
    BINDERS,
    FALSE,
    LIMITS,
    RELATIONS,
    TRUE,
    Term,
    bind,
    either,
    every,
    placeholder,
    where,
)
from stochcheck.algebra.prover import calculus
from stochcheck.algebra.prover.powers import is_whole
from stochcheck.algebra.prover.signs import from_here_on, plainly


@lru_cache(2**12)
def holds(formula: Term, assumed: bool = False) -> Term:
    """Where the exact condition is out of reach, a goal gets a stronger one, and what is `assumed` a weaker."""
    denied = formula.op == "not"
    inner = formula.args[0] if denied else formula
    if inner.op in ("and", "or"):
        return (every if inner.op == "and" else either)(*(holds(arg, assumed) for arg in inner.args))
    if inner.op == "for_all":
        index = placeholder(inner, from_here_on(inner.args[0]))
        body = ~holds(~inner.at(index), assumed) if denied else holds(inner.at(index), assumed)
        whole = defined(inner.args[0], assumed), for_all(index, inner.args[0], body)
        return every(whole[0], ~whole[1] if denied else whole[1])
    return every(defined(inner, assumed), formula)


def defined(whole: Term, assumed: bool = False) -> Term:
    return every(*(condition for _, condition in requirements(whole, assumed)))


def requirements(whole: Term, assumed: bool = False) -> Iterator[tuple[Term, Term]]:
    """Each part that may be undefined, with the condition for it not to be. The innermost come first."""
    args = whole.args
    if whole.op == "if":
        then, otherwise = holds(args[0], assumed), holds(~args[0], assumed)
        if (then, otherwise) != (args[0], ~args[0]):
            yield whole, then | otherwise
        for side, branch in ((args[0], args[1]), (~args[0], args[2])):
            yield from ((part, side.implies(needed)) for part, needed in requirements(branch, assumed))
        return
    if whole.op == "expectation" and not assumed:  # at every outcome, whatever is known of this one
        for part, needed in requirements(args[0]):
            yield part, whole.with_args(where(needed, 0, 1), *args[1:]).equals(0)
        args = args[1:]
    for arg in args[: -1 if whole.op in BINDERS else None]:
        yield from requirements(arg, assumed)
    if (needed := _own(whole, assumed)) != TRUE:
        yield whole, needed


def _own(whole: Term, assumed: bool) -> Term:
    args = whole.args
    match whole.op:
        case "log":
            return _pruned(args[0] > 0)
        case "**":
            base, exponent = args
            integer = TRUE if exponent.is_integer else FALSE if exponent.op == "number" else is_whole(exponent)
            not_a_pole = _pruned(~base.equals(0) | (exponent >= 0))
            return _pruned(
                (base > 0)
                if _pruned(exponent < 0) == TRUE and integer == FALSE
                else ((base >= 0) | integer) & not_a_pole
            )
        case "sum" | "product" | "series":
            index = placeholder(whole, from_here_on(args[0]))
            inside = defined(whole.at(index), assumed)
            if whole.op != "series":
                return for_all(index, args[0], (index > args[1]) | inside)
            converges = TRUE if assumed else Term("summable", args[1:], True)
            return for_all(index, args[0], inside) & converges
        case "derivative" | "integral":
            return TRUE if assumed else calculus.regular(whole, defined)
        case op if op in LIMITS:
            index = placeholder(whole, (1,))
            inside = defined(whole.at(index), assumed)
            return inside if inside == TRUE else bind("eventually", index, inside)
    return TRUE


def for_all(index: Term, first: Term, body: Term) -> Term:
    return TRUE if body == TRUE else bind("for_all", index, first, body)


def _pruned(formula: Term) -> Term:
    """Without the parts that signs decide."""
    if formula.op in ("and", "or"):
        return (every if formula.op == "and" else either)(*map(_pruned, formula.args))
    if formula.op == "not":
        return ~_pruned(formula.args[0])
    truth = plainly(formula) if formula.op in RELATIONS else None
    return formula if truth is None else TRUE if truth else FALSE
