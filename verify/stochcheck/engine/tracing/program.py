"""Trace a step, and what observes it, into a program."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from stochcheck.engine.graph import Block, Cell, Kind, Program
from stochcheck.engine.tracing import elementwise, indexing, layout, reductions  # noqa: F401 (they register handlers)
from stochcheck.engine.tracing.draws import TracedGenerator
from stochcheck.engine.tracing.purity import must_be_pure
from stochcheck.engine.tracing.state import Fields, TracedState
from stochcheck.engine.tracing.trace import Trace, active, node
from stochcheck.engine.tracing.traced import Traced
from stochcheck.errors import StepError, explain

Step = Callable[[Any, Any, Any], object]


def trace_program(
    step: Step, observe: Step, starts: Mapping[str, np.ndarray], per_run: set[str], where: str
) -> Program:
    """Every field but those in `per_run` is taken for shared data until the step assigns it."""
    known = {name: Cell(starts[name].shape, Kind.of(starts[name]) or Kind.BOOL) for name in per_run}

    def trace(checks_bodies: bool) -> Program:
        while True:
            cells = {name: known[name] for name in starts if name in known}
            shared = {name: start for name, start in starts.items() if name not in known}
            blocks = []
            for each in (step, observe):
                block, wanted = _trace_block(each, cells, shared, checks_bodies)
                known.update(wanted)
                blocks.append(block)
                if wanted:
                    break
            else:
                return Program(cells, *blocks)

    with must_be_pure(step, "the step"):
        first, second = trace(checks_bodies=False), trace(checks_bodies=True)
    if first.structure != second.structure or first.constant_values.tobytes() != second.constant_values.tobytes():
        raise StepError(
            f"the step gives different results from the same state and draws\n  at {where}\n"
            "  Draw from the step's `rng`, not from a new generator or the clock."
        )
    return first


def _trace_block(
    step: Step, cells: dict[str, Cell], shared: dict[str, np.ndarray], checks_bodies: bool
) -> tuple[Block, dict[str, Cell]]:
    trace = Trace(checks_bodies)
    token = active.set(trace)
    try:
        trace.fields = Fields(cells, shared)
        with np.errstate(all="ignore"):
            step(TracedState(), Traced(node("n", (), (), Kind.INT)), TracedGenerator())
        trace.fields.commit()
        trace.fields.check_sharing()
    except Exception as error:
        if not trace.fields.wanted:
            raise trace.refusal or StepError(explain(error)) from error
    finally:
        active.reset(token)
    if trace.refusal and not trace.fields.wanted:
        raise trace.refusal
    return trace.blocks[0], trace.fields.wanted
