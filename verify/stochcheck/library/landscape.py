"""Objectives built from functions of one variable, whose whole critical set can therefore be derived."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.linalg import block_diag

from stochcheck.errors import StochcheckError
from stochcheck.library.objective import Objective
from stochcheck.library.profiles import Profile


@dataclass(frozen=True)
class Component:
    """A connected part of the critical set: for each of the objective's radii and coordinates, where it sits."""

    position: tuple[float, ...]
    point: np.ndarray  # one of its points
    value: float
    dimension: int
    kind: Literal["regular minimum", "manifold of minima", "strict saddle", "degenerate"]


@dataclass(frozen=True)
class Block:
    """A profile of each of `size` coordinates, or of their radius."""

    profile: Profile
    size: int
    radial: bool

    @cached_property
    def stops(self) -> list[float]:
        zeros = self.profile.zeros(1)
        if not zeros:
            raise StochcheckError(f"the critical points of {self.profile.formula} are not known")
        return [zero for zero in zeros if zero >= 0 or not self.radial]

    def value(self, x: Any) -> Any:
        return self.profile.of_square[0](x @ x) if self.radial else np.sum(self.profile.function()(x))

    def gradient(self, x: Any) -> Any:
        return (
            2 * self.profile.of_square[1](x @ x) * x
            if self.radial
            else np.broadcast_to(self.profile.function(1)(x), x.shape)
        )

    def hessian(self, x: np.ndarray) -> np.ndarray:
        if self.radial:
            _, first, second = self.profile.of_square
            return 2 * first(x @ x) * np.eye(self.size) + 4 * second(x @ x) * np.outer(x, x)
        return np.eye(self.size) * self.profile.function(2)(x)

    def coordinates(self, x: Any) -> Any:
        return np.linalg.norm(x, axis=0, keepdims=True) if self.radial else x

    def nearest(self, x: Any) -> Any:
        coordinates = self.coordinates(x)
        nearest = np.full_like(coordinates, self.stops[0])
        for low, high in itertools.pairwise(self.stops):
            nearest = np.where(coordinates > (low + high) / 2, high, nearest)
        return nearest


