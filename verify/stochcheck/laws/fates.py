"""What a positive sequence does in the end, decided from a forecast's last three milestones."""

from collections.abc import Iterable
from enum import Enum

import numpy as np

# The milestones are 10¹⁹ apart, so a change of 0.02 in a logarithm is one of 0.0004 in an exponent.
_FLAT = 0.02
_SLIGHT = 0.1  # a factor log n adds 0.22 over the last stretch
_GROSS = 5.0  # more than any oscillation adds
_DYING = 0.7  # changes that shrink by this factor have a finite sum. Those of log log n shrink by 0.78
_UNDIMINISHED = 0.99
_ROUND_OFF = 1e-6


class Fate(Enum):
    VANISHES = "vanishes"
    LEVELS_OFF = "levels off"
    GROWS = "grows"
    UNCLEAR = "unclear"


def fate(logs: np.ndarray, milestones: np.ndarray) -> Fate:
    """From its logarithms at all readings. A steady drift of any size counts."""
    early, late = np.diff(logs[milestones])
    if logs[-1] == -np.inf or max(early, late) < -_GROSS:
        return Fate.VANISHES
    if min(early, late) > _GROSS:
        return Fate.GROWS
    moved = np.ptp(logs[milestones[1] :])  # a wobble may come back to where it was
    if moved <= _ROUND_OFF or moved <= min(_SLIGHT, _DYING * abs(early)):
        return Fate.LEVELS_OFF
    # A sequence is unbounded if its own rises do not shrink, and tends to 0 if those of its reciprocal do not.
    sign = np.sign(late)
    monotone = np.all(sign * np.diff(logs[milestones[0] :]) > 0)
    if monotone and np.expm1(sign * late) >= -_UNDIMINISHED * np.expm1(-sign * early):
        return Fate.GROWS if sign > 0 else Fate.VANISHES
    return Fate.UNCLEAR


def fate_of_a_ratio(logs: np.ndarray, milestones: np.ndarray) -> Fate:
    """The same, for the ratio to an envelope, whose exponent a user may have rounded."""
    early, late = np.diff(logs[milestones])
    if max(np.ptp(logs[milestones[1] :]), abs(2 * late - early)) <= _FLAT:
        return Fate.LEVELS_OFF
    found = fate(logs, milestones)
    return Fate.UNCLEAR if found is not Fate.LEVELS_OFF and abs(late) < _SLIGHT else found


def agreed(fates: Iterable[Fate]) -> Fate:
    """By all variants of a model."""
    found = set(fates)
    return found.pop() if len(found) == 1 else Fate.UNCLEAR


def of_a_sum(fates: Iterable[Fate]) -> Fate:
    return min(fates, key=[Fate.GROWS, Fate.UNCLEAR, Fate.LEVELS_OFF, Fate.VANISHES].index)
