"""A denominator that some draw takes through 0. However rare that draw is, the quotient then has no mean."""

import numpy as np
from scipy import special

from stochcheck.engine.graph import Node
from stochcheck.engine.interpreter import DrawSource, Rounds, joined
from stochcheck.engine.reading.draws import LARGEST_UNIFORM, Draws
from stochcheck.engine.reading.step import WatchedStep

_SCORES = np.linspace(-11, 11.1, 64)  # in standard deviations: as far out as any other reading goes
_MOST_TRIED = 6  # draws, and denominators
_REFINEMENTS = 8  # each narrows the bracket 63-fold
_DISTANCES = np.array([1e-6, 1e-9])  # from the root. A simple pole is a thousand times larger at the second
_BLOWS_UP = 300.0


def has_a_pole(step: WatchedStep, state: np.ndarray, n: int, seed: np.random.SeedSequence) -> bool:
    """Whether the watched value after step n has one. A quotient of signs, or one that cancels, does not."""
    quotients = [node for node in step.nodes(step.program.step) if node.op == "map" and node.detail == "divide"]
    denominators = [node.args[1] for node in quotients if "draw" in step.sources[node.args[1]]]
    ordinary, states = Draws(step.draw_nodes, seed, (1, 1)), state[None, None]
    for drawn in step.draw_nodes[:_MOST_TRIED]:
        for denominator in denominators[:_MOST_TRIED]:
            scores = _SCORES
            for _ in range(_REFINEMENTS):
                values = step.interpret(step.program.step, states, n, _held(ordinary, drawn, scores)).values
                signs = np.sign(joined([values.get(denominator, states[..., :0])])[0])
                flips = np.flatnonzero((signs[1:] * signs[:-1] < 0).any(1))
                if not flips.size:
                    break
                scores = np.linspace(scores[flips[0]], scores[flips[0] + 1], len(_SCORES))
            else:
                after = step.after(states, n, _held(ordinary, drawn, scores[0] + _DISTANCES))
                near, nearer = abs(step.value(after, n) - step.value(states, n)).max(2)[0, [0, -1]]
                if nearer > _BLOWS_UP * near:
                    return True
    return False


def _held(ordinary: DrawSource, chosen: Node, scores: np.ndarray) -> DrawSource:
    """Every element of one draw lies at each of the `scores` in turn."""
    values = scores if chosen.detail == "normal" else special.ndtr(scores).clip(max=LARGEST_UNIFORM)

    def draw(node: Node, rounds: Rounds) -> np.ndarray:
        if node is not chosen:
            return ordinary(node, rounds)
        return np.multiply.outer(values[None], np.ones(node.shape))

    return draw
