"""From terms back to sympy: for messages, and to ask sympy for a guess that is then checked."""

from collections.abc import Callable
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from stochcheck.algebra.language import decimals
from stochcheck.algebra.language.sequences import ForAll, StaysBounded, Summable, TendsTo
from stochcheck.algebra.language.terms import BINDERS, Term, symbol
from stochcheck.algebra.language.vectors import Element, Expectation, Inner, Vector

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "pi": lambda: sympy.pi,
    "+": sympy.Add,
    "*": sympy.Mul,
    "**": lambda base, exponent: sympy.Pow(base, exponent, evaluate=base != 0),
    "inner": Inner,
    "exp": sympy.exp,
    "log": sympy.log,
    "sin": sympy.sin,
    "cos": sympy.cos,
    "floor": sympy.floor,
    "alternate": lambda k: (-1) ** k,
    "if": lambda condition, a, b: sympy.Piecewise((a, condition), (b, True), evaluate=False),
    "expectation": Expectation,
    "<": lambda a, b: sympy.Gt(b, a, evaluate=False),
    "<=": lambda a, b: sympy.Ge(b, a, evaluate=False),
    "=": lambda a, b: sympy.Eq(a, b, evaluate=False),
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
    "sum": lambda k, first, last, body: sympy.Sum(body, (k, first, last)),
    "product": lambda k, first, last, body: sympy.Product(body, (k, first, last)),
    "series": lambda k, first, body: sympy.Sum(body, (k, first, sympy.oo)),
    "integral": lambda x, first, last, body: sympy.Integral(body, (x, first, last)),
    "derivative": lambda x, point, body: sympy.Subs(sympy.Derivative(body, x), x, point),
    "for_all": lambda k, first, body: ForAll(body, k, first),
    "eventually": lambda k, body: ForAll(body, k, sympy.Symbol("some index")),
    "tends_to": lambda k, limit, body: TendsTo(body, k, limit),
    "bounded": lambda k, body: StaysBounded(body, k),
    "summable": lambda k, body: Summable(body, k),
}


def written(whole: Term) -> Any:
    """Its symbols are plain, so that sympy assumes nothing of them."""
    if whole.op in BINDERS:
        variable = symbol(index_name(whole))
        return _OPERATIONS[whole.op](*map(written, (variable, *whole.args[:-1], whole.at(variable))))
    args = [written(arg) for arg in whole.args]
    match whole.op:
        case "number":
            return sympy.Rational(whole.data)
        case "about":
            return sympy.Float(float(sum(whole.data) / 2))
        case "symbol":
            return (Vector if whole.is_vector else sympy.Symbol)(whole.data.name)
        case "entry":
            name = whole.data.name
            return Element(Vector(name), *args) if whole.is_vector else sympy.Function(name)(*args)
    return _OPERATIONS[whole.op](*args)


def index_name(binder: Term) -> str:
    """A usual one that the binder does not use already."""
    taken = {each.name for each in binder.unknowns}
    names = (letter + "′" * primes for primes in range(len(taken) + 1) for letter in ("kji" if binder.data else "ts"))
    return next(name for name in names if name not in taken)


class _AsRead(LatexPrinter):
    def _print_Float(self, number: Any) -> str:
        plain = decimals.plain_fraction(float(number))
        return f"{float(number):.10g}\\ldots" if plain is None else str(self._print(sympy.Rational(plain)))


def latex(statement: Any) -> str:
    """Of a sympy statement, with each decimal as it is read."""
    return str(_AsRead().doprint(statement))
