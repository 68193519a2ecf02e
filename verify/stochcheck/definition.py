"""A claim: a statement, the instances to try it on, and the false twins that keep its test honest."""

from __future__ import annotations

import inspect
import itertools
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stochcheck.errors import StochcheckError, near_matches
from stochcheck.verdict import Assumption, Verdict

Params = Mapping[str, Any]
assumed: ContextVar[list[Assumption] | None] = ContextVar("assumed", default=None)


@dataclass(frozen=True)
class Control:
    name: str
    overrides: Params


@dataclass(eq=False)
class Claim:
    """Made by `sc.claim`. Calling it calls the function, and gives the law."""

    id: str
    function: Callable[..., Any]
    statement: str
    source: str
    instances: Sequence[Params]
    expected: Verdict | None
    reconstructed: bool
    covers: tuple[str, ...]
    correction: str
    note: str
    controls: list[Control] = field(default_factory=list)
    home: str | None = None  # the file that made it, if that is not the one that defines its function

    def __call__(self, *args: Any, **params: Any) -> Any:
        return self.function(*args, **params)

    def __repr__(self) -> str:
        return f"<claim {self.id}>"

    def control(self, name: str, /, **overrides: Any) -> Claim:
        """Add a false twin: the same claim with these parameters changed. It must be refuted."""
        if not overrides or any(control.name == name for control in self.controls):
            raise StochcheckError(f"{self.id}: a control needs a name of its own, and a parameter to change")
        self.require_known(overrides, f"the control {name}")
        self.controls.append(Control(name, overrides))
        return self

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: each.default for name, each in self.parameters.items() if each.default is not each.empty}

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def file(self) -> Path:
        return Path(self.home or inspect.unwrap(self.function).__code__.co_filename).resolve()

    @property
    def code(self) -> str:
        """The function's source, with the controls that follow it."""
        try:
            lines, first = inspect.getsourcelines(self.function)
            rest = inspect.findsource(self.function)[0][first - 1 + len(lines) :]
        except OSError:  # typed at a prompt
            return ""
        controls = itertools.takewhile(lambda line: not re.match(r"\s*(@|def |class |if )", line), rest)
        return "".join([*lines, *controls]).rstrip()

    def takes(self, name: str) -> bool:
        return name in self.parameters or any(each.kind is each.VAR_KEYWORD for each in self.parameters.values())

    def require_known(self, names: Iterable[str], user: str) -> None:
        for name in names:
            if not self.takes(name):
                raise StochcheckError(
                    f"{self.id}: {user} sets {name!r}, which is not a parameter. {near_matches(name, self.parameters)}"
                )


def claim(
    id: str,
    *,
    statement: str = "",
    source: str = "",
    instances: Iterable[Params] = ({},),
    expected: str | None = None,
    reconstructed: bool = False,
    covers: Sequence[str] = (),
    correction: str = "",
    note: str = "",
) -> Callable[[Callable[..., Any]], Claim]:
    """Make a claim of a function that takes an instance's parameters and returns a law, or a dict of named laws.

    `statement` is LaTeX. `expected` is "supported", "proved" or "refuted"; by default, either of the first two will do.
    `reconstructed` marks a statement that the source does not give in full. `covers` lists the source's numbered
    statements that this checks. For a misprint, `correction` is the id of the claim that states it rightly.
    `note` is a remark that several claims share; the report gives it once above their findings.
    """
    if not isinstance(id, str) or not re.fullmatch(r"\w[\w.+-]*(/\w[\w.+-]*)*", id):
        raise StochcheckError(
            f'a claim needs an id of letters, digits, - and /, as in @sc.claim("demo/rate"), not {id!r}'
        )
    if expected not in (None, Verdict.SUPPORTED, Verdict.PROVED, Verdict.REFUTED):
        raise StochcheckError(f"{id}: expected must be 'supported', 'proved' or 'refuted', not {expected!r}")
    listed = instances if isinstance(instances, Sequence) else list(instances)
    if not listed or not all(isinstance(each, Mapping) for each in listed):
        raise StochcheckError(f"{id}: instances must be one or more dicts of parameters, as sc.grid(p=[0.5, 1]) gives")

    def define(function: Callable[..., Any]) -> Claim:
        verdict = None if expected is None else Verdict(expected)
        numbered = (covers,) if isinstance(covers, str) else tuple(covers)
        made = Claim(id, function, statement, source, listed, verdict, reconstructed, numbered, correction, note)
        for instance in listed:
            made.require_known(instance, "an instance")
        # Kept in the module, so that a claim is not lost when a later function takes its name, as in a loop.
        if (caller := sys._getframe(1)).f_locals is caller.f_globals:
            caller.f_globals.setdefault("_stochcheck_claims", []).append(made)
        return made

    return define


def grid(**axes: Any) -> list[dict[str, Any]]:
    """Every combination of the values. Grids can be joined with +.

    >>> grid(p=[0.5, 1], d=4)
    [{'p': 0.5, 'd': 4}, {'p': 1, 'd': 4}]
    """
    lists: list[Any] = [
        values if isinstance(values, Iterable) and not isinstance(values, str) else [values] for values in axes.values()
    ]
    plain = [values.tolist() if getattr(values, "ndim", 0) == 1 else values for values in lists]
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*plain)]


def assume(*assumptions: Assumption) -> None:
    """State, inside a claim, what the theorem assumes of this instance.

    An instance that fails one is left out, and one where it is unknown cannot refute. Controls run regardless.
    """
    if not all(isinstance(each, Assumption) for each in assumptions):
        raise StochcheckError(
            "sc.assume takes assumptions, such as sc.Assumption.that(p <= 1, 'steps are not summable')"
        )
    if (notes := assumed.get()) is not None:
        notes.extend(assumptions)
