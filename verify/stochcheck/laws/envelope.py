"""The right-hand side of a claim: a formula in n."""

from functools import cached_property
from typing import Any

import numpy as np
import sympy

from stochcheck.errors import StochcheckError

n = sympy.Symbol("n", positive=True, integer=True)


class Envelope:
    """A number, or a sympy expression in one symbol."""

    def __init__(self, formula: Any, name: str = "n") -> None:
        try:
            self.expression = sympy.sympify(formula, strict=True)
        except sympy.SympifyError:
            raise StochcheckError(
                f"expected a number or a sympy formula in {'sc.n' if name == 'n' else name}, not {formula!r:.60}"
            ) from None
        if others := sorted(str(symbol) for symbol in self.expression.free_symbols if str(symbol) != name):
            raise StochcheckError(f"the formula {self.expression} may depend on {name} alone. Give {others[0]} a value")
        self.symbol = sympy.Symbol(name, positive=True)
        self.expression = self.expression.xreplace(dict.fromkeys(self.expression.free_symbols, self.symbol))

    def __str__(self) -> str:
        floats = self.expression.atoms(sympy.Float)
        rounded = {each: sympy.Integer(each) if float(each).is_integer() else sympy.Float(each, 4) for each in floats}
        return sympy.sstr(self.expression.xreplace(rounded), full_prec=False).replace("**", "^")

    def __call__(self, at: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self._plain(1.0 * at), np.shape(at))

    def log(self, at: np.ndarray) -> np.ndarray:
        """Computed as a logarithm throughout, since 0.9ⁿ soon underflows."""
        return np.broadcast_to(self._log(1.0 * at), np.shape(at))

    @cached_property
    def _plain(self) -> Any:
        return _numeric(self.symbol, self.expression)

    @cached_property
    def _log(self) -> Any:
        return _numeric(self.symbol, _logarithm(self.expression))

    @cached_property
    def is_geometric(self) -> bool:
        """Whether it falls faster than any power."""
        near, middle, far = self.log(np.array([1e6, 1e9, 1e12]))
        return bool(middle - far > 1.5 * (near - middle) > 0 and middle - far > 30)

    @cached_property
    def grows_geometrically(self) -> bool:
        return Envelope(1 / self.expression).is_geometric

    @cached_property
    def offset(self) -> float:
        """The largest m in any n + m."""
        return max([0.0, *(-root for root in self.roots)])

    @cached_property
    def roots(self) -> list[float]:
        """Where a sum in it vanishes, if that sum is a polynomial of at most second degree."""
        sums = [term.as_poly(self.symbol) for term in self.expression.atoms(sympy.Add)]
        found = [
            np.roots(np.array(each.all_coeffs(), float)) for each in sums if each is not None and each.degree() <= 2
        ]
        return [float(root.real) for roots in found for root in roots if not root.imag]

    def clock(self, at: np.ndarray) -> np.ndarray:
        """What exponents are measured against: ln(n + m), or for a geometric envelope its own logarithm."""
        return -self.log(at) if self.is_geometric else np.log(at + self.offset)


def _logarithm(expression: Any) -> Any:
    if expression.is_Mul:
        return sympy.Add(*map(_logarithm, expression.args))
    if expression.is_Pow or isinstance(expression, sympy.exp):
        base, exponent = expression.as_base_exp()
        return exponent * _logarithm(base)
    return sympy.log(expression)


def _numeric(symbol: Any, expression: Any) -> Any:
    special = any(type(each).__name__ not in dir(np) for each in expression.atoms(sympy.Function))
    return sympy.lambdify(symbol, expression, ["scipy", "numpy"] if special else [np])
