"""From sympy to terms. Only the shape of an expression is read: sympy decides nothing here."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from types import MappingProxyType
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from stochcheck.algebra.language import decimals
from stochcheck.algebra.language.sequences import ForAll, SequenceStatement, StaysBounded, TendsTo
from stochcheck.algebra.language.terms import (
    ANY,
    ZERO,
    Outside,
    Term,
    Unknown,
    apply,
    bind,
    either,
    every,
    symbol,
    term,
    where,
)
from stochcheck.algebra.language.vectors import Element, Expectation, Inner, Vector
from stochcheck.errors import StochcheckError

Scope = Mapping[Any, Term]  # the bound symbols
_NOTHING_BOUND: Scope = MappingProxyType({})


def _exp(x: Term) -> Term:
    return apply("exp", x)


def _floor(x: Term) -> Term:
    return apply("floor", x)


# Each is defined by the few operations that the language has.
_FUNCTIONS: dict[Any, Callable[..., Term]] = {
    sympy.Pow: lambda base, exponent: base**exponent,
    sympy.exp: _exp,
    sympy.log: lambda x, *base: apply("log", x) / apply("log", *base) if base else apply("log", x),
    sympy.sin: lambda x: apply("sin", x),
    sympy.cos: lambda x: apply("cos", x),
    sympy.tan: lambda x: apply("sin", x) / apply("cos", x),
    sympy.sinh: lambda x: (_exp(x) - _exp(-x)) / 2,
    sympy.cosh: lambda x: (_exp(x) + _exp(-x)) / 2,
    sympy.tanh: lambda x: 1 - term(2) / (_exp(2 * x) + 1),
    sympy.Abs: abs,
    sympy.sign: lambda x: where(x < 0, -1, where(x > 0, 1, 0)),
    sympy.Min: lambda *xs: reduce(lambda a, b: where(a <= b, a, b), xs),
    sympy.Max: lambda *xs: reduce(lambda a, b: where(a <= b, b, a), xs),
    sympy.floor: _floor,
    sympy.ceiling: lambda x: -_floor(-x),
    sympy.Mod: lambda a, b: a - b * _floor(a / b),
}
_CONNECTIVES: dict[Any, Callable[..., Term]] = {
    sympy.And: every,
    sympy.Or: either,
    sympy.Not: lambda a: ~a,
    sympy.Implies: Term.implies,
    sympy.Equivalent: lambda first, *rest: every(*(first.implies(each) & each.implies(first) for each in rest)),
    sympy.Xor: lambda *all_of: reduce(lambda a, b: (a | b) & ~(a & b), all_of),
    sympy.ITE: lambda condition, a, b: (condition & a) | (~condition & b),
}
_FLOAT_RANGE = 1e300
_DECIDED = (
    "sympy turned a relation into {} before it could be checked, and sympy's conventions are not ours. "
    "Write it unevaluated, as in sympy.Le(a, b, evaluate=False) or sc.chain(a, '<=', b)"
)


def declared(thing: Any, name: str, **kind: bool) -> Unknown:
    """Signs and whole values are all that can be declared."""
    known = {-1: thing.is_negative, 0: thing.is_zero, 1: thing.is_positive}
    signs = tuple(sign for sign in ANY if known[sign] is not False)
    unread = thing.is_real is False or thing.is_integer is False or (thing.is_rational and not thing.is_integer)
    if signs != (0,) and (unread or thing.is_even or thing.is_odd or thing.is_prime or thing.is_composite):
        raise Outside(f"{name} is declared to be more than a real number or an integer with a sign. Say so in given=")
    return Unknown(name, signs, bool(thing.is_integer), **kind)


def formula(statement: Any, scope: Scope = _NOTHING_BOUND) -> Term:
    """Raises `Outside`; or `StochcheckError`, for what has no meaning at all."""
    if isinstance(statement, BooleanAtom):
        raise Outside(_DECIDED.format(statement))
    if type(statement) in _CONNECTIVES:
        return _CONNECTIVES[type(statement)](*(formula(arg, scope) for arg in statement.args))
    if isinstance(statement, SequenceStatement):
        return _about_a_sequence(statement, scope)
    if not isinstance(statement, Relational):
        hint = " Python's == compares forms: write sympy.Eq(a, b)." if isinstance(statement, bool) else ""
        raise StochcheckError(f"a lemma needs sympy relations, such as a <= b, not {statement!r:.60}.{hint}")
    if statement.rel_op == "==" and any(isinstance(side, sympy.Limit) for side in statement.args):
        limit, target = sorted(statement.args, key=lambda side: not isinstance(side, sympy.Limit))
        return _limit(limit, target, scope)
    left, right = (value(side, scope) for side in statement.args)
    if statement.rel_op in ("==", "!="):
        _alike(statement, left, right)
        return left.equals(right) if statement.rel_op == "==" else ~left.equals(right)
    if left.is_vector or right.is_vector:
        raise StochcheckError(f"{statement} compares vectors. Compare their inner products, with sc.dot and sc.norm")
    return {"<": left < right, "<=": left <= right, ">": left > right, ">=": left >= right}[statement.rel_op]


def value(expression: Any, scope: Scope = _NOTHING_BOUND) -> Term:
    """A number or a vector."""
    if expression in scope:
        return scope[expression]
    if not expression.args:
        return _leaf(expression)
    if type(expression) in _FUNCTIONS:
        return _FUNCTIONS[type(expression)](*(_number(arg, scope) for arg in expression.args))
    match expression:
        case sympy.Add() | sympy.Mul() | Inner():
            return _combined(expression, [value(arg, scope) for arg in expression.args])
        case Element(args=(vector, index)):
            return Term("entry", (_number(index, scope),), Unknown(vector.name, vector=True, sequence=True))
        case AppliedUndef(args=(index,)):
            return Term("entry", (_number(index, scope),), declared(expression, expression.name, sequence=True))
        case AppliedUndef() | sympy.Indexed():
            raise StochcheckError("write a sequence as sympy.Function('a', real=True)(k), and vectors with sc.vectors")
        case sympy.Piecewise():
            return _piecewise(expression.args, scope)
        case Expectation():
            return _expectation(*(value(arg, scope) for arg in expression.args))
        case sympy.Sum() | sympy.Product() | sympy.Integral():
            return _over_ranges(type(expression).__name__.lower(), expression.function, expression.limits, scope)
        case sympy.harmonic(args=(last,)):
            return _over_ranges("sum", 1 / (k := sympy.Dummy()), [(k, sympy.S.One, last)], scope)
        case sympy.factorial(args=(last,)) if last.is_nonnegative:
            return _over_ranges("product", k := sympy.Dummy(), [(k, sympy.S.One, last)], scope)
        case sympy.Derivative():
            return _derivative(expression.expr, expression.variables, scope)
    raise Outside(f"{type(expression).__name__}, in {expression}, is outside the language of lemmas")


def _leaf(expression: Any) -> Term:
    if isinstance(expression, sympy.Symbol):
        vector = isinstance(expression, Vector)
        return Term("symbol", (), declared(expression, expression.name, vector=vector))
    if expression.is_Rational:
        return term(Fraction(expression.p, expression.q))
    if expression.is_Float:
        if expression and not 1 / _FLOAT_RANGE < abs(expression) < _FLOAT_RANGE:
            raise Outside(f"{expression} has too few digits to be relied on. Write its parts with sympy.Rational")
        plain = decimals.plain_fraction(float(expression))
        return Term("about", (), decimals.enclosure(float(expression))) if plain is None else term(plain)
    if expression in (sympy.E, sympy.pi):
        return Term("pi") if expression == sympy.pi else _exp(term(1))
    raise Outside(f"{expression} is not a real number")


def _number(expression: Any, scope: Scope) -> Term:
    if (found := value(expression, scope)).is_vector:
        raise StochcheckError(f"{expression} is a vector, which can only be added and scaled. Use sc.dot and sc.norm")
    return found


def _alike(whole: Any, *parts: Term) -> None:
    if len({part.is_vector for part in parts if part != ZERO}) > 1:
        raise StochcheckError(f"{whole} mixes vectors with numbers. Use sc.dot and sc.norm")


def _combined(whole: Any, parts: list[Term]) -> Term:
    if whole.is_Add:
        _alike(whole, *parts)
        return Term("+", tuple(parts))
    if whole.is_Mul:
        if sum(each.is_vector for each in parts) > 1:
            raise StochcheckError(f"{whole} is not a vector. Multiply vectors with sc.dot")
        return Term("*", tuple(parts))
    if not all(each.is_vector or each == ZERO for each in parts):
        raise StochcheckError(f"in {whole}, sc.dot and sc.norm need vectors, from sc.vectors")
    return Term("inner", tuple(parts))


def _piecewise(pieces: Any, scope: Scope) -> Term:
    if not pieces:
        return ZERO**-1  # undefined
    (piece, condition), *rest = pieces
    if condition is sympy.true:
        return value(piece, scope)
    then, otherwise = value(piece, scope), _piecewise(rest, scope)
    _alike(piece, then, *([otherwise] if rest else []))
    return where(formula(condition, scope), then, otherwise)


def _expectation(body: Term, *noises: Term) -> Term:
    for noise in noises:
        if not {-1, 1} <= set(noise.data.signs):
            raise Outside(f"{noise.data.name} is declared to have one sign, so it cannot be noise of mean 0")
        if any(each.name == noise.data.name and each != noise.data for each in body.unknowns):
            name = noise.data.name
            raise StochcheckError(
                f"{name} and its entries are different things. Average over one entry, such as {name}[k]"
            )
        if noise.data.name.startswith("#"):
            raise Outside("an index cannot be noise")
    return Term("expectation", (body, *noises))


def _variable(index: Any, scope: Scope, integer: bool = True) -> tuple[Term, Scope]:
    variable = symbol(f"#{sum(1 + int(each.data.name[1:]) for each in scope.values())}", integer=integer)
    return variable, {**scope, index: variable}


def _whole(expression: Any, scope: Scope) -> Term:
    if not (found := _number(expression, scope)).is_integer:
        raise Outside(f"a range must end at integers. Declare the symbols in {expression} with integer=True")
    return found


def _over_ranges(op: str, body: Any, ranges: Any, scope: Scope) -> Term:
    """The last range is the outermost."""
    if not ranges:
        return value(body, scope) if op == "sum" else _number(body, scope)
    index, *ends = ranges[-1]
    if len(ends) != 2:
        raise Outside("an integral needs both of its ends")
    variable, inside = _variable(index, scope, op != "integral")
    inner = _over_ranges(op, body, ranges[:-1], inside)
    if op == "sum" and ends[1] == sympy.oo and not inner.is_vector:
        return bind("series", variable, _whole(ends[0], scope), inner)
    return bind(op, variable, *((_number if op == "integral" else _whole)(end, scope) for end in ends), inner)


def _derivative(body: Any, variables: Any, scope: Scope) -> Term:
    if not variables:
        return _number(body, scope)
    if not isinstance(point := variables[-1], sympy.Symbol):
        raise Outside(f"a derivative is taken in a symbol, not in {point}")
    variable, inside = _variable(point, scope, integer=False)
    return bind("derivative", variable, _number(point, scope), _derivative(body, variables[:-1], inside))


def _about_a_sequence(statement: Any, scope: Scope) -> Term:
    body, index, *others = statement.args
    variable, inside = _variable(index, scope)
    if isinstance(statement, ForAll):
        return bind("for_all", variable, _whole(others[0], scope), formula(body, inside))
    if isinstance(statement, TendsTo):
        return _tending(value(body, inside), variable, others[0], scope)
    size = _size(value(body, inside))
    return bind("bounded" if isinstance(statement, StaysBounded) else "summable", variable, size)


def _size(body: Term) -> Term:
    return apply("inner", body, body) ** Fraction(1, 2) if body.is_vector else body


def _tending(body: Term, variable: Term, limit: Any, scope: Scope) -> Term:
    if limit in (sympy.oo, -sympy.oo):  # then this falls to 0, and otherwise it does not
        return bind("tends_to", variable, 0, _exp(-_size(body) if limit > 0 else _size(body)))
    target = value(limit, scope)
    _alike("the limit", body, target)
    if body.is_vector:
        return bind("tends_to", variable, 0, _size(body - target))
    return bind("tends_to", variable, target, body)


def _limit(limit: Any, target: Any, scope: Scope) -> Term:
    body, index, point, direction = limit.args
    variable, inside = _variable(index, scope, bool(index.is_integer and point.is_infinite))
    if point.is_infinite:
        approaches = [variable if point > 0 else -variable]
    else:
        approaches = [_number(point, scope) + term(int(f"{side}1")) / variable for side in str(direction)]
    moved = (_number(body, inside).replaced({variable: each}) for each in approaches)
    return every(*(_tending(each, variable, target, scope) for each in moved))
