"""How far the runs are from each of the step's clips, kinks and thresholds."""

from collections.abc import Mapping

import numpy as np

from stochcheck.engine.interpreter import joined
from stochcheck.engine.reading.draws import Draws
from stochcheck.engine.reading.step import CHOICES, COMPARISONS, KINKS, WatchedStep

_TIED = 2.0**-48  # relatively: sixteen roundings
_MOST_MARGINS = 1024  # beyond this, an even spread of them is followed


def read_margins(
    step: WatchedStep, history: Mapping[int, np.ndarray], seed: np.random.SeedSequence, of_the_step: bool = True
) -> np.ndarray:
    """Of shape (steps, runs, margins). A kink in the watched value changes no run's course, but an event does count."""
    program = step.program
    nodes = [node for node in step.nodes(program.step) if node.op == "map" and node.detail in CHOICES | KINKS]
    events = [node for node in step.nodes(program.observe) if node.op == "map" and node.detail in COMPARISONS]
    nodes = [node for node in nodes * of_the_step + events if "read" in step.sources[node]]
    rows = []
    for n, states in history.items():
        draws = Draws(step.draw_nodes, seed, (len(states), 1))
        values = step.interpret(program.step + program.observe, states[:, None], n + 1, draws)
        margins = [values.margin(node) if node in values.values else np.zeros((1, 1, node.size)) for node in nodes]
        row = joined([states[:, None, :0], *margins])[:, 0]
        rows.append(row[:, :: row.shape[1] // _MOST_MARGINS + 1])
    return np.stack(rows)


def is_tied(step: WatchedStep, states: np.ndarray, n: int, seed: np.random.SeedSequence) -> bool:
    """Whether step n compares two computed numbers that differ only by round-off, as a line search does in the end."""
    nodes = [node for node in step.nodes(step.program.step) if node.op == "map" and node.detail in COMPARISONS]
    nodes = [node for node in nodes if all("read" in step.sources[arg] for arg in node.args)]
    if not nodes:
        return False
    values = step.interpret(step.program.step, states[:, None], n, Draws(step.draw_nodes, seed, (len(states), 1)))
    compared = (node for node in nodes if node in values.values)
    sides = [(values.margin(node), values[node.args[0]]) for node in compared if node.args[0].shape == node.shape]
    return any(np.any((abs(margin) <= _TIED * abs(side)) & (side != np.rint(side))) for margin, side in sides)