@dataclass(frozen=True, eq=False)
class Landscape(Objective):
    """A sum of profiles of single coordinates and of radii, perhaps rotated. Its whole critical set is known."""

    blocks: tuple[Block, ...]
    rotation: np.ndarray | None = None

    d = property(lambda self: sum(block.size for block in self.blocks))

    def rotated(self, seed: int = 0) -> Landscape:
        """Under a uniformly random orthogonal map, so that no axis is special."""
        q, r = np.linalg.qr(np.random.default_rng(seed).standard_normal((self.d, self.d)))
        return replace(self, rotation=q * np.sign(np.diag(r)))

    def point(self, *coordinates: float) -> np.ndarray:
        """The point with these coordinates before rotation. The last is repeated as needed."""
        return self._outward(np.array([*coordinates, *[coordinates[-1]] * self.d], float)[: self.d])

    def _outward(self, y: Any) -> Any:
        return y if self.rotation is None else y @ self.rotation

    def _each(self, method: str, x: Any) -> list[Any]:
        y = x if self.rotation is None else self.rotation @ x
        starts = np.cumsum([0, *(block.size for block in self.blocks)])
        return [
            getattr(block, method)(y[start : start + block.size])
            for block, start in zip(self.blocks, starts, strict=False)
        ]

    def _joined(self, method: str, x: Any) -> Any:
        parts = self._each(method, x)
        return np.concatenate(parts) if parts[1:] else parts[0]

    def value(self, x: Any) -> Any:
        return sum(self._each("value", x))

    def gradient(self, x: Any) -> Any:
        return self._outward(self._joined("gradient", x))

    def hessian(self, x: np.ndarray) -> np.ndarray:
        return self._outward(self._outward(block_diag(*self._each("hessian", x))).T)

    def coordinates(self, x: Any) -> Any:
        """The radii and single coordinates that the value depends on."""
        return self._joined("coordinates", x)

    def nearest(self, x: Any) -> Any:
        """The position of the nearest component of the critical set."""
        return self._joined("nearest", x)

    def distance(self, x: Any, position: Any = None) -> Any:
        """To the component at `position`, or to the whole critical set."""
        return np.linalg.norm(self.coordinates(x) - (self.nearest(x) if position is None else position))

    def critical_value(self, position: Any) -> Any:
        return sum(np.sum(block.profile.function()(position[span])) for block, span in self._spans())

    def _spans(self) -> list[tuple[Block, slice]]:
        ends = np.cumsum([1 if block.radial else block.size for block in self.blocks]).tolist()
        return [(block, slice(start, end)) for block, start, end in zip(self.blocks, [0, *ends], ends, strict=False)]

    def component(self, position: Sequence[float]) -> Component:
        at, spans = np.array(position, float), self._spans()
        point = self._outward(
            np.concatenate([np.pad(at[span], (0, block.size - len(at[span]))) for block, span in spans])
        )
        dimension = sum(block.size - 1 for block, span in spans if block.radial and at[span][0] > 0)
        curvatures = np.linalg.eigvalsh(self.hessian(point))
        kind: Any = "manifold of minima" if dimension else "regular minimum"
        kind = (
            "strict saddle"
            if curvatures[0] < -1e-9
            else "degenerate"
            if np.sum(curvatures < 1e-9) > dimension
            else kind
        )
        return Component(tuple(at.tolist()), point, float(self.value(point)), dimension, kind)

    @property
    def components(self) -> list[Component]:
        choices = [block.stops for block, span in self._spans() for _ in range(span.start, span.stop)]
        if np.prod([len(each) for each in choices], dtype=float) > 10_000:
            raise StochcheckError("there are over 10,000 components. Ask for one, with f.component(f.nearest(x))")
        return [self.component(position) for position in itertools.product(*choices)]

    def curvature_near(self, minimiser: np.ndarray, radius: float) -> tuple[float, float]:
        """Bounds on the Hessian's eigenvalues in a ball around an isolated critical point."""
        position = self.nearest(minimiser)
        # Around the centre of a radial block, the tangential curvature f′(r)/r is an average of f″.
        ranges = [
            block.profile.extremes(2, c - radius, c + radius)
            for block, span in self._spans()
            for c in set(position[span])
        ]
        if None in ranges or self.component(position).dimension:
            raise StochcheckError(
                "curvature is bounded only around an isolated point, of a profile that sympy can analyse"
            )
        return min(each[0] for each in ranges if each), max(each[1] for each in ranges if each)

    def _largest(self, order: int) -> list[float] | None:
        ranges = [block.profile.extremes(order) for block in self.blocks]
        return None if None in ranges else [max(map(abs, each)) for each in ranges if each]

    @cached_property
    def G(self) -> Any:
        slopes = self._largest(1)
        counts = [span.stop - span.start for _, span in self._spans()]
        return float(np.sqrt(np.square(slopes) @ counts)) if slopes else None

    @cached_property
    def L(self) -> Any:
        curvatures = self._largest(2)
        return max(curvatures) if curvatures else None

    def _sublevels(self) -> tuple[bool | None, str]:
        ends, heights = [block.profile.ends(0) for block in self.blocks], self.blocks[0].profile.extremes(0)
        if None in ends:
            return super()._sublevels()
        lowest = min(min(each) for each in ends if each)
        if lowest == np.inf:
            return True, "f tends to ∞ in every direction"
        if self._spans()[-1][1].stop == 1 and heights is None:
            return super()._sublevels()
        tends_to_top = self._spans()[-1][1].stop == 1 and heights is not None and lowest >= heights[1]
        return (
            tends_to_top,
            "f tends to its supremum in every direction" if tends_to_top else "f stays under its supremum along a ray",
        )

    def _gradient_sublevels(self) -> tuple[bool | None, str]:
        ends = [block.profile.ends(1) for block in self.blocks]
        if None in ends:
            return super()._gradient_sublevels()
        least = min(abs(slope) for each in ends if each for slope in each)
        return least > 0, f"far out, the least slope tends to {least:g}"
