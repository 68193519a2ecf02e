"""Functions of one variable, typed once. Their derivatives, critical points and constants are derived."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
import sympy

t = sympy.Symbol("t", real=True)
_square = sympy.Symbol("q", nonnegative=True)


def numeric(symbols: Any, expression: Any) -> Callable[..., Any]:
    """A function that works on plain arrays and inside a step."""
    return sympy.lambdify(symbols, expression, [np], cse=True)


class Profile:
    """A smooth function of the symbol `t`. A constant that sympy cannot derive is None."""

    def __init__(self, formula: Any) -> None:
        self.formula = sympy.sympify(formula, strict=True)
        self.formula = self.formula.xreplace(dict.fromkeys(self.formula.free_symbols, t))

    @cache  # noqa: B019 (profiles are few, and live as long as the program)
    def derivative(self, order: int) -> Any:
        return sympy.factor(self.derivative(order - 1).diff(t)) if order else self.formula

    @cache  # noqa: B019
    def function(self, order: int = 0) -> Callable[[Any], Any]:
        return numeric(t, self.derivative(order))

    @cached_property
    def is_even(self) -> bool:
        return bool(self.formula == self.formula.subs(t, -t))

    @cached_property
    def of_square(self) -> tuple[Callable[[Any], Any], ...]:
        """The value and two derivatives as functions of q = t².

        That form is smooth at the centre of a radial function.
        """
        value = self.formula.subs(t, sympy.sqrt(_square))
        first = sympy.factor(value.diff(_square))
        return tuple(numeric(_square, each) for each in (value, first, first.diff(_square)))

    @cache  # noqa: B019
    def zeros(self, order: int) -> tuple[float, ...] | None:
        """All real zeros of a derivative."""
        zeros: set[float] = set()
        for factor in sympy.Mul.make_args(sympy.numer(self.derivative(order))):
            if factor.has(t) and not factor.is_positive:
                if not factor.is_polynomial(t):
                    return None
                zeros |= {float(root) for root in sympy.real_roots(sympy.nsimplify(factor, rational=True), t)}
        return tuple(sorted(zeros))

    @cache  # noqa: B019
    def ends(self, order: int) -> tuple[float, ...] | None:
        """A derivative's limits at −∞ and +∞."""
        positive = sympy.Dummy(positive=True)
        limits = [sympy.limit(self.derivative(order).subs(t, sign * positive), positive, sympy.oo) for sign in (-1, 1)]
        return (
            tuple(map(float, limits))
            if all(each.is_number and each.is_extended_real and not each.has(sympy.AccumBounds) for each in limits)
            else None
        )

    def extremes(self, order: int, low: float = -np.inf, high: float = np.inf) -> tuple[float, float] | None:
        """The infimum and supremum of a derivative between two points, or on the whole line."""
        turns, ends = (
            self.zeros(order + 1),
            self.ends(order) if np.isinf(low) else [self.function(order)(x) for x in (low, high)],
        )
        if turns is None or ends is None:
            return None
        values = [*ends, *(self.function(order)(x) for x in turns if low < x < high)]
        return float(min(values)), float(max(values))


_u = sympy.sqrt(1 + t**2)
BOWL = Profile(_u)  # one regular minimum
DOUBLE_WELL = Profile(_u + 2 / _u)  # a maximum at 0, minima at ±1
TRIPLE_WELL = Profile(_u + 7 / _u - 10 / (3 * _u**3))  # minima at 0 and ±2, maxima at ±1
FLAT = Profile(_u + 1 / _u)  # a minimum like t⁴
