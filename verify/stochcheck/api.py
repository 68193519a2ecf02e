"""Checking from Python, and showing the result in a terminal or a notebook."""

from typing import Any

from stochcheck.definition import Claim, claim
from stochcheck.laws.law import Law
from stochcheck.report import terminal
from stochcheck.results import ClaimResult
from stochcheck.runner.checking import Checker
from stochcheck.runner.discovery import find_one
from stochcheck.runner.settings import Settings


class Outcome(ClaimResult, kw_only=True):
    """A claim's result. It is true if the claim, and each of its controls, came out as expected."""

    def __bool__(self) -> bool:
        return self.as_expected

    def __repr__(self) -> str:
        return terminal.detail(self)

    def _repr_html_(self) -> str:
        from stochcheck.report.page import fragment

        return fragment(self)


def check(
    what: Claim | Law | dict[str, Law] | str, /, *, seed: int = 0, profile: str = "default", **params: Any
) -> Outcome:
    """Check a claim, the id of an installed one, or a bare law. Other keywords set parameters, as `--set` does."""
    if isinstance(what, str):
        chosen = find_one(what)
    else:
        chosen = what if isinstance(what, Claim) else claim("law")(lambda: what)
    chosen.require_known(params, "sc.check")
    result = Checker(chosen, Settings(seed, profile, params)).everything()
    if not isinstance(what, str | Claim):
        result = result.but(code="", replay="")
    return Outcome(**{name: getattr(result, name) for name in result.__struct_fields__})
