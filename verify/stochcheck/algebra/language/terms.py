"""Numbers, vectors and formulas, as one kind of tree. Building a term never simplifies it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

Signs = tuple[int, ...]  # those that a number may have, in order
ANY, POSITIVE, NONNEGATIVE, NONZERO = (-1, 0, 1), (1,), (0, 1), (-1, 1)

RELATIONS = {"<", "<=", "="}
LIMITS = {"tends_to", "bounded", "summable", "eventually"}
# The last argument of each is a body, with one more bound variable. `data` says whether that is an integer.
BINDERS = {"sum", "product", "series", "integral", "derivative", "for_all", *LIMITS}


class Outside(Exception):
    """The statement uses something that the language lacks. The message says what."""


class Unknown(NamedTuple):
    """A symbol or a sequence, with what was declared of it."""

    name: str
    signs: Signs = ANY
    integer: bool = False
    vector: bool = False
    sequence: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """`op` is one of these, with these arguments:

    number, about, pi       none. `data` is a fraction, or two that enclose a number which is not known exactly
    symbol; entry           none; an index. `data` is an `Unknown`
    bound                   none. `data` counts the binders between it and its own
    +, *                    any number of them
    **, inner               two
    exp, log, sin, cos, floor, alternate    one. The last is (−1)ᵏ
    if                      a formula, and the values where it holds and where it fails
    expectation             a body, and the noises that it averages over
    sum, product, integral  both ends, and a body
    series, for_all         the first index, and a body
    derivative, tends_to    the point or the limit, and a body
    bounded, summable, eventually           a body
    <, <=, =                two. Only the last may compare vectors
    and, or; not            any number of formulas; one
    """

    op: str
    args: tuple[Term, ...] = ()
    data: Any = None
    key: str = field(init=False)

    def __post_init__(self) -> None:
        data = "" if self.data is None else tuple(self.data) if isinstance(self.data, Unknown) else self.data
        object.__setattr__(self, "key", f"{self.op}{data}({','.join([arg.key for arg in self.args])})")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return self.key

    def __add__(self, other: Number) -> Term:
        return Term("+", (self, term(other)))

    def __mul__(self, other: Number) -> Term:
        return Term("*", (self, term(other)))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Term:
        return self * -1

    def __sub__(self, other: Number) -> Term:
        return self + -term(other)

    def __rsub__(self, other: Number) -> Term:
        return -self + other

    def __pow__(self, other: Number) -> Term:
        return Term("**", (self, term(other)))

    def __truediv__(self, other: Number) -> Term:
        return self * term(other) ** -1

    def __abs__(self) -> Term:
        return where(self < 0, -self, self)

    def __lt__(self, other: Number) -> Term:
        return Term("<", (self, term(other)))

    def __le__(self, other: Number) -> Term:
        return Term("<=", (self, term(other)))

    def __gt__(self, other: Number) -> Term:
        return term(other) < self

    def __ge__(self, other: Number) -> Term:
        return term(other) <= self

    def equals(self, other: Number) -> Term:
        return Term("=", (self, term(other)))

    def __and__(self, other: Term) -> Term:
        return every(self, other)

    def __or__(self, other: Term) -> Term:
        return either(self, other)

    def __invert__(self) -> Term:
        """Negation moves inwards, as far as a quantifier or an equation."""
        if self.op in ("and", "or"):
            return (either if self.op == "and" else every)(*(~arg for arg in self.args))
        if self.op in ("<", "<="):
            return Term("<" if self.op == "<=" else "<=", self.args[::-1])
        return self.args[0] if self.op == "not" else Term("not", (self,))

    def implies(self, other: Term) -> Term:
        return ~self | other

    def with_args(self, *args: Term) -> Term:
        return Term(self.op, args, self.data)

    def at(self, value: Number) -> Term:
        """A binder's body, with its variable at `value`."""

        def filled(part: Term, depth: int) -> Term | None:
            return term(value) if part.op == "bound" and part.data == depth else None

        return _rewritten(self.args[-1], filled)

    def replaced(self, changes: Mapping[Term, Term] | Callable[[Term], Term | None]) -> Term:
        """From the outside in. What is put in is not searched again."""
        lookup = changes if callable(changes) else changes.get
        return _rewritten(self, lambda part, _: lookup(part))

    def plugged(self, name: Term, value: Term) -> Term:
        """Like `replaced`, for a value that may use variables which are bound further out."""

        def moved_in(by: int) -> Term:
            return _rewritten(
                value,
                lambda part, depth: (
                    Term("bound", (), part.data + by) if part.op == "bound" and part.data >= depth else None
                ),
            )

        return _rewritten(self, lambda part, depth: moved_in(depth) if part == name else None)

    def parts(self) -> Iterator[Term]:
        yield self
        for arg in self.args:
            yield from arg.parts()

    def has(self, part: Term) -> bool:
        return part.key in self.key

    @cached_property
    def unknowns(self) -> frozenset[Unknown]:
        own = [self.data] if self.op in ("symbol", "entry") else []
        return frozenset(own).union(*(arg.unknowns for arg in self.args))

    @cached_property
    def _reach(self) -> int:
        """How many binders round it its variables need."""
        inside = [arg._reach for arg in self.args]
        if self.op in BINDERS:
            inside[-1] -= 1
        return self.data + 1 if self.op == "bound" else max([0, *inside])

    @property
    def is_closed(self) -> bool:
        return not self._reach

    @cached_property
    def is_vector(self) -> bool:
        if self.op in ("symbol", "entry"):
            return bool(self.data.vector)
        if self.op == "expectation":
            return self.args[0].is_vector
        return self.op in ("+", "*", "if", "sum") and any(arg.is_vector for arg in self.args)

    @cached_property
    def is_integer(self) -> bool:
        """By its form alone."""
        match self.op:
            case "number":
                return bool(self.data.denominator == 1)
            case "symbol" | "entry":
                return bool(self.data.integer)
            case "+" | "*" | "if":
                return all(arg.is_integer for arg in self.args[self.op == "if" :])
            case "**":
                base, exponent = self.args
                declared = exponent.op == "symbol" and -1 not in exponent.data.signs
                return base.is_integer and exponent.is_integer and (declared or exponent.value >= 0)
        return self.op in ("floor", "alternate")

    @property
    def value(self) -> Any:
        """Of a plain number; otherwise NaN."""
        return self.data if self.op == "number" else float("nan")


