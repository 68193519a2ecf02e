"""Derivatives and integrals, of functions that are shown to be smooth."""

from collections.abc import Callable

import sympy

from stochcheck.algebra.language import reading
from stochcheck.algebra.language.terms import (
    FALSE,
    ONE,
    RELATIONS,
    TRUE,
    ZERO,
    Outside,
    Term,
    apply,
    bind,
    every,
    placeholder,
    where,
)
from stochcheck.algebra.language.writing import written
from stochcheck.algebra.prover.known import Known

Defined = Callable[[Term], Term]


def regular(whole: Term, defined: Defined = lambda _: TRUE) -> Term:
    """A condition under which a derivative or an integral exists."""
    x = placeholder(whole)
    there = defined(whole.at(x)) & _smooth(whole.at(x), x)
    if whole.op == "derivative":
        return there.replaced({x: whole.args[0]})
    return _between(x, whole.args[0], whole.args[1], there)


def _between(x: Term, a: Term, b: Term, condition: Term) -> Term:
    return TRUE if condition == TRUE else bind("for_all", x, where(a <= b, a, b), ((x > a) & (x > b)) | condition)


def _smooth(whole: Term, x: Term) -> Term:
    """That it has all derivatives in x, near x."""
    if not whole.has(x):
        return TRUE
    args = whole.args
    match whole.op:
        case "if":
            sides = [part.args for part in args[0].parts() if part.op in RELATIONS and part.has(x)]
            steady = every(_smooth(args[0], x), *(~left.equals(right) for left, right in sides))
            return steady & args[0].implies(_smooth(args[1], x)) & (args[0] | _smooth(args[2], x))
        case "sum" | "integral" | "derivative":
            inner = placeholder(whole)
            inside = _smooth(whole.at(inner), x)
            if whole.op == "sum":
                each = TRUE if inside == TRUE else bind("for_all", inner, args[0], (inner > args[1]) | inside)
                return every(_smooth(args[0], x), _smooth(args[1], x), each)
            inside &= _smooth(whole.at(inner), inner)
            there = _between(inner, *args[:2], inside) if whole.op == "integral" else inside.replaced({inner: args[0]})  # type: ignore[call-arg]
            return every(*(_smooth(end, x) for end in args[:-1]), there)
        case "**" if args[1].op == "number" and args[1].is_integer:
            own = TRUE if args[1].data >= 0 else ~args[0].equals(0)
        case "**" | "log":
            own = args[0] > 0
        case "floor":
            own = whole < args[0]
        case "symbol" | "+" | "*" | "exp" | "sin" | "cos" | "inner" | "<" | "<=" | "=" | "and" | "or" | "not":
            own = TRUE
        case _:
            return FALSE
    return every(*(_smooth(arg, x) for arg in args), own)


def derivative(whole: Term, x: Term) -> Term:
    """Where it is smooth."""
    if not whole.has(x) or whole.op == "floor":
        return ZERO
    args = whole.args
    match whole.op:
        case "symbol":
            return ONE
        case "+":
            return whole.with_args(*(derivative(arg, x) for arg in args))
        case "*" | "inner":
            changed = (whole.with_args(*args[:k], derivative(arg, x), *args[k + 1 :]) for k, arg in enumerate(args))
            return Term("+", tuple(changed))
        case "**":
            base, exponent = args
            by_base = exponent * base ** (exponent - 1) * derivative(base, x)
            return by_base + whole * apply("log", base) * derivative(exponent, x) if exponent.has(x) else by_base
        case "if":
            return where(args[0], derivative(args[1], x), derivative(args[2], x))
        case "derivative":
            inner = placeholder(whole)
            return derivative(derivative(whole.at(inner), inner).replaced({inner: args[0]}), x)
        case "sum" | "integral":
            inner = placeholder(whole)
            inside = bind(whole.op, inner, *args[:2], derivative(whole.at(inner), x))
            at_first, at_last = (whole.at(end) * derivative(end, x) for end in args[:2])
            return inside + at_last - at_first
    outer = {"exp": whole, "log": args[0] ** -1, "sin": apply("cos", *args), "cos": -apply("sin", *args)}
    return outer[whole.op] * derivative(args[0], x)


def worked_out(known: Known, whole: Term) -> Term | None:
    """A derivative or an integral without its binder, if it can be had."""
    if not known.proves(regular(whole)):
        return None
    known.note("calculus")
    if whole.op == "derivative":
        x = placeholder(whole)
        return derivative(whole.at(x), x).replaced({x: whole.args[0]})
    x, inside = known.opened(integer=False)
    first, last, body = whole.args[0], whole.args[1], whole.at(x)
    inside = inside.assuming(((first <= x) & (x <= last)) | ((last <= x) & (x <= first)))
    primitive = guessed(lambda f, t: sympy.integrate(f, t, conds="none"), inside.simplified(body), x)
    if primitive is None or not inside.proves(_smooth(primitive, x) & derivative(primitive, x).equals(body)):
        return None
    return primitive.replaced({x: last}) - primitive.replaced({x: first})


def guessed(method: Callable[..., object], body: Term, variable: Term) -> Term | None:
    """What sympy makes of a function of a variable. It must then be checked."""
    if any(part.op in ("entry", "if", "floor", "about", "inner") or part.data is True for part in body.parts()):
        return None
    symbols = {sympy.Symbol(each.name): Term("symbol", (), each) for each in body.unknowns | variable.unknowns}
    try:
        found = method(written(body), written(variable))
        guess = None if found is None else reading.value(found)
    except (Outside, sympy.PolynomialError, NotImplementedError):
        return None
    return guess and guess.replaced({reading.value(plain): own for plain, own in symbols.items()})
