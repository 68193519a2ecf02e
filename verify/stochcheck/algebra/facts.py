"""Classical inequalities. One may be used in a proof once its side conditions have themselves been proved."""

from dataclasses import dataclass
from typing import Any

import sympy

from stochcheck.algebra.sequences import ForAll
from stochcheck.errors import StochcheckError

Limits = tuple[Any, Any, Any]  # an index, and its first and last values
_X = sympy.Dummy("x", positive=True)


@dataclass(frozen=True)
class Fact:
    name: str
    conditions: tuple[Any, ...]
    conclusion: Any


def _each(relation: Any, limits: Limits) -> Any:
    return ForAll(relation, limits[0], limits[1])


def _nonempty(limits: Limits) -> Any:
    return sympy.Ge(limits[2], limits[1])


def holder(u: Any, v: Any, limits: Limits, r: Any) -> Fact:
    """(Σuv)ʳ ≤ (Σu^(r/(r−1)))^(r−1) Σvʳ, for u, v ≥ 0 and r > 1."""
    r = sympy.sympify(r)
    bound = sympy.Sum(u ** (r / (r - 1)), limits) ** (r - 1) * sympy.Sum(v**r, limits)
    conditions = r > 1, _each(sympy.Ge(u, 0), limits), _each(sympy.Ge(v, 0), limits), _nonempty(limits)
    return Fact("Hölder's inequality", conditions, sympy.Sum(u * v, limits) ** r <= bound)


def young(a: Any, b: Any, r: Any) -> Fact:
    """ab ≤ aʳ/r + b^s/s with 1/r + 1/s = 1, for a, b ≥ 0 and r > 1."""
    a, b, r = sympy.sympify((a, b, r))
    return Fact("Young's inequality", (a >= 0, b >= 0, r > 1), a * b <= a**r / r + b ** (r / (r - 1)) * (r - 1) / r)


def _on_positives(f: Any) -> tuple[Any, Any]:
    """A positive variable, and `f` of it. `f` must be smooth there, which rules out kinks and jumps."""
    x, value = _X, sympy.sympify(f(_X))
    if any(
        each.has(x) and not isinstance(each, sympy.exp | sympy.log | sympy.sin | sympy.cos)
        for each in value.atoms(sympy.Function, sympy.Max, sympy.Min)
    ):
        raise StochcheckError(f"{value} may not be smooth. Build it from powers, exp, log, sin and cos")
    return x, value


def _smooth(x: Any, value: Any) -> list[Any]:
    """A root or a logarithm of something that touches 0 can have a kink or a pole."""
    bases = [power.base for power in value.atoms(sympy.Pow) if not (power.exp.is_integer and power.exp.is_nonnegative)]
    return [each > 0 for each in (*bases, *(log.args[0] for log in value.atoms(sympy.log))) if each.has(x)]


def jensen(f: Any, weights: Any, points: Any) -> Fact:
    """f(Σwᵢxᵢ) ≤ Σwᵢf(xᵢ), for a function `f` that is convex on the positive numbers."""
    x, value = _on_positives(f)
    weights, points = sympy.sympify((tuple(weights), tuple(points)))
    pairs = list(zip(weights, points, strict=True))
    conditions = (
        *_smooth(x, value),
        value.diff(x, 2) >= 0,
        sympy.Eq(sum(weights), 1),
        *(w >= 0 for w in weights),
        *(p > 0 for p in points),
    )
    return Fact("Jensen's inequality", conditions, f(sum(w * p for w, p in pairs)) <= sum(w * f(p) for w, p in pairs))


def tangent(f: Any, at: Any, to: Any) -> Fact:
    """f(to) ≥ f(at) + f′(at)(to − at), for a function `f` that is convex on the positive numbers."""
    x, value = _on_positives(f)
    at, to = sympy.sympify((at, to))
    conditions = *_smooth(x, value), value.diff(x, 2) >= 0, at > 0, to > 0
    return Fact(
        "a convex function lies above its tangents", conditions, f(to) >= f(at) + value.diff(x).subs(x, at) * (to - at)
    )


def integral_comparison(f: Any, antiderivative: Any, limits: Limits) -> Fact:
    """Σf(k) ≤ f(first) + F(last) − F(first), for `f` decreasing on the positive numbers, and F′ = f."""
    (x, value), (index, first, last) = _on_positives(f), sympy.sympify(limits)
    integral = _on_positives(antiderivative)[1]
    conditions = (
        *_smooth(x, value),
        *_smooth(x, integral),
        value.diff(x) <= 0,
        sympy.Eq(integral.diff(x), value),
        first > 0,
        _nonempty(limits),
    )
    bound = f(first) + antiderivative(last) - antiderivative(first)
    return Fact("comparison with an integral", conditions, sympy.Sum(f(index), limits) <= bound)


def exponential(x: Any) -> Fact:
    """eˣ ≥ 1 + x."""
    return Fact("eˣ ≥ 1 + x", (), sympy.exp(x) >= 1 + x)
