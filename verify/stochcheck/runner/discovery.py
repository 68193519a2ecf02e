"""Where claims come from: installed plugins, files and folders."""

import fnmatch
import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from types import ModuleType

from stochcheck.definition import Claim
from stochcheck.errors import StochcheckError, explain, near_matches
from stochcheck.runner.loading import load_file

GROUP = "stochcheck.claims"


@dataclass
class Found:
    """`problems` names what was asked for and could not be loaded; `skipped`, other plugins that are broken."""

    claims: dict[str, Claim] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def add(self, name: str, load: Callable[[], ModuleType]) -> ModuleType | None:
        try:
            module = load()
        except (Exception, SystemExit) as error:
            self.problems.append(f"cannot load {name}: {explain(error)}")
            return None
        for claim in claims_in(module):
            first = self.claims.setdefault(claim.id, claim)
            if not same_claim(first, claim) and (clash := duplicate_message(first, claim)) not in self.problems:
                self.problems.append(clash)
        return module


def same_claim(first: Claim, second: Claim) -> bool:
    """The same definition, though its file may have been imported twice."""
    return (first.file, first.function.__code__) == (second.file, second.function.__code__) and (
        first is second or first.function.__globals__ is not second.function.__globals__
    )


def duplicate_message(first: Claim, second: Claim) -> str:
    places = " and ".join(f"{each.file}, line {each.function.__code__.co_firstlineno}" for each in (first, second))
    return f"the id {first.id} is used twice, in {places}. Rename one"


def claims_in(module: ModuleType) -> Iterator[Claim]:
    """A module's claims, including those in its lists and tuples, each once."""
    held = [
        each for value in list(vars(module).values()) for each in (value if type(value) in (list, tuple) else [value])
    ]
    yield from {id(each): each for each in held if isinstance(each, Claim)}.values()


def find(targets: Sequence[str]) -> Found:
    """Files and folders give their claims, and ids and globs choose among those; with no file, among the installed."""
    paths = [Path(target) for target in targets if Path(target).exists() or target.endswith(".py")]
    patterns = [target for target in targets if Path(target) not in paths]
    found = Found()
    for path in paths:
        _add_path(found, path)
    own, own_problems = dict(found.claims), len(found.problems)
    chosen = {} if any(fnmatch.filter(own, pattern) for pattern in patterns) else dict(own)
    if not paths or any(not fnmatch.filter(own, pattern) for pattern in patterns):
        _add_installed(found)
    for pattern in patterns:
        matches = fnmatch.filter(own, pattern) or fnmatch.filter(found.claims, pattern)
        if not matches:
            families = {f"{id.rsplit('/', 1)[0]}/*" for id in found.claims if "/" in id}
            hint = f"Did you mean '{pattern.rstrip('/')}/*'?" if f"{pattern.rstrip('/')}/*" in families else ""
            raise StochcheckError(
                "\n".join(
                    [f"no claim matches {pattern!r}. {hint or near_matches(pattern, found.claims)}", *found.problems]
                )
            )
        chosen |= {id: found.claims[id] for id in matches}
    if not targets:
        return found
    clashes = [text for text in found.problems[own_problems:] if any(text.startswith(f"the id {id} ") for id in chosen)]
    # A glob may have been meant to match the claims of a plugin that failed to load.
    asked = found.problems if any("*" in pattern for pattern in patterns) else found.problems[:own_problems] + clashes
    return Found(chosen, asked, [text for text in found.problems if text not in asked])


def _add_path(found: Found, path: Path) -> None:
    if not path.exists():
        raise StochcheckError(
            f"there is no file {path}. {near_matches(path.name, (f.name for f in path.parent.glob('*.py')))}"
        )
    if path.is_file() and path.suffix != ".py":
        raise StochcheckError(f"{path} is not a Python file. Claims are read from .py files")
    modules = [
        found.add(str(file), partial(load_file, file)) for file in ([path] if path.is_file() else claim_files(path))
    ]
    if None not in modules and not any(any(claims_in(module)) for module in modules if module):
        found.problems.append(f"{path} has no claims. Mark a function with @sc.claim(id)")


def claim_files(folder: Path) -> list[Path]:
    """Importing a file runs it, so scripts that never mention a claim, and virtual environments, are left alone."""
    return [
        file
        for file in sorted(folder.rglob("*.py"))
        if not any(part.startswith(".") or part == "site-packages" for part in file.relative_to(folder).parts)
        and mentions_claims(file)
    ]


def mentions_claims(file: Path) -> bool:
    text = file.read_bytes()
    return any(word in text and (b"stochcheck" in text or b"sc." + word in text) for word in (b"claim", b"suite"))


def _add_installed(found: Found) -> None:
    def scan(name: str) -> None:
        module = found.add(f"the plugin module {name}", partial(importlib.import_module, name))
        for inner in pkgutil.iter_modules(getattr(module, "__path__", [])):
            if inner.name != "__main__":
                scan(f"{name}.{inner.name}")

    for module in _plugin_modules():
        scan(module)


@cache
def _plugin_modules() -> list[str]:
    return sorted({entry.module for entry in metadata.entry_points(group=GROUP)})


def is_installed(claim: Claim) -> bool:
    roots = [sys.modules.get(module) for module in _plugin_modules()]
    places = [place for root in roots if root for place in getattr(root, "__path__", [root.__file__])]
    return any(claim.file.is_relative_to(Path(place).resolve()) for place in places)


def find_one(target: str) -> Claim:
    """The one claim that an id, a file, or FILE.py:ID names."""
    file, colon, id = target.rpartition(".py:")
    found = find([f"{file}.py", id] if colon else [target])
    if found.problems:
        raise StochcheckError("\n".join(found.problems))
    if len(found.claims) != 1:
        raise StochcheckError(f"{target} names {len(found.claims)} claims. Name one, by its id or as FILE.py:ID")
    return next(iter(found.claims.values()))
