"""Vectors of any dimension, known only through their inner products; and expectations of them."""

from collections.abc import Iterable
from typing import Any

import sympy

from stochcheck.errors import StochcheckError


class Vector(sympy.Symbol):
    """Add them, scale them, and take `dot` and `norm`. `x[k]` is the k-th vector of a sequence."""

    def __getitem__(self, index: Any) -> Any:
        return Element(self, index)

    __iter__ = None


class Element(sympy.Function):
    def _latex(self, printer: Any, exp: Any = None) -> str:
        return f"{printer._print(self.args[0])}_{{{printer._print(self.args[1])}}}"

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0]}[{self.args[1]}]"


class Inner(sympy.Function):
    """⟨u, v⟩, expanded by bilinearity until both are single vectors."""

    is_real = True

    @classmethod
    def eval(cls, u: Any, v: Any) -> Any:
        left, right = terms(u), terms(v)
        if left == [(1, u)] and right == [(1, v)] and sympy.default_sort_key(u) <= sympy.default_sort_key(v):
            return None
        return sympy.Add(*(a * b * cls(*sorted((x, y), key=sympy.default_sort_key)) for a, x in left for b, y in right))

    def _eval_is_nonnegative(self) -> bool | None:
        return True if self.args[0] == self.args[1] else None

    def _latex(self, printer: Any, exp: Any = None) -> str:
        u, v = (printer._print(arg) for arg in self.args)
        text = rf"\lVert {u}\rVert^2" if u == v else rf"\langle {u}, {v}\rangle"
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"

    def _sympystr(self, printer: Any) -> str:
        return f"‖{self.args[0]}‖²" if self.args[0] == self.args[1] else f"⟨{self.args[0]}, {self.args[1]}⟩"


class Mean(sympy.Function):
    """An expectation that does not simplify."""

    is_real = True

    def _eval_is_nonnegative(self) -> bool | None:
        return self.args[0].is_nonnegative or None

    def _latex(self, printer: Any, exp: Any = None) -> str:
        return rf"\mathbb{{E}}\left[{printer._print(self.args[0])}\right]" + (f"^{{{exp}}}" if exp else "")

    def _sympystr(self, printer: Any) -> str:
        return f"E[{printer._print(self.args[0])}]"


def is_vector(expression: Any) -> bool:
    if isinstance(expression, Vector | Element):
        return True
    return not isinstance(expression, Inner) and any(is_vector(arg) for arg in expression.args)


def terms(vector: Any) -> list[tuple[Any, Any]]:
    """A linear combination, as pairs of a number and a single vector. A sum over a sequence counts as single."""
    if isinstance(vector, Vector | Element) or (isinstance(vector, sympy.Sum) and terms(vector.function)):
        return [(1, vector)]
    if vector.is_Add:
        return [term for arg in vector.args for term in terms(arg)]
    if vector.is_Mul and len(factors := [arg for arg in vector.args if is_vector(arg)]) == 1:
        scale = sympy.Mul(*(arg for arg in vector.args if arg is not factors[0]))
        return [(scale * number, single) for number, single in terms(factors[0])]
    if vector == 0:
        return []
    raise StochcheckError(f"{vector} is not a vector. Vectors can be added and scaled; multiply them with sc.dot")


def vectors(names: str) -> Any:
    """Vectors in a real inner-product space of any dimension, as in `x, y = sc.vectors("x y")`."""
    return sympy.symbols(names, cls=Vector)


def dot(u: Any, v: Any) -> Any:
    return Inner(u, v)


def norm(u: Any) -> Any:
    return sympy.sqrt(Inner(u, u))


def expectation(expression: Any, zero_mean: Any) -> Any:
    """Over the `zero_mean` vectors or symbols, with all else held fixed. Terms linear in just one of them vanish."""
    noises = list(zero_mean) if isinstance(zero_mean, list | tuple) else [zero_mean]

    def of_term(term: Any) -> Any:
        fixed, random = term.as_independent(*noises, as_Add=False)
        return fixed if random == 1 else 0 if _is_linear(random, noises) else fixed * Mean(random)

    return sympy.Add(*map(of_term, sympy.Add.make_args(sympy.expand(expression))))


def _is_linear(factor: Any, noises: Iterable[Any]) -> bool:
    if isinstance(factor, Inner):
        random = [arg for arg in factor.args if arg.has(*noises)]
        return len(random) == 1 and random[0] in noises
    return factor in noises
