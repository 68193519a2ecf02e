"""Classical inequalities. One may be used in a proof once its side conditions have themselves been proved."""

from dataclasses import dataclass
from typing import Any

import sympy

from stochcheck.algebra.language import decimals
from stochcheck.algebra.language.sequences import ForAll
from stochcheck.errors import StochcheckError

Limits = tuple[Any, Any, Any]  # an index, and its first and last values
_X = sympy.Dummy("any positive x", positive=True)


@dataclass(frozen=True)
class Fact:
    name: str
    conditions: tuple[Any, ...]
    conclusion: Any


def _exact(*values: Any) -> Any:
    """So that 1/r + 1/s is 1 for r = 1.5 too."""
    whole = sympy.Tuple(*values)
    plain = {each: decimals.plain_fraction(float(each)) for each in whole.atoms(sympy.Float)}
    return whole.xreplace({each: sympy.Rational(value) for each, value in plain.items() if value is not None})


def _at_most(a: Any, b: Any) -> Any:
    return sympy.Le(a, b, evaluate=False)


def _under(a: Any, b: Any) -> Any:
    return sympy.Lt(a, b, evaluate=False)


def _require_free_of(index: Any, *formulas: Any) -> None:
    if any(index in each.free_symbols for each in formulas):
        raise StochcheckError(f"only the terms of the sum may use its index {index}. Use the function's own argument")


def _not_negative(term: Any, limits: Limits) -> Any:
    index, first, last = limits
    return ForAll(sympy.Or(_under(last, index), _at_most(0, term), evaluate=False), index, first)


def holder(u: Any, v: Any, limits: Limits, r: Any) -> Fact:
    """(Σuv)ʳ ≤ (Σu^(r/(r−1)))^(r−1) Σvʳ, for u, v ≥ 0 and r > 1."""
    u, v, r = _exact(u, v, r)
    _require_free_of(limits[0], r)
    bound = sympy.Sum(u ** (r / (r - 1)), limits) ** (r - 1) * sympy.Sum(v**r, limits)
    conditions = _under(1, r), _not_negative(u, limits), _not_negative(v, limits)
    return Fact("Hölder's inequality", conditions, _at_most(sympy.Sum(u * v, limits) ** r, bound))


def young(a: Any, b: Any, r: Any) -> Fact:
    """ab ≤ aʳ/r + b^s/s with 1/r + 1/s = 1, for a, b ≥ 0 and r > 1."""
    a, b, r = _exact(a, b, r)
    bound = a**r / r + b ** (r / (r - 1)) * (r - 1) / r
    return Fact("Young's inequality", (_at_most(0, a), _at_most(0, b), _under(1, r)), _at_most(a * b, bound))


def _on_positives(f: Any) -> tuple[Any, Any]:
    """A positive variable, and `f` of it. `f` must be smooth there, which rules out kinks and jumps."""
    x, value = _X, _exact(f(_X))[0]
    if any(
        each.has(x) and not isinstance(each, sympy.exp | sympy.log | sympy.sin | sympy.cos)
        for each in value.atoms(sympy.Function, sympy.Max, sympy.Min)
    ):
        raise StochcheckError(f"{value} may not be smooth. Build it from powers, exp, log, sin and cos")
    return x, value


def _smooth(x: Any, value: Any) -> list[Any]:
    """A root or a logarithm of something that touches 0 can have a kink or a pole."""
    bases = [power.base for power in value.atoms(sympy.Pow) if not (power.exp.is_integer and power.exp.is_nonnegative)]
    return [_under(0, each) for each in (*bases, *(log.args[0] for log in value.atoms(sympy.log))) if each.has(x)]


def jensen(f: Any, weights: Any, points: Any) -> Fact:
    """f(Σwᵢxᵢ) ≤ Σwᵢf(xᵢ), for a function `f` that is convex on the positive numbers."""
    x, value = _on_positives(f)
    pairs = list(zip(_exact(*weights), _exact(*points), strict=True))
    conditions = (
        *_smooth(x, value),
        _at_most(0, value.diff(x, 2)),
        sympy.Eq(sum(w for w, _ in pairs), 1, evaluate=False),
        *(each for w, p in pairs for each in (_at_most(0, w), _under(0, p))),
    )
    sides = value.subs(x, sum(w * p for w, p in pairs)), sum(w * value.subs(x, p) for w, p in pairs)
    return Fact("Jensen's inequality", conditions, _at_most(*sides))


def tangent(f: Any, at: Any, to: Any) -> Fact:
    """f(to) ≥ f(at) + f′(at)(to − at), for a function `f` that is convex on the positive numbers."""
    x, value = _on_positives(f)
    at, to = _exact(at, to)
    conditions = *_smooth(x, value), _at_most(0, value.diff(x, 2)), _under(0, at), _under(0, to)
    line = (value + value.diff(x) * (to - at)).subs(x, at)
    return Fact("a convex function lies above its tangents", conditions, _at_most(line, value.subs(x, to)))


def integral_comparison(f: Any, antiderivative: Any, limits: Limits) -> Fact:
    """Σf(k) ≤ f(first) + F(last) − F(first), for `f` decreasing on the positive numbers, and F′ = f."""
    (x, value), (index, first, last) = _on_positives(f), sympy.sympify(limits)
    integral = _on_positives(antiderivative)[1]
    _require_free_of(index, value, integral)
    conditions = (
        *_smooth(x, value),
        *_smooth(x, integral),
        _at_most(value.diff(x), 0),
        sympy.Eq(integral.diff(x), value, evaluate=False),
        _under(0, first),
        _at_most(first, last),
    )
    bound = (value - integral).subs(x, first) + integral.subs(x, last)
    return Fact("comparison with an integral", conditions, _at_most(sympy.Sum(value.subs(x, index), limits), bound))


def exponential(x: Any) -> Fact:
    """eˣ ≥ 1 + x."""
    (x,) = _exact(x)
    return Fact("eˣ ≥ 1 + x", (), _at_most(1 + x, sympy.exp(x)))
