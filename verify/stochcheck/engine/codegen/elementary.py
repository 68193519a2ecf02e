"""exp, log, sin and their kin on whole vectors, to a few units in the last place.

A call to libm handles one run at a time, so the functions that steps use most are written out here.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

from stochcheck.engine.codegen.ir import Array, Value

_ROUNDER = 1.5 * 2**52  # adding this rounds to a whole number, and leaves it in the low bits
_LN2 = Fraction("0.69314718055994530941723212145817656807550013436025525412068")
_HALF_PI = Fraction("1.57079632679489661923132169163975144209858469968755291048747")


def _pieces(constant: Fraction, count: int) -> list[float]:
    """Doubles that sum to `constant`; all but the last have 32 bits, so that small multiples of them are exact."""
    pieces = []
    for piece in range(1, count):
        pieces.append(math.floor(constant * 2 ** (32 * piece)) / 2 ** (32 * piece))
        constant -= Fraction(pieces[-1])
    return [*pieces, float(constant)]


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """Horner's rule; the constant term comes first."""
    total = x.times_plus(coefficients[-1], coefficients[-2])
    for coefficient in coefficients[-3::-1]:
        total = total.times_plus(x, coefficient)
    return total


def sine_series(terms: int) -> list[float]:
    return [(-1) ** k / math.factorial(2 * k + 1) for k in range(terms)]


def cosine_series(terms: int) -> list[float]:
    return [(-1) ** k / math.factorial(2 * k) for k in range(terms)]


def libm(name: str, *args: Value) -> Value:
    """The C library's function, run by run."""
    code = args[0].code
    spread = code.alike(*args)
    if spread[0].width == 1:
        return code.call(name, spread, "double")
    slots = [code.variable(arg) for arg in spread]
    with code.loop(0, spread[0].width) as lane:
        result = code.call(name, [Array(slot.pointer).load(lane) for slot in slots], "double")
        Array(slots[0].pointer).store(result, lane)
    return slots[0].load()


def _patched(fast: Value, unusual: Value, name: str, *args: Value) -> Value:
    """`fast`, but with libm's answer for the unusual runs, and for those alone: runs must not affect each other."""
    return fast.unless(unusual, lambda: unusual.choose(libm(name, *args), fast))


def _reduced(x: Value, period: Fraction, pieces: int) -> tuple[Value, Value]:
    """The remainder of x by the nearest multiple k of `period`, and a word whose low bits are k."""
    rounded = x.times_plus(float(1 / period), _ROUNDER)
    multiple = rounded - _ROUNDER
    for piece in _pieces(period, pieces):
        x = multiple.times_plus(-piece, x)
    return x, rounded.cast("bitcast", "i64")


def _exp_parts(x: Value) -> tuple[Value, Value]:
    """2ᵏ and eʳ − 1, where x = k ln 2 + r and |x| < 708."""
    r, k = _reduced(x, _LN2, 2)
    series = polynomial(r, [1 / math.factorial(order) for order in range(2, 14)])
    return ((k + 1023) << 52).cast("bitcast", "double"), (r * r).times_plus(series, r)


def exp(x: Value) -> Value:
    scale, rest = _exp_parts(x)
    vanishes = x < -746.0
    return _patched(vanishes.choose(0.0, rest.times_plus(scale, scale)), (abs(x) > 708.0) & ~vanishes, "exp", x)


def _expm1(x: Value) -> Value:
    scale, rest = _exp_parts(x)
    return rest.times_plus(scale, scale - 1.0)


def expm1(x: Value) -> Value:
    return _patched(_expm1((x < -40.0).choose(-40.0, x)).apply("copysign", x), x > 708.0, "expm1", x)


def tanh(x: Value) -> Value:
    grown = _expm1((abs(x) > 20.0).choose(20.0, abs(x)) * 2.0)
    return (grown / (grown + 2.0)).apply("copysign", x)


def _log(x: Value) -> Value:
    """For normal positive x = 2ᵏ m with m near 1: k ln 2 + 2 atanh((m − 1)/(m + 1))."""
    root_half = 0x3FE6A09E667F3BCD
    bits = x.cast("bitcast", "i64") + ((1023 << 52) - root_half)
    k = ((bits >> 52) | (0x433 << 52)).cast("bitcast", "double") - (2.0**52 + 1023)
    excess = ((bits & (2**52 - 1)) + root_half).cast("bitcast", "double") - 1.0
    ratio = excess / (excess + 2.0)
    square = ratio * ratio
    tail = square.times_plus(polynomial(square, [2 / order for order in range(3, 23, 2)]), -excess)
    high, low = _pieces(_LN2, 2)
    return k.times_plus(high, ratio.times_plus(tail, k.times_plus(low, excess)))


def _is_ordinary(x: Value) -> Value:
    return (x >= 2.0**-1022) & (x < math.inf)


def log(x: Value) -> Value:
    return _patched(_log(x), ~_is_ordinary(x), "log", x)


def log1p(x: Value) -> Value:
    rounded = x + 1.0
    fast = _log(rounded) + (x - (rounded - 1.0)) / rounded
    return _patched(fast.apply("copysign", x), ~_is_ordinary(rounded), "log1p", x)


def power(x: Value, y: Value) -> Value:
    """The error grows with |y ln x|, to 2e-13 of the result near overflow."""
    code = x.code
    x, result = x.spread(), code.variable(code.constant(0.0, "double").spread())
    # The exponent is an argument, not structure, so small multiples of 1/2 are picked out as the kernel runs.
    simple = (y * 2.0).equals((y * 2.0).apply("floor")) & (abs(y) <= 8.0) if y.width == 1 else code.constant(0, "i1")
    if y.width == 1:
        with code.only_if(simple):
            result.store(code.constant(1.0, "double"))
            with code.only_if(y.differs(y.apply("floor"))):
                result.store(x.apply("sqrt"))
            with code.loop(0, abs(y).cast("fptosi", "i64")):
                result.store(result.load() * x)
            with code.only_if(y < 0.0):
                result.store(1.0 / result.load())
    with code.only_if(~simple):
        product = y * _log(x)
        scale, rest = _exp_parts(product)
        # Whole powers may be exact, as 10.0**2 is, and a step may rely on that.
        unusual = ~(_is_ordinary(x) & (abs(product) < 708.0)) | (
            y.equals(y.apply("floor")) & x.equals(x.apply("floor"))
        )
        result.store(_patched(rest.times_plus(scale, scale), unusual, "pow", x, y))
    return result.load()


def _sine(x: Value, quarter_turns: int, name: str) -> Value:
    r, k = _reduced(x, _HALF_PI, 3)
    k, square = k + quarter_turns, r * r
    sine = (r * square).times_plus(polynomial(square, sine_series(9)[1:]), r)
    magnitude = (k & 1).equals(0).choose(sine, polynomial(square, cosine_series(9)))
    signed = (magnitude.cast("bitcast", "i64") ^ ((k >> 1) << 63)).cast("bitcast", "double")
    return _patched(signed, abs(x) > 1e6, name, x)


def sin(x: Value) -> Value:
    return x.equals(0.0).choose(x, _sine(x, 0, "sin"))


def cos(x: Value) -> Value:
    return _sine(x, 1, "cos")
