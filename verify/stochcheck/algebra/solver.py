"""Relations as polynomial problems for z3.

Whatever is not a polynomial becomes a new variable, with only true facts attached. So an impossibility here is a proof,
but a solution may be spurious.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import sympy
import z3
from sympy.core.relational import Relational

from stochcheck.algebra.vectors import Inner

RLIMIT = 3_000_000  # z3's own count of work, which is the same on every machine
_LARGEST_ROOT, _MOST_VECTORS = 12, 5
_RELATIONS = {"<": "__lt__", "<=": "__le__", ">": "__gt__", ">=": "__ge__", "==": "__eq__", "!=": "__ne__"}


def canonical(expression: Any) -> Any:
    """Equal sums and powers get equal forms, so that they become one variable. All must be known to be defined."""
    if not expression.args:
        return expression
    if isinstance(expression, sympy.Sum) and len(expression.limits) == 1:
        ((index, first, last),) = expression.limits
        depth = len(expression.function.atoms(sympy.Sum))
        standard = sympy.Symbol(f"_k{depth}", **index.assumptions0)
        fixed, term = _merged(canonical(expression.function.xreplace({index: standard}))).as_independent(
            standard, as_Add=False
        )
        return fixed * sympy.Sum(term, (standard, first, last))
    if isinstance(expression, sympy.Tuple):
        return expression
    rebuilt = expression.func(*map(canonical, expression.args))
    if isinstance(rebuilt, sympy.harmonic):
        return sympy.expand_func(rebuilt)
    if rebuilt.is_Pow:
        factors = [factor.as_base_exp() for factor in sympy.Mul.make_args(rebuilt.base)]
        if all(base.is_positive for base, _ in factors):
            return sympy.Mul(*(base ** sympy.cancel(inner * rebuilt.exp) for base, inner in factors))
    return rebuilt


def _merged(product: Any) -> Any:
    powers: dict[Any, Any] = {}
    for factor in sympy.Mul.make_args(product):
        base, exponent = factor.as_base_exp() if factor.as_base_exp()[0].is_positive else (factor, 1)
        powers[base] = powers.get(base, 0) + exponent
    return sympy.Mul(*(base ** sympy.cancel(exponent) for base, exponent in powers.items()))


class Problem:
    def __init__(self) -> None:
        self._context = z3.Context()  # a fresh one, so that earlier problems cannot change the count of work
        self._solver = z3.Solver(ctx=self._context)
        self._solver.set(rlimit=RLIMIT)
        self.variables: dict[Any, Any] = {}
        self.reductions: set[str] = set()

    def solve(self, conditions: Iterable[Any]) -> Any:
        self._solver.add(*(self._condition(canonical(each)) for each in conditions))
        self._add_gram_facts()
        self._add_monotonicity()
        return self._solver.check()

    def solution(self) -> dict[Any, Any]:
        """Rational numbers near the solution, for the plain symbols."""
        values = {
            symbol: self._solver.model().eval(v, True)
            for symbol, v in self.variables.items()
            if getattr(symbol, "is_Symbol", False)
        }
        return {
            symbol: sympy.Rational((v.approx(20) if z3.is_algebraic_value(v) else v).as_fraction())
            for symbol, v in values.items()
        }

    def _condition(self, condition: Any) -> Any:
        if isinstance(condition, Relational) and not condition.has(sympy.oo, -sympy.oo, sympy.zoo, sympy.nan):
            return getattr(self._number(condition.lhs), _RELATIONS[condition.rel_op])(self._number(condition.rhs))
        if condition in (sympy.true, sympy.false):
            return z3.BoolVal(bool(condition), self._context)
        if isinstance(condition, sympy.And | sympy.Or | sympy.Not):
            return getattr(z3, type(condition).__name__)(*map(self._condition, condition.args))
        if isinstance(condition, sympy.Implies | sympy.Equivalent | sympy.Xor):
            return self._condition(condition.to_nnf(simplify=False))
        return z3.Bool(sympy.srepr(condition), self._context)

    def _number(self, expression: Any) -> Any:
        if expression.is_Rational:
            return z3.RealVal(str(expression), self._context)
        if expression.is_Add or expression.is_Mul:
            return (z3.Sum if expression.is_Add else z3.Product)(*map(self._number, expression.args))
        if expression.is_Pow or isinstance(expression, sympy.exp):
            return self._power(*expression.as_base_exp())
        if isinstance(expression, sympy.Abs):
            return z3.If((x := self._number(expression.args[0])) >= 0, x, -x)
        if isinstance(expression, sympy.Max | sympy.Min):
            a, b = self._number(expression.args[0]), self._number(expression.func(*expression.args[1:]))
            return z3.If(a >= b if isinstance(expression, sympy.Max) else a <= b, a, b)
        if isinstance(expression, sympy.Piecewise) and expression.args[-1].cond is sympy.true:
            (value, condition), *rest = expression.args
            return z3.If(self._condition(condition), self._number(value), self._number(sympy.Piecewise(*rest)))
        return self._variable(expression, expression)

    def _variable(self, key: Any, meaning: Any = None) -> Any:
        if key not in self.variables:
            self.variables[key] = variable = z3.Real(f"v{len(self.variables)}", self._context)
            signs = {"is_positive": variable > 0, "is_nonnegative": variable >= 0, "is_negative": variable < 0}
            signs |= {"is_nonpositive": variable <= 0, "is_nonzero": variable != 0}
            self._solver.add(*(fact for name, fact in signs.items() if getattr(meaning, name, None)))
            if getattr(meaning, "is_integer", None):
                self._solver.add(z3.Or(variable <= -1, variable == 0, variable >= 1))
            if isinstance(meaning, sympy.Sum) and len(meaning.limits) == 1:
                _, first, last = meaning.limits[0]
                positive = all(each.as_base_exp()[0].is_positive for each in sympy.Mul.make_args(meaning.function))
                if positive or meaning.function.is_nonnegative:
                    sign = variable > 0 if positive else variable >= 0
                    self._solver.add(z3.Implies(self._number(last) >= self._number(first), sign))
            if isinstance(meaning, sympy.harmonic) and len(meaning.args) == 1:
                self._solver.add(z3.Implies(self._number(meaning.args[0]) >= 1, variable >= 1))
            if isinstance(meaning, sympy.sin | sympy.cos | sympy.tanh):
                self._solver.add(variable >= -1, variable <= 1)
        return self.variables[key]

    def _power(self, base: Any, exponent: Any) -> Any:
        if exponent.is_Rational and base != sympy.E:
            return self._rational_power(("root", base), self._number(base), exponent)
        # b^(c + Σcᵢtᵢ) is a product of rational powers of b and of the b^tᵢ, unless b may be 0 or negative.
        number = self._variable(("power", base, sympy.S.One), base) if base == sympy.E else self._number(base)
        whole = self._variable(("whole", base, exponent))
        factors = []
        for term in sympy.Add.make_args(sympy.expand(exponent)):
            ratio, rest = term.as_coeff_Mul(rational=True)
            unit = number if rest == 1 else self._variable(("power", base, rest))
            self._solver.add(z3.Implies(number > 0, unit > 0))
            factors.append(self._rational_power(("root", base, rest), unit, ratio))
        product = z3.Product(*factors) if factors[1:] else factors[0]
        self._solver.add(z3.Implies(number == 0, whole >= 0))
        return product if base.is_positive else z3.If(number > 0, product, whole)

    def _rational_power(self, key: Any, number: Any, exponent: Any) -> Any:
        if exponent.q > _LARGEST_ROOT or abs(exponent.p) > 64:
            opaque = self._variable((*key, "opaque", exponent))
            self._solver.add(z3.Implies(number > 0, opaque > 0))
            return opaque
        if exponent.q > 1:
            self.reductions.add("radicals as variables")
            root = self._variable((*key, exponent.q))
            self._solver.add(z3.Implies(number >= 0, z3.And(root >= 0, _repeated(root, exponent.q) == number)))
            number = root
        return _repeated(number, exponent.p) if exponent.p > 0 else 1 / _repeated(number, -exponent.p)

    def _add_gram_facts(self) -> None:
        """Numbers are the inner products of some vectors exactly when their matrix has no negative principal minor."""
        products = [key for key in self.variables if isinstance(key, Inner)]
        vectors = sorted({vector for product in products for vector in product.args}, key=sympy.default_sort_key)
        for size in range(1, len(vectors) + 1 if len(vectors) <= _MOST_VECTORS else 3):
            self.reductions.add("inner products as Gram variables")
            for chosen in itertools.combinations(vectors, size):
                self._solver.add(self._determinant([[self._number(Inner(u, v)) for v in chosen] for u in chosen]) >= 0)

    def _determinant(self, rows: Sequence[Sequence[Any]]) -> Any:
        if len(rows) == 1:
            return rows[0][0]
        minors = ([[*row[:column], *row[column + 1 :]] for row in rows[1:]] for column in range(len(rows)))
        return z3.Sum(
            *((-1) ** column * rows[0][column] * self._determinant(minor) for column, minor in enumerate(minors))
        )

    def _add_monotonicity(self) -> None:
        """For positive a and b, aᵗ − bᵗ has the sign of (a − b)t. That covers b = 1 too."""
        powers = [key for key in self.variables if isinstance(key, tuple) and key[0] == "power" and key[2] != 1]
        for key in powers:
            _, base, exponent = key
            a, t = self._number(base) if base != sympy.E else 2, self._number(exponent)
            others = [
                (self._number(other[1]), self.variables[other])
                for other in powers
                if other[2] == exponent and sympy.E not in (base, other[1]) and str(other) < str(key)
            ]
            for b, of_b in [(z3.RealVal(1, self._context), 1), *others]:
                change, gap = (a - b) * t, self.variables[key] - of_b
                self._solver.add(
                    z3.Implies(z3.And(b > 0, a > 0), z3.And((change > 0) == (gap > 0), (change < 0) == (gap < 0)))
                )


def _repeated(number: Any, times: int) -> Any:
    return z3.Product(*[number] * times) if times > 1 else number
