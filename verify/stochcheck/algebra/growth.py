"""How a term behaves as its index grows, for every value of its parameters.

sympy's limits are for generic values: it gives 0 for 1/(1 + μn), which is wrong at μ = 0.
"""

import itertools
from typing import Any, NamedTuple

import sympy


class Order(NamedTuple):
    """A term's size is a constant times ratioⁿ n^power log^logs n, unless it `vanishes` altogether."""

    vanishes: Any
    ratio: Any
    power: Any
    logs: Any

    def below(self, power: int, logs: Any) -> Any:
        """The condition for it to be smaller than n^power, or the same with logarithms that meet `logs`."""
        slower = (self.power < power) | (sympy.Eq(self.power, power) & logs)
        return self.vanishes | (self.ratio < 1) | (sympy.Eq(self.ratio, 1) & slower)


def order_of(term: Any, index: Any) -> Order | None:
    """For a product of geometric factors, and of powers of polynomials and of their logarithms."""
    vanishes, ratio, power, logs = sympy.false, sympy.S.One, sympy.S.Zero, sympy.S.Zero
    for factor in sympy.Mul.make_args(sympy.powdenest(sympy.expand_power_base(sympy.factor(term)))):
        base, exponent = factor.as_base_exp()
        if not factor.has(index):
            vanishes |= sympy.Eq(factor, 0)
        elif not base.has(index) and exponent.is_polynomial(index) and sympy.degree(exponent, index) == 1:
            ratio *= abs(base) ** sympy.LC(exponent, index)
        elif exponent.has(index):
            return None
        elif isinstance(base, sympy.log) and _grows(base.args[0], index):
            logs += exponent
        elif _grows(base, index):
            power += exponent * sympy.degree(base, index)
        else:
            return None
    return Order(vanishes, ratio, power, logs)


def _grows(polynomial: Any, index: Any) -> bool:
    return bool(
        polynomial.is_polynomial(index)
        and sympy.degree(polynomial, index) > 0
        and sympy.LC(polynomial, index).is_positive
    )


def limit_of(term: Any, index: Any) -> Any:
    """As a real index grows. None unless it holds for all values of the parameters."""
    if not term.has(index):
        return term
    if term.is_Add or term.is_Mul:
        fixed, moving = term.as_independent(index)
        parts = [limit_of(part, index) for part in (term.args if moving == term else (fixed, moving))]
        if all(part is not None and not part.is_infinite for part in parts):
            return term.func(*parts)
    if not nothing_can_cancel(term, index):
        return None
    real = sympy.Dummy(positive=True)
    found = sympy.limit(term.subs(index, real), real, sympy.oo)
    undecided = found.has(sympy.Limit, sympy.AccumBounds, sympy.nan, sympy.zoo, sympy.sign)
    return None if undecided or (found.has(sympy.oo, -sympy.oo) and not found.is_number) else found


def nothing_can_cancel(term: Any, index: Any) -> bool:
    """Whether no value of the parameters can make a leading coefficient vanish."""
    if not term.free_symbols - {index}:
        return True
    if not term.has(index):
        return bool(term.is_positive or term.is_negative)
    if isinstance(term, sympy.log):
        return _grows(term.args[0], index)
    if term.is_Pow and term.exp.has(index) and not term.base.has(index):
        return nothing_can_cancel(sympy.log(term.base), index) and nothing_can_cancel(term.exp, index)
    if term.is_Add and not all(_apart(a, b, index) for a, b in itertools.combinations(term.args, 2)):
        return False
    simple = term.is_Add or term.is_Mul or term.is_Pow or isinstance(term, sympy.exp)
    return simple and all(nothing_can_cancel(part, index) for part in term.args)


def _apart(a: Any, b: Any, index: Any) -> bool:
    """Two terms of one sign, or of different orders, cannot cancel."""
    order = order_of(a / b, index)
    return bool((a * b).is_positive or (order and order.ratio == 1 and order.power.is_nonzero))
