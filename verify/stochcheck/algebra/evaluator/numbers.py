"""Exact fractions for as long as possible, and then intervals that surely enclose the value."""

import math
from fractions import Fraction
from typing import Any

from mpmath.ctx_iv import MPIntervalContext
from sympy import integer_nthroot

Value = Any  # a Fraction or an interval

iv = MPIntervalContext()
iv.prec = 256
_MOST_BITS = 2048  # of a fraction
_LARGEST_ARGUMENT = 2**200  # of exp or sin, whose work grows with it
_LARGEST_ROOT = 64


class Undefined(Exception):
    """The term has no value here."""


class TooHard(Exception):
    """Its value cannot be found, with this precision or within this much work."""


def enclosed(x: Value) -> Value:
    return iv.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else x


def between(low: Fraction, high: Fraction) -> Value:
    return iv.mpf([enclosed(low).a, enclosed(high).b])


def _bits(x: Fraction) -> int:
    return x.numerator.bit_length() + x.denominator.bit_length()


def _kept(x: Fraction) -> Value:
    return x if _bits(x) <= _MOST_BITS else enclosed(x)


def add(a: Value, b: Value) -> Value:
    return _kept(a + b) if type(a) is type(b) is Fraction else enclosed(a) + enclosed(b)


def multiply(a: Value, b: Value) -> Value:
    if type(a) is type(b) is Fraction:
        return _kept(a * b)
    return Fraction(0) if any(type(each) is Fraction and not each for each in (a, b)) else enclosed(a) * enclosed(b)


def subtract(a: Value, b: Value) -> Value:
    return add(a, -b)


def sign(x: Value) -> int:
    if isinstance(x, Fraction):
        return (x > 0) - (x < 0)
    if x.a > 0 or x.b < 0:
        return 1 if x.a > 0 else -1
    raise TooHard


def power(base: Value, exponent: Value) -> Value:
    """0⁰ is 1. A negative number has only whole powers."""
    whole = isinstance(exponent, Fraction) and exponent.denominator == 1
    if whole and not isinstance(base, Fraction) and 0 <= exponent <= _LARGEST_ROOT:
        return base ** int(exponent)
    if sign(base) == 0:
        if sign(exponent) < 0:
            raise Undefined
        return Fraction(sign(exponent) == 0)
    if sign(base) < 0:
        if not whole:
            raise Undefined if sign(subtract(exponent, whole_part(exponent))) else TooHard
        return multiply(Fraction(-1 if exponent % 2 else 1), power(-base, exponent))
    if type(base) is Fraction and base == 1:
        return base
    if (
        type(base) is type(exponent) is Fraction
        and exponent.denominator <= _LARGEST_ROOT
        and _bits(base) * abs(exponent) <= _MOST_BITS
    ):
        (above, exact), (below, also) = (
            integer_nthroot(each, exponent.denominator) for each in base.as_integer_ratio()
        )
        if exact and also:
            return Fraction(int(above), int(below)) ** exponent.numerator
    return function("exp", multiply(exponent, function("log", base)))


def function(name: str, x: Value) -> Value:
    """exp, log, sin or cos."""
    if name == "log" and sign(x) <= 0:
        raise Undefined
    if isinstance(x, Fraction) and x == (name == "log"):
        return Fraction(name in ("exp", "cos"))
    if name != "log" and not abs(enclosed(x)).b < _LARGEST_ARGUMENT:
        raise TooHard
    return getattr(iv, name)(enclosed(x))


def whole_part(x: Value) -> Fraction:
    if isinstance(x, Fraction):
        return Fraction(math.floor(x))
    if not abs(x).b < _LARGEST_ARGUMENT:
        raise TooHard
    guess = Fraction(int(x.mid) - (x.mid < 0))
    if sign(subtract(x, guess)) < 0 or sign(subtract(x, guess + 1)) > 0:
        raise TooHard
    return guess


def size(x: Value) -> Value:
    """The largest that its absolute value can be, as a point that can be compared."""
    return abs(enclosed(x)).b


def width(x: Value) -> Value:
    return enclosed(x).delta.b


def shown(x: Value) -> str:
    return iv.nstr(enclosed(x).mid, 8).split(",")[0].strip("[").removesuffix(".0")
