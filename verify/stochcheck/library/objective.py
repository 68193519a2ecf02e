"""What an objective offers, and what it knows about itself."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from stochcheck.verdict import Assumption


class Objective(ABC):
    """`value` and `gradient` work inside a step. G bounds the gradient and L the curvature: inf if nothing does."""

    d: int
    G: Any = None  # a float, or None if it is not known
    L: Any = None

    @abstractmethod
    def value(self, x: Any) -> Any: ...

    @abstractmethod
    def gradient(self, x: Any) -> Any: ...

    @abstractmethod
    def hessian(self, x: np.ndarray) -> np.ndarray: ...

    @property
    def lipschitz_and_smooth(self) -> Assumption:
        known = self.G is not None and self.L is not None
        holds = False if np.inf in (self.G, self.L) else True if known else None
        constants = ", ".join(
            f"{name} is unknown" if c is None else f"{name} = {c:.4g}" for name, c in (("G", self.G), ("L", self.L))
        )
        return Assumption.that(holds, "bounded gradient and curvature", constants)

    @property
    def bounded_sublevels(self) -> Assumption:
        holds, reason = self._sublevels()
        return Assumption.that(holds, "bounded sublevel sets", reason)

    @property
    def bounded_gradient_sublevels(self) -> Assumption:
        holds, reason = self._gradient_sublevels()
        return Assumption.that(holds, "bounded gradient sublevel sets", reason)

    def _sublevels(self) -> tuple[bool | None, str]:
        return None, "its behaviour at infinity was not derived"

    _gradient_sublevels = _sublevels
