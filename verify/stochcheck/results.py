"""The record of a run, as `results.json` holds it. docs/results.md describes the format."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from stochcheck import files
from stochcheck.errors import StochcheckError
from stochcheck.verdict import Assumption, Evidence, Figure, Record, Verdict

FORMAT = 1
Plain = bool | int | float | str | None


def plain(value: Any) -> Plain:
    """A parameter as JSON can hold it, and the same in every process."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, int | str) or (isinstance(value, float) and np.isfinite(value)):
        return value
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(getattr(value, "__name__", value)))


def label(params: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:g}" if type(value) is float else f"{name}={value}" for name, value in params.items()
    )


class InstanceResult(Record, kw_only=True):
    params: dict[str, Plain]
    verdict: Verdict
    reason: str
    assumptions: list[Assumption] = []
    evidence: list[Evidence] = []  # one for each law

    @property
    def slack(self) -> float:
        return min(
            (each.slack for each in self.evidence if each.slack is not None and not np.isnan(each.slack)),
            default=np.inf,
        )


class ControlResult(Record, kw_only=True):
    name: str
    verdict: Verdict
    overrides: dict[str, Plain]
    instance: InstanceResult  # the first that was refuted, or else the last tried


class ClaimInfo(Record, kw_only=True):
    id: str
    expected: Verdict
    description: str = ""
    statement: str = ""
    source: str = ""
    reconstructed: bool = False
    covers: list[str] = []
    correction: str = ""
    note: str = ""


class ClaimResult(ClaimInfo, kw_only=True):
    verdict: Verdict
    reason: str
    instances: list[InstanceResult] = []
    controls: list[ControlResult] = []
    settings: dict[str, Plain] = {}  # from --set; the controls then do not count
    code: str = ""
    replay: str = ""
    seconds: float = 0.0

    @property
    def failed_controls(self) -> list[ControlResult]:
        return [] if self.settings else [each for each in self.controls if each.verdict != Verdict.REFUTED]

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expected and not self.failed_controls

    @property
    def telling_instance(self) -> InstanceResult | None:
        """The instance to show first: the first that shares the claim's verdict, or if all do, the tightest."""
        alike = [each for each in self.instances if each.verdict == self.verdict]
        if self.verdict != Verdict.SUPPORTED:
            return next(iter(alike), None)
        return min(alike, key=lambda each: each.slack, default=None)


class Provenance(Record, kw_only=True):
    seed: int
    profile: str
    started: str
    machine: str
    versions: dict[str, str]


class Results(Record, kw_only=True):
    format: int = FORMAT
    claims: list[ClaimResult]
    provenance: Provenance
    partial: bool = False  # the run was interrupted
    problems: list[str] = []  # files and plugins that could not be loaded
    figures: list[Figure] = []  # about the run as a whole, such as a sweep's map

    def to_json(self) -> bytes:
        return to_json(self)

    def save(self, path: Path) -> None:
        files.write_atomically(path, self.to_json())

    @classmethod
    def load(cls, path: Path) -> Results:
        """Reading a file executes nothing in it."""
        try:
            content = path.read_text(encoding="utf-8-sig")
            version = msgspec.json.decode(content, type=_Header).format
            if version > FORMAT:
                raise StochcheckError(
                    f"{path} has format {version}, and this stochcheck reads up to {FORMAT}. Upgrade it"
                )
            return msgspec.json.decode(content, type=cls)
        except OSError as error:
            raise StochcheckError(f"cannot read {path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise StochcheckError(f"{path} is not UTF-8 text. Save it as UTF-8, or run the claims again") from None
        except msgspec.ValidationError as error:
            raise StochcheckError(f"{path} is not a stochcheck results file: {error}") from None
        except msgspec.DecodeError as error:
            raise StochcheckError(f"{path} is truncated or damaged ({error}). Run the claims again") from None


class _Header(msgspec.Struct):
    format: int


def to_json(record: Any) -> bytes:
    """Strict JSON: inf and NaN become null."""
    return msgspec.json.encode(record, enc_hook=lambda value: value.item())
