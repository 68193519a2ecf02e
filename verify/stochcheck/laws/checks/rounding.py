"""The floating-point floor. It is judged from the operands that each step really had, and not from the start."""

import numpy as np

from stochcheck.engine.outlook import Outlook
from stochcheck.verdict import Health

UNDERFLOW = 1e-280  # just above where products begin to lose digits
RELATIVE = 1e-9  # a difference this small beside the values themselves is never held against a claim
_CLEARANCE = 1e3  # a curve is followed until it comes this close to its floor


def round_off(outlook: Outlook, n: np.ndarray, worst: bool = False) -> np.ndarray:
    """At each checkpoint: the larger of the readings on either side of it."""
    if outlook.round_off is None:
        return np.full(len(n), UNDERFLOW)
    read = outlook.round_off
    sizes = np.nan_to_num(read.worst if worst else read.typical, nan=0, posinf=0)
    after = np.searchsorted(read.n, n).clip(max=len(sizes) - 1)
    return np.asarray(np.maximum(sizes[after], sizes[np.maximum(after - 1, 0)]) + UNDERFLOW)


def final_floor(outlook: Outlook) -> float:
    """What is smaller than this at the horizon cannot be told from round-off."""
    return float(_CLEARANCE * round_off(outlook, np.array([np.inf]), worst=True)[0])


def above_floor(outlook: Outlook, n: np.ndarray, level: np.ndarray) -> tuple[int, Health]:
    """How many leading checkpoints stand clear of round-off."""
    size, late = abs(level), n > n[-1] / 2
    if np.any(size[late] > round_off(outlook, n)[late]):
        return len(n), Health(name="floating-point floor", passed=True, detail="not reached")
    # A curve that ends at exactly 0 was coarse just before.
    coarse = size[(size > 0) & (size <= _CLEARANCE * round_off(outlook, n[-1:]))].min(initial=np.inf)
    floor = max(UNDERFLOW, _CLEARANCE * size[late].max(), _CLEARANCE * coarse if coarse < np.inf else 0)
    clear = int(np.max(np.flatnonzero(size > floor), initial=-1)) + 1
    detail = "the metric falls to round-off, and the window ends there"
    return clear, Health(name="floating-point floor", passed=True, detail=detail)


def truly_at_rest(outlook: Outlook) -> Health:
    """Floating point can land exactly on a point that repels, where exact arithmetic would never stay."""
    repels = bool(outlook.round_off and outlook.round_off.repels)
    return Health(
        name="stability",
        passed=not repels,
        detail="a rounding error would grow, so the runs may rest there by luck" if repels else "rounding errors fade",
        remedy="Add a little noise, or state the claim up to a step.",
    )


def no_tie_before(outlook: Outlook, n: float) -> Health:
    """Ties are looked for once an octave."""
    passed = not (outlook.round_off and 0 < outlook.round_off.tied_from < 2 * n)
    return Health(
        name="ties",
        passed=passed,
        detail="none seen" if passed else "by then a branch of the step turns on round-off",
        remedy="End the claim sooner, with steps=, or give that comparison a margin.",
    )
