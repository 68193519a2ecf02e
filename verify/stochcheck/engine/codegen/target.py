"""The processor that kernels are built for. What it offers changes a kernel's speed, and not its arithmetic."""

from functools import cache

import llvmlite.binding as llvm


@cache
def processor() -> dict[str, str]:
    return {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}


def _has(feature: str) -> bool:
    return f"+{feature}" in processor()["features"].split(",")


def fuses() -> bool:
    """Whether a multiplication and an addition can share one rounding, in hardware."""
    return _has("fma")


def has_slow_roots() -> bool:
    """Intel's AVX-512 units multiply at twice the width of AVX2, but take square roots no faster."""
    return _has("avx512f") and not processor()["cpu"].startswith("znver")


def accumulators() -> int:
    """How many running totals, each of a whole block, fit in the registers with room to spare."""
    return 5 if _has("avx512f") else 2
