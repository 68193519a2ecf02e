"""Terms and formulas in a model, straight from their definitions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from fractions import Fraction
from functools import reduce
from itertools import pairwise, product
from math import prod

import numpy as np

from stochcheck.algebra.evaluator import numbers
from stochcheck.algebra.evaluator.model import INDEX, Model
from stochcheck.algebra.evaluator.numbers import TooHard, Undefined, Value, add, multiply, sign, size, subtract
from stochcheck.algebra.language.terms import Term, Unknown

Bound = tuple[Value, ...]  # the values of the bound variables, innermost first

_CHECKED = 12  # first indices of a for_all. A few far ones follow
_FAR, _NEAR = (2**16, 2**40, 2**96), (2**4, 2**6, 2**8)  # a limit is read at the first of these that can be afforded
_RESIDUES = 6
_LONGEST = 400  # sum, or chain of a recursion
_STEP = Fraction(1, 2**60)  # of a difference quotient
_TINY = 2.0**-40  # relatively: what a quotient or a quadrature may be off by, and what counts as nearly equal
_GROWTH = 0.2  # between two scales. log log n grows by more, and the largest of six cosines varies by less
_COST_OF_A_FUNCTION = 12  # in the work of one addition


class Truth(IntEnum):
    """`and` is the least of two, `or` the greatest, and `not` the negative. No finite check makes a for_all true."""

    FALSE = -3
    UNLIKELY = -2
    SEEMS_FALSE = -1
    UNSURE = 0  # or undefined
    SEEMS_TRUE = 1
    LIKELY = 2
    TRUE = 3


class _Jump(Undefined):
    """A derivative was taken where its function jumps."""


class Evaluator:
    """It raises `TooHard` once it has spent its `work`, which counts operations."""

    def __init__(self, model: Model, work: int) -> None:
        self.model, self.work = model, work
        self.gave_up = False  # if not, what is unsure is undefined
        self._factors: dict[tuple[Unknown, Value], Fraction] = {}  # of the noises' outcomes. None is every index
        self._entries: dict[tuple[Unknown, Value, int], Value] = {}
        self._index: Value = None
        self._nesting = self._jumps = 0
        self._estimates = 0  # of series, derivatives and integrals, which are not sure to enclose the value

    def surely(self, formula: Term, noises: list[Unknown]) -> Truth:
        """At every outcome of the noises. For a sequence of them, only two outcomes are tried."""
        truths = []
        for outcomes in product(*map(self.model.outcomes, noises)):
            with self._outcome({(noise, None): factor for noise, (_, factor) in zip(noises, outcomes, strict=True)}):
                truths.append(self.truth(formula))
        return min(*truths, Truth.SEEMS_TRUE if any(each.sequence for each in noises) else Truth.TRUE)

    def truth(self, formula: Term, bound: Bound = ()) -> Truth:
        args = formula.args
        try:
            match formula.op:
                case "and" | "or":
                    truths = (self.truth(arg, bound) for arg in args)
                    return min(truths, default=Truth.TRUE) if formula.op == "and" else max(truths, default=Truth.FALSE)
                case "not":
                    jumps, truth = self._jumps, self.truth(args[0], bound)
                    return Truth(-truth) if self._jumps == jumps else Truth.UNSURE
                case "for_all":
                    return self._for_all(formula, bound)
                case "<" | "<=" | "=":
                    axes = range(self.model.dimension if args[0].is_vector or args[1].is_vector else 1)
                    estimates = self._estimates
                    truth = min(_compared(formula.op, *(self.value(arg, bound, axis) for arg in args)) for axis in axes)
                    return truth if self._estimates == estimates else max(min(truth, Truth.LIKELY), Truth.UNLIKELY)
            return self._in_the_limit(formula, bound)
        except _Jump:  # no equation holds of such a derivative, and nothing else is known of it
            self._jumps += 1
            return Truth.FALSE if formula.op == "=" else Truth.UNSURE
        except (Undefined, TooHard) as cause:
            self.gave_up |= isinstance(cause, TooHard)
            return Truth.UNSURE

    def value(self, whole: Term, bound: Bound = (), axis: int = 0) -> Value:
        """Of a number, or of a vector along one axis."""
        self.work -= 1
        if self.work < 0:
            raise TooHard
        args = whole.args
        match whole.op:
            case "number":
                return whole.data
            case "bound":
                return bound[whole.data]
            case "symbol" if whole == INDEX:
                return self._index
            case "symbol" | "entry":
                return self._unknown(whole.data, self.value(args[0], bound) if args else None, axis)
            case "+" | "*":
                return reduce(add if whole.op == "+" else multiply, [self.value(arg, bound, axis) for arg in args])
            case "**":
                self.work -= _COST_OF_A_FUNCTION * (args[1].op != "number" or not args[1].is_integer)
                return numbers.power(self.value(args[0], bound), self.value(args[1], bound))
            case "exp" | "log" | "sin" | "cos":
                self.work -= _COST_OF_A_FUNCTION
                return numbers.function(whole.op, self.value(args[0], bound))
            case "floor":
                return numbers.whole_part(self.value(args[0], bound))
            case "if":
                if abs(truth := self.truth(args[0], bound)) < Truth.TRUE:
                    raise TooHard if truth or self.gave_up else Undefined
                return self.value(args[1 if truth > 0 else 2], bound, axis)
            case "inner":
                axes = range(self.model.dimension)
                return reduce(add, (multiply(*(self.value(arg, bound, each) for arg in args)) for each in axes))
            case "sum" | "product":
                first, last = (int(self.value(end, bound)) for end in args[:2])
                if last - first > _LONGEST:
                    raise TooHard
                terms = (self.value(args[2], (Fraction(k), *bound), axis) for k in range(first, last + 1))
                return reduce(add, terms, Fraction(0)) if whole.op == "sum" else reduce(multiply, terms, Fraction(1))
            case "expectation":
                return self._expectation(whole, bound, axis)
            case "series" | "derivative" | "integral":
                self._estimates += 1
                return getattr(self, f"_{whole.op}")(args[-1], bound, *(self.value(arg, bound) for arg in args[:-1]))
        return numbers.iv.pi + 0 if whole.op == "pi" else numbers.between(*whole.data)

    def _unknown(self, unknown: Unknown, index: Value, axis: int) -> Value:
        if unknown in self.model.skews and not isinstance(index, Fraction | None):
            raise TooHard
        key = unknown, index, axis * unknown.vector
        if key not in self._entries or self._estimates:
            if self._nesting > _CHECKED * 2:
                raise TooHard
            outer, self._index, self._nesting = self._index, index, self._nesting + 1
            try:
                value = self.value(self.model.values[unknown][key[2]], (), axis)
            finally:
                self._index, self._nesting = outer, self._nesting - 1
            if not _is_as_declared(value, unknown):
                raise Undefined
            factor = self._factors.get((unknown, index), self._factors.get((unknown, None)))
            self._entries[key] = value if factor is None else multiply(value, factor)
        return self._entries[key]

    @contextmanager
    def _outcome(self, factors: dict[tuple[Unknown, Value], Fraction]) -> Iterator[None]:
        saved = self._factors, self._entries
        self._factors, self._entries = self._factors | factors, {}
        try:
            yield
        finally:
            self._factors, self._entries = saved

    def _expectation(self, whole: Term, bound: Bound, axis: int) -> Value:
        """Several noises are independent here."""
        noises = list(
            dict.fromkeys(
                (each.data, self.value(each.args[0], bound) if each.args else None) for each in whole.args[1:]
            )
        )
        mean = Fraction(0)
        for outcomes in product(*(self.model.outcomes(noise) for noise, _ in noises)):
            with self._outcome({noise: factor for noise, (_, factor) in zip(noises, outcomes, strict=True)}):
                chance = Fraction(prod(each for each, _ in outcomes))
                mean = add(mean, multiply(chance, self.value(whole.args[0], bound, axis)))
        return mean

    def _for_all(self, formula: Term, bound: Bound) -> Truth:
        first, truth = self.value(formula.args[0], bound), Truth.LIKELY
        for offset in range(_CHECKED):
            if (truth := min(truth, self.truth(formula.args[1], (first + offset, *bound)))) == Truth.FALSE:
                return truth
        far = [self.truth(formula.args[1], (first + offset, *bound)) for offset in (_NEAR[1] + 1, *_FAR[::2])]
        return min(truth, *(each or Truth.SEEMS_TRUE for each in far))

    def _in_the_limit(self, formula: Term, bound: Bound) -> Truth:
        """By the largest size among a few neighbouring indices, at three scales."""
        limit = self.value(formula.args[0], bound) if formula.op == "tends_to" else Fraction(0)

        def largest(start: int) -> Value:
            indices = (
                start + Fraction(each, 1 if formula.data else 2) for each in range(_RESIDUES if start in _FAR else 2)
            )
            gaps = [abs(numbers.enclosed(subtract(self.value(formula.args[-1], (n, *bound)), limit))) for n in indices]
            # Σa converges if a·n·log n vanishes like a power of log n, and diverges if that does not shrink.
            weight = start * start.bit_length() if formula.op == "summable" else 1
            return max(gaps, key=size) * weight

        with suppress(TooHard):
            return Truth(Truth.LIKELY * _trend(formula.op, [largest(each) for each in _FAR]))
        return Truth(_trend(formula.op, [largest(each) for each in _NEAR]))

    def _series(self, body: Term, bound: Bound, first: Fraction) -> Value:
        """Of terms that fall at least like 1/k² from the 64th on. The rest is then under a multiple of the last."""
        terms = [self.value(body, (first + k, *bound)) for k in range(_NEAR[1])]
        rest = max(map(size, terms[-_RESIDUES:])) * (abs(int(first)) + 4 * _NEAR[1])
        for n in (*_NEAR[2:], *_FAR):
            if not all(size(self.value(body, (first + n + k, *bound))) * n**2 <= rest * _NEAR[1] for k in (0, 1)):
                raise TooHard
        return add(reduce(add, terms), numbers.iv.mpf([-rest, rest]))

    def _derivative(self, body: Term, bound: Bound, point: Value) -> Value:
        below, middle, above = (self.value(body, (add(point, side * _STEP), *bound)) for side in (-1, 0, 1))
        left, right = (
            numbers.enclosed(multiply(subtract(b, a), 1 / _STEP)) for a, b in ((below, middle), (middle, above))
        )
        nearer = [self.value(body, (add(point, side * _STEP**2), *bound)) for side in (-1, 1)]
        gaps = [
            (subtract(far, middle), subtract(near, middle)) for far, near in zip((below, above), nearer, strict=True)
        ]
        if any(type(far) is type(near) is Fraction and 0 < abs(far) < 2 * abs(near) for far, near in gaps):
            raise _Jump
        if not size(left - right) <= (error := _TINY * (1 + size(right))):
            raise TooHard
        return right + numbers.iv.mpf([-error.b, error.b])

    def _integral(self, body: Term, bound: Bound, first: Value, last: Value) -> Value:
        """By Gauss's rule, if two of its orders agree."""
        length, estimates = subtract(last, first), []
        for nodes, weights in map(np.polynomial.legendre.leggauss, (_CHECKED, 2 * _CHECKED + 1)):
            points = (add(first, multiply(length, Fraction((1 + each) / 2))) for each in nodes)
            terms = (
                multiply(self.value(body, (x, *bound)), Fraction(w / 2)) for x, w in zip(points, weights, strict=True)
            )
            estimates.append(numbers.enclosed(multiply(length, reduce(add, terms))))
        error = _TINY**0.75 * (size(estimates[1]) + size(length))
        if not size(estimates[0] - estimates[1]) <= error:
            raise TooHard
        return estimates[1] + numbers.iv.mpf([-error.b, error.b])


