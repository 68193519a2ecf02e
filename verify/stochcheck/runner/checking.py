"""From a claim to its result: instances, laws, controls."""

import hashlib
import time
from collections.abc import Callable, Hashable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from stochcheck.definition import Claim, Control, Params, assumed
from stochcheck.engine.sampling import Recording, Sampler
from stochcheck.errors import StochcheckError, explain
from stochcheck.laws.law import Law
from stochcheck.parameters import Ranges
from stochcheck.results import ClaimInfo, ClaimResult, ControlResult, InstanceResult, label, plain
from stochcheck.runner.cache import remembered
from stochcheck.runner.deciding import decide
from stochcheck.runner.discovery import is_installed
from stochcheck.runner.loading import prefer_folder_of
from stochcheck.runner.looks import SamplerFor
from stochcheck.runner.settings import ERROR_RATE, Settings
from stochcheck.verdict import Assumption, Evidence, Verdict, combined

_KEPT_SAMPLERS = 4  # controls mostly stop at the first instance, so only its samples are worth their memory


def describe(claim: Claim) -> ClaimInfo:
    return ClaimInfo(
        id=claim.id,
        expected=claim.expected or Verdict.SUPPORTED,
        description=claim.description,
        statement=claim.statement,
        source=claim.source,
        reconstructed=claim.reconstructed,
        covers=list(claim.covers),
        correction=claim.correction,
        note=claim.note,
    )


