"""Python has rounded a decimal before we see it. It is read as the fraction that it plainly is, if there is one."""

from fractions import Fraction

_TYPED_DIGITS = 10  # a number with no more digits than this was typed, and not computed
_SIMPLE_DIGITS, _SIMPLE_DENOMINATOR = 7, 10_000
_SIMPLE_SIZE = 10**9  # of a numerator times its denominator. Larger ones lie near any number by chance
_ROUNDING = Fraction(1, 2**49)  # a few roundings, relative to the number, or to the 1 that it was taken from
_UNCERTAIN = 2**26  # times that, for any other number. Cancellation, as in 1/(1 − β), can lose half the digits


def plain_fraction(value: float) -> Fraction | None:
    """0.1 + 0.2 is 3/10, 1 − 0.999 is 1/1000, and 1/3 is a third."""
    exact = Fraction(value)
    if float(typed := f"{value:.{_TYPED_DIGITS}g}") == value:
        return Fraction(typed)
    ratio = exact.limit_denominator(_SIMPLE_DENOMINATOR)
    simple = abs(ratio.numerator) * ratio.denominator <= _SIMPLE_SIZE
    nearby = *[ratio] * simple, Fraction(f"{value:.{_SIMPLE_DIGITS}g}")
    # Cancellation leaves an absolute error, which must still be far under the last digit that is kept.
    allowed = min(_ROUNDING * max(abs(exact), Fraction(1)), abs(exact) / 10**_TYPED_DIGITS)
    return next((each for each in nearby if abs(each - exact) <= allowed), None)


def enclosure(value: float) -> tuple[Fraction, Fraction]:
    """All that a number with no plain fraction may have been meant as. A verdict must hold for the whole range."""
    exact = Fraction(value)
    radius = _ROUNDING * (_UNCERTAIN * abs(exact) + 1)
    return exact - radius, exact + radius
