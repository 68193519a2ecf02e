"""Draws for the interpreter: the same at every call, and spread more evenly than chance would."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from stochcheck.engine.graph import Node
from stochcheck.engine.interpreter import Rounds
from stochcheck.engine.process import child

LARGEST_UNIFORM = 1 - 2.0**-53


def stratified(rng: np.random.Generator, groups: int, count: int, size: int) -> np.ndarray:
    """Latin hypercubes, of shape (groups, count, size): each coordinate has one point in each of `count` strata."""
    strata = rng.permuted(np.broadcast_to(np.arange(count), (groups, size, count)), axis=2).swapaxes(1, 2)
    return ((strata + rng.random(strata.shape)) / count).clip(1 - LARGEST_UNIFORM, LARGEST_UNIFORM)


class Draws:
    """Draws of shape (points, count). With `groups`, they are that many independent hypercubes, end to end.

    In each hypercube, every second draw is the mirror image of the one before, if they are `paired`.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        seed: np.random.SeedSequence,
        shape: tuple[int, int],
        groups: int = 1,
        paired: bool = False,
    ) -> None:
        self._numbers = {node: number for number, node in enumerate(nodes)}
        self._seed, self._shape, self._groups, self._paired = seed, shape, groups, paired
        self._made: dict[tuple[Node, Rounds], np.ndarray] = {}

    def __call__(self, node: Node, rounds: Rounds) -> np.ndarray:
        if (node, rounds) not in self._made:
            rng = np.random.default_rng(child(self._seed, self._numbers[node], *rounds))
            count = self._shape[0] * self._shape[1] // self._groups // (1 + self._paired)
            drawn = stratified(rng, self._groups, count, node.size)
            if node.detail == "normal":
                drawn = special.ndtri(drawn)
            if self._paired:
                mirrored = {"normal": -drawn, "uniform": 1 - drawn, "magnitude": drawn}[str(node.detail)]
                drawn = np.stack([drawn, mirrored], 2)
            self._made[node, rounds] = drawn.reshape(*self._shape, *node.shape)
        return self._made[node, rounds]
