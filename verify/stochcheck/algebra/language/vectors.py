"""Notation for vectors of any dimension, and for expectations. sympy is told too little to decide anything by it."""

from typing import Any

import sympy

from stochcheck.errors import StochcheckError


class Vector(sympy.Symbol):
    """Add them, scale them, and take `dot` and `norm`. `x[k]` is the k-th vector of a sequence."""

    def __getitem__(self, index: Any) -> Any:
        return Element(self, index)

    __iter__ = None


class _Notation(sympy.Function):
    @classmethod
    def _should_evalf(cls, arg: Any) -> int:
        return -1

    def _eval_evalf(self, precision: int) -> None:
        return None


class Element(_Notation):
    def _latex(self, printer: Any, exp: Any = None) -> str:
        return f"{printer._print(self.args[0])}_{{{printer._print(self.args[1])}}}"

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0]}[{self.args[1]}]"


class Inner(_Notation):
    is_real = True

    def _latex(self, printer: Any, exp: Any = None) -> str:
        u, v = (printer._print(arg) for arg in self.args)
        text = rf"\lVert {u}\rVert^2" if u == v else rf"\langle {u}, {v}\rangle"
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"

    def _sympystr(self, printer: Any) -> str:
        return f"‖{self.args[0]}‖²" if self.args[0] == self.args[1] else f"⟨{self.args[0]}, {self.args[1]}⟩"


class Expectation(_Notation):
    """Of its first argument, over the others."""

    def has(self, *patterns: Any) -> bool:
        """A `Sum` would otherwise lift a `Piecewise` out of it, and so set the noise free."""
        return patterns != (sympy.Piecewise,) and bool(super().has(*patterns))

    def _latex(self, printer: Any, exp: Any = None) -> str:
        body, *noises = map(printer._print, self.args)
        return rf"\mathbb{{E}}_{{{','.join(noises)}}}\left[{body}\right]" + (f"^{{{exp}}}" if exp else "")

    def _sympystr(self, printer: Any) -> str:
        return f"E[{printer._print(self.args[0])}]"


def vectors(names: str) -> Any:
    """Vectors in a real inner-product space of any dimension, as in `x, y = sc.vectors("x y")`."""
    return sympy.symbols(names, cls=Vector)


def dot(u: Any, v: Any) -> Any:
    """The inner product ⟨u, v⟩ of two vectors, or of linear combinations or sums of them."""
    return Inner(u, v)


def norm(u: Any) -> Any:
    """The length ‖u‖ = √⟨u, u⟩."""
    return sympy.sqrt(Inner(u, u))


def expectation(expression: Any, zero_mean: Any) -> Any:
    """The average of a number or a vector over the noise `zero_mean`, of which only the mean is known.

    The noise is a symbol, a vector, an entry such as `z[k]`, or a list of these. All else is held fixed, unless a
    hypothesis ties it to the noise.
    """
    noises = list(zero_mean) if isinstance(zero_mean, list | tuple) else [zero_mean]
    kinds = sympy.Symbol | Element | sympy.core.function.AppliedUndef
    if not noises or not all(isinstance(each, kinds) for each in noises):
        raise StochcheckError(f"average over a symbol, a vector or an entry such as z[k], not {zero_mean!r:.60}")
    return Expectation(expression, *noises)
