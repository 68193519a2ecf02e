"""Finished verdicts, kept so that a run that was interrupted or repeated does only what is new."""

import hashlib
import platform
from collections.abc import Callable, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path

import msgspec

from stochcheck import files
from stochcheck.engine.codegen.target import processor
from stochcheck.engine.sampling import Sampler
from stochcheck.fingerprint import fingerprint
from stochcheck.laws.law import Law
from stochcheck.results import to_json
from stochcheck.verdict import Evidence, Verdict


def remembered(law: Law, samplers: Sequence[Sampler], choices: object, work: Callable[[], Evidence]) -> Evidence:
    """The key holds each process as traced, so data that a claim has read counts too.

    An outside optimizer has no key.
    """
    identities = [sampler.identity for sampler in samplers]
    if None in identities or not law.cacheable:
        return work()
    key = hashlib.sha256(_harness() + repr((identities, choices)).encode() + fingerprint(law)).hexdigest()
    if entry := files.recall("results", key):
        return msgspec.json.decode(entry, type=Evidence)
    evidence = work()
    if evidence.verdict != Verdict.UNKNOWN:  # which may come of a time-out
        files.remember("results", key, to_json(evidence))
    return evidence


@cache
def _harness() -> bytes:
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    versions = [metadata.version(name) for name in ("numpy", "scipy", "sympy", "llvmlite", "z3-solver")]
    return hashlib.sha256(source + repr((versions, platform.python_version(), processor())).encode()).digest()
