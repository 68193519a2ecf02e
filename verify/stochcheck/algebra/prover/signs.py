"""The signs that a term can have, by its form alone. Operations are total here, so a root of a negative is 0."""

from functools import lru_cache, reduce

from stochcheck.algebra.language.terms import ANY, NONNEGATIVE, NONZERO, POSITIVE, Signs, Term, placeholder


@lru_cache(2**16)
def signs(whole: Term) -> Signs:
    args = whole.args
    match whole.op:
        case "number":
            return ((whole.data > 0) - (whole.data < 0),)
        case "about":
            return POSITIVE if whole.data[0] > 0 else (-1,) if whole.data[1] < 0 else ANY
        case "symbol" | "entry":
            return tuple(whole.data.signs)
        case "pi" | "exp":
            return POSITIVE
        case "alternate":
            return NONZERO
        case "+":
            return reduce(_of_a_sum, map(signs, args))
        case "*":
            return reduce(lambda a, b: _ordered({x * y for x in a for y in b}), map(signs, args))
        case "**":
            return _of_a_power(*args)
        case "if":
            return NONNEGATIVE if whole == abs(args[2]) else _ordered({*signs(args[1]), *signs(args[2])})
        case "floor":
            return _or_zero(signs(args[0])) if 1 in signs(args[0]) else signs(args[0])
        case "inner" if args[0] == args[1]:
            return NONNEGATIVE
        case "sum":
            return _or_zero(signs(whole.at(placeholder(whole, from_here_on(args[0])))))
    return ANY


def from_here_on(first: Term) -> Signs:
    """Those of an index that is at least `first`."""
    return tuple(sign for sign in ANY if sign >= signs(first)[0])


def _ordered(found: set[int]) -> Signs:
    return tuple(sorted(found))


def _or_zero(found: Signs) -> Signs:
    return _ordered({0, *found})


def _of_a_sum(a: Signs, b: Signs) -> Signs:
    return ANY if any(x * y < 0 for x in a for y in b) else _ordered({x or y for x in a for y in b})


def _of_a_power(base: Term, exponent: Term) -> Signs:
    if signs(base) == POSITIVE:
        return POSITIVE
    if exponent.op != "number":
        return ANY if -1 in signs(base) else NONNEGATIVE
    if exponent.data.denominator > 1:
        return NONNEGATIVE
    return _ordered({sign ** abs(int(exponent.data)) for sign in signs(base)})


def plainly(relation: Term) -> bool | None:
    """The truth of a comparison with 0, if signs decide it."""
    left, right = map(signs, relation.args)
    holds = {"<": (-1,), "<=": (-1, 0), "=": (0,)}[relation.op]
    outcomes = {sign in holds for sign in _of_a_sum(left, tuple(-sign for sign in right))}
    return outcomes.pop() if len(outcomes) == 1 else None
