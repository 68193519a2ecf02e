"""Gathers the readings of a step into an outlook."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from stochcheck.engine.ensemble import Compiled, Ensemble
from stochcheck.engine.interpreter import TooLong
from stochcheck.engine.model import Inapplicable, StillChanging
from stochcheck.engine.model.forecast import Forecaster
from stochcheck.engine.outlook import FarNoise, Kicks, Outlook, RoundOff, Timetable, Watch
from stochcheck.engine.process import child
from stochcheck.engine.reading import creep
from stochcheck.engine.reading.draws import Draws
from stochcheck.engine.reading.far_noise import read_far_noise
from stochcheck.engine.reading.kicks import CHANCES, STATES, compounding, largest_moves, tail_draws
from stochcheck.engine.reading.margins import is_tied, read_margins
from stochcheck.engine.reading.multipliers import read_streaks
from stochcheck.engine.reading.poles import has_a_pole
from stochcheck.engine.reading.round_off import round_off
from stochcheck.engine.reading.shadows import Shadows
from stochcheck.engine.reading.step import WATCHED, WatchedStep
from stochcheck.engine.reading.timetable import read_timetable
from stochcheck.engine.workers import Workers
from stochcheck.errors import StepError

History = Mapping[int, Mapping[str, np.ndarray]]  # some runs' fields at step 0, each power of two and the horizon

_MOST_WORK = 300_000  # numbers in one step of one run; the interpreter holds them all, for hundreds of runs
_ROUND_OFF_WORK = 200_000  # at each step that is read
_MARGIN_OCTAVES = 4
_FEWEST_RUNS = 16  # that must be left after those that diverged or left the event
_EARLY_STEPS = 0, 2, 16
_OVERFLOW_DEPTH = np.log(2.0**24)  # a kick of this chance lies within what a large experiment would meet
_OVERFLOW_STEPS = 256
_RELEASE_READINGS = 8
_RELEASE_HORIZONS = 4  # a strong push can take longer to undo than the start took to forget
_MOST_RELEASE_STEPS = 2**20


class Reader:
    """Readings are kept, since a longer horizon only adds to them. `simulated` counts the kernel's steps, over runs."""

    def __init__(self, compiled: Compiled, watch: Watch, seed: np.random.SeedSequence, workers: Workers) -> None:
        self.step, self._watch, self._seed, self._workers = WatchedStep(compiled), watch, seed, workers
        self.simulated = 0
        self._round_offs: dict[int, np.ndarray] = {}
        self._kicks: dict[int, tuple[np.ndarray, np.ndarray, float, np.ndarray]] = {}

    @cached_property
    def timetable(self) -> Timetable:
        with np.errstate(all="ignore"):
            return read_timetable(self.step)

    @cached_property
    def _forecaster(self) -> Forecaster:
        return Forecaster(self.step, self.timetable, self._continued, child(self._seed, 3))

    @cached_property
    def _shadows(self) -> Shadows:
        return Shadows(self.step, self._placed, child(self._seed, 7))

    def outlook(self, history: History, runs: int) -> Outlook:
        outlook = Outlook(timetable=self.timetable, no_forecast="the step is too large to read")
        with np.errstate(all="ignore"), suppress(TooLong, StepError):
            states = {n: self.step.flattened(fields, runs) for n, fields in history.items()}
            outlook = replace(outlook, round_off=self._shadows.with_history(self.round_off(states), states))
            states = self._counted(states)
            if not states:
                return replace(outlook, no_forecast="few of the runs are left")
            if self._watch.of_mean and self.step.draw_nodes:
                horizon = max(states)
                streaks = read_streaks(
                    self.step, states[horizon], horizon, self.timetable.switches, child(self._seed, 8)
                )
                outlook = replace(outlook, kicks=self.kicks(states), streaks=streaks)
            if (
                (self._watch.of_mean or self._watch.modelled)
                and self.step.draw_nodes
                and self.step.size
                and not self._watch.conditioned
            ):
                outlook = replace(outlook, can_overflow=self._can_overflow(states))
            if self._watch.open_ended:
                outlook = self._beyond_the_horizon(outlook, states)
        return outlook

    def _counted(self, states: Mapping[int, np.ndarray]) -> dict[int, np.ndarray]:
        """Only the runs that have neither diverged nor left the event that the law is conditioned on."""
        horizon = max(states)
        last = states[horizon]
        kept = (np.isfinite(last) | (last == states[0])).all(1) & ~np.isnan(
            self.step.value(last[:, None], horizon)
        ).any((1, 2))
        return {n: each[kept] for n, each in states.items()} if kept.sum() >= min(_FEWEST_RUNS, len(kept)) else {}

    def round_off(self, states: Mapping[int, np.ndarray]) -> RoundOff:
        for n in states.keys() - self._round_offs.keys():
            if not self._round_offs:
                round_off(self.step, states[n][:1], 1, self._seed)  # which finds the step's size
            if self.step.work > _MOST_WORK:
                raise TooLong
            runs = max(_ROUND_OFF_WORK // self.step.work, 2)
            self._round_offs[n] = round_off(
                self.step, states[n][:runs], max(min(n + 1, max(states)), 1), child(self._seed, 0)
            )
        sizes = [self._round_offs[n] for n in states]
        typical, worst = np.array([(each.mean(), each.max()) for each in sizes]).T
        ties = (n for n, each in states.items() if is_tied(self.step, each[:STATES], n + 1, child(self._seed, 2)))
        return RoundOff(np.array(list(states)), typical, worst, tied_from=next(ties, np.inf))

    def kicks(self, states: Mapping[int, np.ndarray]) -> Kicks:
        """At every second octave, and at the horizon."""
        steps = [n for n in states if n.bit_length() % 2 or n in (0, max(states))]
        for n in set(steps) - self._kicks.keys():
            where = self.step, states[n][:STATES], n + 1, child(self._seed, 1)
            self._kicks[n] = *largest_moves(*where), compounding(*where)
        readings = map(np.array, zip(*(self._kicks[n] for n in steps), strict=True))
        return Kicks(np.array(steps) + 1, CHANCES, *readings)

    def _can_overflow(self, states: Mapping[int, np.ndarray]) -> bool:
        """Steps are largest at first, and there a kick can throw a run to where they overshoot ever further."""
        horizon = max(states)
        if has_a_pole(self.step, states[0][0], 1, child(self._seed, 6)):
            return True
        for n in (n for n in _EARLY_STEPS if n in states and n < horizon):
            draws = tail_draws(self.step, len(states[n][:STATES]), child(self._seed, 6), np.array([_OVERFLOW_DEPTH]))
            kicked = self.step.after(states[n][:STATES, None], n + 1, draws).reshape(-1, self.step.size)
            steps = min(horizon - n - 1, _OVERFLOW_STEPS)
            if not np.isfinite(self.step.value(self._continued(kicked, n + 1, steps)[:, None], n + 1 + steps)).all():
                return True
        return False

    def _beyond_the_horizon(self, outlook: Outlook, states: Mapping[int, np.ndarray]) -> Outlook:
        late = dict(list(states.items())[-_MARGIN_OCTAVES - 1 :])
        outlook = replace(
            outlook,
            margins=read_margins(self.step, late, child(self._seed, 2)),
            event_margins=read_margins(self.step, late, child(self._seed, 2), of_the_step=False),
        )
        outlook = self._with_creep(outlook, dict(list(states.items())[-creep.OCTAVES - 1 :]))
        outlook = self._with_forecast(outlook, states) if self._watch.modelled else replace(outlook, no_forecast="")
        return (
            replace(outlook, far_noise=self._far_noise(states)) if self.step.draw_nodes and self.step.size else outlook
        )

    def _with_creep(self, outlook: Outlook, states: Mapping[int, np.ndarray]) -> Outlook:
        if 0 in states:
            return outlook
        step = self.step
        draws = Draws(step.draw_nodes, child(self._seed, 2), (len(states[max(states)]), 1))
        values = np.stack([step.value(step.after(x[:, None], n + 1, draws), n + 1)[:, 0] for n, x in states.items()])
        events = read_margins(self.step, states, child(self._seed, 2), of_the_step=False)
        drifts = creep.drifts(np.stack(list(states.values())))
        *_, earlier, _, _, _, latest = (each.std(0)[step.observed] for each in states.values())
        timeless = not any("n" in step.sources[node] for node in step.nodes(step.program.observe))
        outlook = replace(outlook, contracts=timeless and bool(np.any(latest < creep.CONTRACTED * earlier)))
        return replace(outlook, drifts=drifts, wanders=creep.wanders(np.concatenate([values, events], 2)))

    def _with_forecast(self, outlook: Outlook, states: Mapping[int, np.ndarray]) -> Outlook:
        try:
            return replace(outlook, forecast=self._forecaster.forecast(states), no_forecast="")
        except Inapplicable as reason:
            return replace(outlook, no_forecast=str(reason), still_changing=isinstance(reason, StillChanging))
        except TooLong:
            return replace(outlook, no_forecast="the step's loops grow with n")
        except (np.linalg.LinAlgError, StepError):
            return replace(outlook, no_forecast="the step is not defined all round the runs")

    def _far_noise(self, states: Mapping[int, np.ndarray]) -> FarNoise:
        horizon = max(states)
        steps = min(_RELEASE_HORIZONS * horizon, _MOST_RELEASE_STEPS)

        def release(start: np.ndarray) -> np.ndarray:
            stops = horizon + np.unique(np.linspace(steps // 2, steps, _RELEASE_READINGS).astype(int))
            values = self._placed(start, horizon, steps).advance(stops.tolist(), self._workers)[WATCHED]
            return np.asarray(values.reshape(len(stops), len(start), -1).mean(2))

        released: Callable[[np.ndarray], np.ndarray] | None = release if self._watch.of_mean else None
        return read_far_noise(self.step, states, self.timetable, child(self._seed, 4), released)

    def _placed(self, states: np.ndarray, n: int, steps: int) -> Ensemble:
        """Runs at these states after step n, which will take `steps` more. Run k always gets the same draws."""
        self.simulated += len(states) * steps
        ensemble = Ensemble(self.step.compiled, child(self._seed, 5), range(len(states)))
        for name, values in (self.step.split(states) | self.step.counters(np.full(len(states), n))).items():
            ensemble[name] = values
        ensemble.n = n
        return ensemble

    def _continued(self, states: np.ndarray, n: int, steps: int) -> np.ndarray:
        ensemble = self._placed(states, n, steps)
        ensemble.advance([n + steps], self._workers)
        return self.step.flattened({name: ensemble[name] for name in self.step.fields}, len(states))
