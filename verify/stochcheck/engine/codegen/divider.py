"""Quotients and square roots by multiplication, since most steps would otherwise wait on the processor's divider.

Both give the divider's own bits. Where that cannot be shown for every run of a block, the divider is used after all.
"""

from stochcheck.engine.codegen import target
from stochcheck.engine.codegen.elementary import polynomial
from stochcheck.engine.codegen.ir import Value, joined

_REGISTER = 8  # doubles in an AVX-512 register


def divide_by_common(x: Value, divisor: Value) -> Value:
    """For a divisor that many numbers share, so that its reciprocal is found once.

    One correction rounds it rightly unless something underflows: Brisebarre, Muller and Raina, IEEE Transactions on
    Computers 53 (2004). A NaN, an infinity or a zero fails the last comparison.
    """
    if x.width == 1 or not target.fuses():
        return x / divisor
    reciprocal = ((abs(divisor) > 2.0**-200) & (abs(divisor) < 2.0**200)).choose(1.0 / divisor, 0.0)
    rough = x * reciprocal
    quotient = (-rough).apply("fma", divisor, x).apply("fma", reciprocal, rough)
    return quotient.unless(~(abs(quotient) > 2.0**-700), lambda: x / divisor)


def sqrt(x: Value) -> Value:
    """A series refines the processor's estimate of 1/√x, which is good to 2⁻¹⁴.

    A last Newton step is taken both a little short and a little long. If the two round alike, so does the true root.
    """
    if x.width == 1 or not target.has_slow_roots():
        return x.apply("sqrt")
    estimate = _reciprocal_root(x)
    rough = x * estimate
    error = (-rough).apply("fma", estimate, 1.0)
    root = (rough * error).times_plus(polynomial(error, [1 / 2, 3 / 8, 5 / 16]), rough)
    step = (-root).apply("fma", root, x) * estimate
    short, long = (step.apply("fma", 0.5 + margin, root) for margin in (-(2.0**-14), 2.0**-14))
    return short.unless(~(short.equals(long) & (x > 2.0**-800)), lambda: x.apply("sqrt"))


def _reciprocal_root(x: Value) -> Value:
    code = x.code
    registers = [x.shuffle(x, range(first, first + _REGISTER)) for first in range(0, x.width, _REGISTER)]
    parts = [
        code.call("llvm.x86.avx512.rsqrt14.pd.512", [each, each, code.constant(-1, "i8")], "double", _REGISTER)
        for each in registers
    ]
    return joined(parts, 1)[0]