Number = Term | int | Fraction


def term(value: Number) -> Term:
    return value if isinstance(value, Term) else Term("number", (), Fraction(value))


ZERO, ONE, HALF = term(0), term(1), Fraction(1, 2)
TRUE, FALSE = Term("and"), Term("or")


def symbol(name: str, signs: Signs = ANY, integer: bool = False) -> Term:
    return Term("symbol", (), Unknown(name, signs, integer))


def apply(op: str, *args: Number) -> Term:
    return Term(op, tuple(map(term, args)))


def where(condition: Term, then: Number, otherwise: Number) -> Term:
    return apply("if", condition, then, otherwise)


def every(*formulas: Term) -> Term:
    return _joined("and", formulas, FALSE)


def either(*formulas: Term) -> Term:
    return _joined("or", formulas, TRUE)


def _joined(op: str, formulas: tuple[Term, ...], decisive: Term) -> Term:
    flat = tuple(dict.fromkeys(part for each in formulas for part in (each.args if each.op == op else [each])))
    return decisive if decisive in flat else flat[0] if len(flat) == 1 else Term(op, flat)


def conjuncts(formula: Term) -> tuple[Term, ...]:
    return formula.args if formula.op == "and" else (formula,)


def bind(op: str, variable: Term, *args: Number) -> Term:
    """A binder over the last of the `args`, in which the symbol `variable` stands for what it binds."""
    body = _rewritten(term(args[-1]), lambda part, depth: Term("bound", (), depth) if part == variable else None)
    return Term(op, (*map(term, args[:-1]), body), variable.is_integer)


def placeholder(binder: Term, signs: Signs = ANY) -> Term:
    """A symbol to open a binder with, which differs from every symbol in it."""
    taken = {each.name for each in binder.unknowns}
    name = next(name for count in range(len(taken) + 1) if (name := f"_{count}") not in taken)
    return symbol(name, signs, binder.data)


def _rewritten(whole: Term, change: Callable[[Term, int], Term | None], depth: int = 0) -> Term:
    if (changed := change(whole, depth)) is not None:
        return changed
    inside = [0] * (len(whole.args) - 1) + [whole.op in BINDERS]
    args = [_rewritten(arg, change, depth + more) for arg, more in zip(whole.args, inside, strict=False)]
    return whole if all(new is old for new, old in zip(args, whole.args, strict=True)) else whole.with_args(*args)