def _is_as_declared(value: Value, unknown: Unknown) -> bool:
    if unknown.integer and isinstance(value, Fraction) and value.denominator > 1:
        return False
    return len(unknown.signs) == 3 or sign(value) in unknown.signs


def _compared(op: str, left: Value, right: Value) -> Truth:
    """Two numbers that agree to the last digit of their intervals seem to be equal."""
    gap = subtract(left, right)
    try:
        order, truth = sign(gap), Truth.TRUE
    except TooHard:
        if not numbers.width(gap) <= _TINY**0.5 * (1 + size(left)):
            raise
        order, truth = 0, Truth.SEEMS_TRUE
    return truth if {"<": order < 0, "<=": order <= 0, "=": order == 0}[op] else Truth(-truth)


def _trend(op: str, sizes: list[Value]) -> int:
    """+1 if three sizes, which are intervals, look as the statement says that they should, and −1 if they do not."""
    if op == "bounded":
        early, late = (b - a for a, b in pairwise(sizes))
        if early.a > 0 and late.a > early.b / 2 and late.a > _GROWTH * sizes[1].b:
            return -1
        return 1 if late.b <= max(early.a / 2, _TINY * sizes[1].a) else 0
    if sizes[2].b <= _TINY**4 or (sizes[2].b < sizes[1].a * (1 - _TINY**0.25) and sizes[1].b < sizes[0].a):
        return 1
    return -1 if sizes[2].a >= sizes[1].b * (1 - _TINY**0.25) else 0
