"""Changes still to come in the values that depend on n alone: a switch of branch, a new power, or a period."""

import numpy as np

from stochcheck.engine import graph
from stochcheck.engine.graph import Node
from stochcheck.engine.interpreter import Interpreter
from stochcheck.engine.outlook import Timetable
from stochcheck.engine.reading.step import CHOICES, KINKS, WatchedStep

_PER_OCTAVE = 4
_SMOOTH_OCTAVES = 44  # beyond 2⁴⁴, a difference such as √(n + 1) − √n is mostly round-off
_SWITCH_OCTAVES = 330  # a comparison can still be followed to 10¹⁰⁰
_LATE_OCTAVES = 8  # what is still irregular over this many last octaves is taken to go on for ever
# The change of a local exponent within one octave that counts. A factor log n stays under it from n = 50, and
# 1/(n + m) falls under it at n = 9m.
_BEND = 0.06


def read_timetable(step: WatchedStep) -> Timetable:
    block = step.program.step + step.program.observe
    nodes = [node for node in step.nodes(block) if step.sources[node] == {"n"}]
    # Odd multiples of a prime, which fall in with no period and avoid the round numbers that schedules turn at.
    n = np.floor(2 ** np.arange(0, _SWITCH_OCTAVES, 1 / _PER_OCTAVE) * 1.0137)
    values = _evaluated(step, nodes, n)
    smooth = slice(_SMOOTH_OCTAVES * _PER_OCTAVE)
    bends = {node: n[smooth][_bends(n[smooth], values[node][smooth])] for node in nodes}
    late = 2.0 ** (_SMOOTH_OCTAVES - _LATE_OCTAVES)
    repeating = [node for node in nodes if np.sum(bends[node] > late) > _LATE_OCTAVES]
    regular = _not_built_on(nodes, repeating)

    switches = sorted({at for node in regular for at in _switches(step, node, nodes, n, values)})
    users = (each for each in graph.walk(block) if each not in bends)
    used = {arg for user in users for arg in user.args}
    changes = [bends[node][-1] for node in regular if node in used and bends[node].size]
    first_turns = [bends[node][0] for node in repeating]
    return Timetable(
        last_change=float(max([0, *switches, *changes, *first_turns])),
        switches=tuple(int(at) for at in switches if at < graph.EXACT_INTEGERS),
        repeats=bool(repeating),
    )


def _evaluated(step: WatchedStep, nodes: list[Node], n: np.ndarray) -> Interpreter:
    interpreter = Interpreter(set(nodes), step.counter_cells(n[:, None] - 1), n[:, None])
    interpreter.run(list(nodes))
    return interpreter


def _bends(n: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Where the exponent over the last octave differs from that over the one before, or the sign has changed."""
    values, octave = values.reshape(len(n), -1), _PER_OCTAVE
    log = np.log(abs(values))
    exponents = (log[octave:] - log[:-octave]) / np.log(n[octave:] / n[:-octave])[:, None]
    bent = np.zeros(values.shape, bool)
    bent[octave:-octave] = abs(exponents[octave:] - exponents[:-octave]) > _BEND
    bent[1:] |= abs(np.diff(np.sign(values), axis=0)) > 0
    return np.asarray(bent.any(1))


def _not_built_on(nodes: list[Node], excluded: list[Node]) -> list[Node]:
    tainted = set(excluded)
    for node in nodes:
        if not tainted.isdisjoint(node.args):
            tainted.add(node)
    return [node for node in nodes if node not in tainted]


def _side(node: Node, values: Interpreter) -> np.ndarray:
    """How many of the node's elements lie above their threshold, at each n."""
    margin = values.margin(node)
    return np.asarray(np.sign(margin).reshape(len(margin), -1).sum(1))


def _switches(step: WatchedStep, node: Node, nodes: list[Node], n: np.ndarray, values: Interpreter) -> list[float]:
    if node.op != "map" or node.detail not in CHOICES | KINKS:
        return []
    side = _side(node, values)
    # A margin that has only worn away to 0, as 1 − 0.9ⁿ does against 1, has not switched.
    decided = np.flatnonzero(np.isfinite(side) & (side != 0))
    turns = np.flatnonzero(np.diff(side[decided]))
    low, high, before = n[decided[turns]], n[decided[turns + 1]], side[decided[turns]]
    while np.any(high - low > np.maximum(1, high / graph.EXACT_INTEGERS * 4)):
        middle = np.floor((low + high) / 2)
        same = _side(node, _evaluated(step, nodes, middle)) == before
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    return list(high)