class Checker:
    """Checks one claim. An error in it becomes a verdict, so that it costs no other claim its result."""

    def __init__(self, claim: Claim, settings: Settings, on_progress: Callable[[str], None] = lambda _: None) -> None:
        self.claim, self._settings, self._on_progress = claim, settings, on_progress
        self.overrides = {name: value for name, value in settings.overrides.items() if claim.takes(name)}
        listed = claim.instances.draw(settings.seed) if isinstance(claim.instances, Ranges) else claim.instances
        self.instances = _distinct([{**instance, **self.overrides} for instance in listed], claim.defaults)
        self._samplers: dict[Hashable, Sampler] = {}

    def everything(self) -> ClaimResult:
        began, result = time.perf_counter(), self.statement()
        controls = [self.control(control) for control in self.claim.controls]
        return result.but(controls=controls, seconds=round(time.perf_counter() - began, 2))

    def statement(self) -> ClaimResult:
        """The claim on all its instances, without its controls."""
        return self.summary([self.instance(params) for params in self.instances])

    def summary(self, instances: list[InstanceResult]) -> ClaimResult:
        verdict = combined([each.verdict for each in instances])
        counted = [each for each in instances if each.verdict != Verdict.EXCLUDED]
        alike = [each for each in counted if each.verdict == verdict]
        if not alike:
            reason = "no instance meets the assumptions" + "".join(f": {each.reason}" for each in instances[:1])
        elif len(counted) > 1 and verdict in (Verdict.SUPPORTED, Verdict.PROVED):
            reason = f"on all {len(counted)} instances"
        else:
            reason = (f"at {label(alike[0].params)}: " if alike[0].params else "") + alike[0].reason
        info = describe(self.claim)
        if self.claim.expected is None and verdict in (Verdict.PROVED, Verdict.UNKNOWN):
            info.expected = Verdict.PROVED
        return ClaimResult(
            **{name: getattr(info, name) for name in info.__struct_fields__},
            verdict=verdict,
            reason=reason,
            instances=instances,
            settings=_plain(self.overrides),
            code=self.claim.code,
            replay=self.replay,
        )

    @property
    def replay(self) -> str:
        return self.replay_of(self.overrides)

    def replay_of(self, overrides: Params) -> str:
        file = [] if is_installed(self.claim) else [_nearby(self.claim.file)]
        own = Settings(self._settings.seed, self._settings.profile, overrides)
        return own.replay(*file, self.claim.id)

    def control(self, control: Control) -> ControlResult:
        """It stops at the first refuted instance."""
        tried = []
        for params in _distinct(self.instances, self.claim.defaults, control.overrides):
            tried.append(self.instance(params, control))
            if tried[-1].verdict in (Verdict.REFUTED, Verdict.ERROR):
                break
        verdict = combined([each.verdict for each in tried])
        shown = next(each for each in reversed(tried) if each.verdict == verdict)
        return ControlResult(name=control.name, verdict=verdict, overrides=_plain(control.overrides), instance=shown)

    def instance(
        self, params: Params, control: Control | None = None, despite_assumptions: bool = False
    ) -> InstanceResult:
        self._on_progress(f"control {control.name}" if control else label(_plain(params)))
        actual = {**params, **(control.overrides if control else {})}
        binding = not (control or despite_assumptions)
        assumptions: list[Assumption] = []
        result = InstanceResult(params=_plain(actual), verdict=Verdict.ERROR, reason="", assumptions=assumptions)
        prefer_folder_of(self.claim.file)  # for imports inside the claim's functions
        token = assumed.set(assumptions)
        try:
            laws = _named(self.claim.function(**actual))
            if binding and (failed := [each for each in assumptions if each.status == "fails"]):
                return result.but(
                    verdict=Verdict.EXCLUDED, reason=f"{failed[0].name} fails: {failed[0].reason}".strip(": ")
                )
            assumed.set([])  # they have been noted
            build = cache(lambda: _named(self.claim.function(**actual)))
            laws = {name: law.as_written(lambda name=name: build()[name]) for name, law in laws.items()}  # type: ignore[misc]
            evidence = self._judge(laws, self._seed(params), stop_at_refutation=control is not None)
        except (Exception, SystemExit) as error:
            return result.but(reason=explain(error))
        finally:
            assumed.reset(token)
        verdict = combined([each.verdict for each in evidence])
        deciding = [each for each in evidence if each.verdict == verdict]
        shown = deciding if verdict in (Verdict.SUPPORTED, Verdict.PROVED) else deciding[:1]
        reason = "; ".join((f"{each.name}: " if each.name else "") + each.reason for each in shown)
        if verdict == Verdict.REFUTED and binding and (unknown := [a for a in assumptions if a.status == "unknown"]):
            verdict, reason = (
                Verdict.INCONCLUSIVE,
                f"{reason}; but it is not known whether {unknown[0].name} holds here",
            )
        elif shown[0].remedy:
            reason += f". {shown[0].remedy}"
        return result.but(verdict=verdict, reason=reason, evidence=evidence)

    def _judge(self, laws: Mapping[str, Law], seed: np.random.SeedSequence, stop_at_refutation: bool) -> list[Evidence]:
        alpha, evidence = ERROR_RATE / len(self.instances) / len(laws), []
        for name, law in laws.items():
            sampler_for = self._sampler_for(seed)
            samplers = [sampler_for(recording) for recording in law.recordings]
            work = partial(_illustrated, law, sampler_for, self._settings.profile, alpha)
            found = remembered(law, samplers, (self._settings.profile, alpha), work) if self._settings.cache else work()
            evidence.append(found.but(name=name))
            if stop_at_refutation and evidence[-1].verdict == Verdict.REFUTED:
                break
        return evidence

    def _seed(self, params: Params) -> np.random.SeedSequence:
        """A control shares its instance's seed, and so its samples too where only the law differs."""
        values = {
            name: float(value) if type(value) is int else value
            for name, value in _plain(self.claim.defaults | dict(params)).items()
        }
        digest = hashlib.sha256(repr((self.claim.id, sorted(values.items()))).encode()).digest()
        return np.random.SeedSequence(self._settings.seed, spawn_key=np.frombuffer(digest[:16], "<u4").tolist())

    def _sampler_for(self, seed: np.random.SeedSequence) -> SamplerFor:
        """One sampler for each recording, however often it is asked for."""
        made: dict[int, tuple[Recording, Sampler]] = {}  # the recording is kept, so that its id stays its own

        def sampler_for(recording: Recording) -> Sampler:
            if id(recording) not in made:
                made[id(recording)] = recording, self._sampler(recording, seed)
            return made[id(recording)][1]

        return sampler_for

    def _sampler(self, recording: Recording, seed: np.random.SeedSequence) -> Sampler:
        sampler = recording.source.sampler(recording, seed, self._settings.workers)
        if sampler.identity is not None and len(self._samplers) < _KEPT_SAMPLERS:
            self._samplers.setdefault(sampler.identity, sampler)
        return self._samplers.get(sampler.identity, sampler)


def _illustrated(law: Law, sampler_for: SamplerFor, profile: str, alpha: float) -> Evidence:
    found = decide(law, sampler_for, profile, alpha)
    return found.but(figures=[*found.figures, *(draw() for draw in law.illustrations)])


def _named(returned: Any) -> Mapping[str, Law]:
    laws = returned if isinstance(returned, Mapping) else {"": returned}
    for law in laws.values() or [None]:
        if not isinstance(law, Law):
            raise StochcheckError(
                f"a claim must return a law or a dict of laws, such as sc.mean(…).is_O(…), not {type(law).__name__}"
            )
    return {str(name): law for name, law in laws.items()}


def _nearby(file: Path) -> str:
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)


def _plain(params: Params) -> dict[str, Any]:
    return {name: plain(value) for name, value in params.items()}


def _distinct(instances: list[Any], defaults: Params, overrides: Params | None = None) -> list[Params]:
    """Those that still differ once `overrides` is applied."""

    def key(params: Params) -> Hashable:
        merged = {**defaults, **params, **(overrides or {})}
        return frozenset((name, value if np.isscalar(value) else id(value)) for name, value in merged.items())

    first: dict[Hashable, Params] = {}
    for params in instances:
        first.setdefault(key(params), params)
    return list(first.values())
