"""What a user chooses about a run."""

import os
import platform
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from stochcheck.engine.workers import Workers
from stochcheck.errors import StochcheckError, near_matches, whole_number
from stochcheck.results import Provenance

PROFILES = {"quick": 1e9, "default": 1e10, "thorough": 1e11}  # coordinate-steps for one law on one instance
ERROR_RATE = 0.005  # for a whole claim


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    profile: str = "default"
    overrides: Mapping[str, Any] = field(default_factory=dict)
    workers: Workers = None
    cache: bool = False  # take finished verdicts from the cache, and keep new ones there

    def __post_init__(self) -> None:
        whole_number("seed", self.seed, 0)
        if self.profile not in PROFILES:
            raise StochcheckError(f"there is no profile {self.profile!r}. {near_matches(self.profile, PROFILES)}")

    def replay(self, *targets: str) -> str:
        settings = [word for name, value in self.overrides.items() for word in ("--set", f"{name}={value}")]
        return shlex.join(
            ["stochcheck", "run", *targets, *settings, "--seed", str(self.seed), "--profile", self.profile]
        )

    def provenance(self) -> Provenance:
        versions = {name: metadata.version(name) for name in ("stochcheck", "numpy", "scipy", "sympy", "llvmlite")}
        return Provenance(
            seed=self.seed,
            profile=self.profile,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            machine=f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
            versions={"python": platform.python_version(), **versions},
        )
