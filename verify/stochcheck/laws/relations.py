"""Deciding between an interval and a claimed value."""

from typing import Any, Literal

import numpy as np

from stochcheck.laws.envelope import Envelope

Relation = Literal["at most", "at least", "equal to"]
TOLERANCE = 0.05  # a bound that holds with equality could never be supported without one
CLOSELY = 0.01  # support that leans on the tolerance asks for more runs, until it needs no more than this
LOOSE = 0.5  # with this share of a bound to spare, the instance says little about it


def curve_of(formula: Any) -> Any:
    """A sympy formula or a number, or else a Python function of an array of steps."""
    return formula if callable(formula) and not hasattr(formula, "free_symbols") else Envelope(formula)


def excess(relation: Relation, claimed: Any, low: Any, high: Any) -> tuple[Any, Any]:
    """The least and the most by which a value in [low, high] breaks the relation. Negative means it holds."""
    over, under = (low - claimed, high - claimed), (claimed - high, claimed - low)
    if relation == "equal to":
        return np.maximum(over[0], under[0]), np.maximum(over[1], under[1])
    return over if relation == "at most" else under


def looseness(spare: float) -> str:
    """`spare` is the share of the bound that the value keeps away from it."""
    if not spare > LOOSE:
        return ""
    return "; the instance is not tight" + (f", with {spare:.0%} of the bound to spare" if spare < 1 - CLOSELY else "")
