"""Claims and their controls as pytest items. Nothing heavy is imported until a claim turns up."""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from stochcheck.definition import Claim, Control
    from stochcheck.results import ClaimResult
    from stochcheck.runner.checking import Checker
    from stochcheck.runner.settings import Settings

_SEEN: pytest.StashKey[dict[str, Claim]] = pytest.StashKey()
_CHECKER: pytest.StashKey[Checker] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("stochcheck")
    group.addoption("--stochcheck-seed", type=int, default=0, metavar="N", help="the seed of all draws (default 0)")
    group.addoption(
        "--stochcheck-profile",
        choices=["quick", "default", "thorough"],
        default="default",
        help="the cap on work for each instance",
    )
    group.addoption("--stochcheck-cache", action="store_true", help="accept verdicts from the cache of finished work")
    group.addoption("--stochcheck-report", type=Path, metavar="DIR", help="write results.json and index.html to DIR")
    parser.addini("stochcheck_paths", "files and folders whose claims are collected", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "stochcheck: a stochcheck claim, or one of its controls")
    config.addinivalue_line("markers", "stochcheck_control: a false twin of a claim, which must be refuted")
    config.stash[_SEEN] = {}
    if config.option.stochcheck_seed < 0:
        raise pytest.UsageError("--stochcheck-seed must be 0 or more")
    for path in config.getini("stochcheck_paths"):
        if not path.exists():
            raise pytest.UsageError(f"stochcheck_paths names {path}, which does not exist")
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        visited = [(config.invocation_params.dir / each).resolve() for each in config.args]
        paths = [path.resolve() for path in config.getini("stochcheck_paths")]
        config.args += [str(path) for path in paths if not any(path.is_relative_to(each) for each in visited)]
    if config.option.stochcheck_report and not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Reporter(config))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    roots = parent.config.getini("stochcheck_paths")
    if file_path.suffix == ".py" and any(file_path.resolve().is_relative_to(root.resolve()) for root in roots):
        from stochcheck.runner.discovery import mentions_claims

        return ClaimFile.from_parent(parent, path=file_path) if mentions_claims(file_path) else None
    return None


def pytest_pycollect_makeitem(collector: pytest.Collector, obj: object) -> list[pytest.Item] | None:
    definition = sys.modules.get("stochcheck.definition")
    if definition is None:
        return None
    claims = [each for each in (obj if type(obj) in (list, tuple) else [obj]) if type(each) is definition.Claim]  # type: ignore[attr-defined]
    return [item for claim in claims for item in _items(collector, claim)] if claims else None


class ClaimFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from stochcheck.errors import explain
        from stochcheck.runner.discovery import claims_in
        from stochcheck.runner.loading import load_file

        try:
            module = load_file(self.path)
        except Exception as error:
            raise self.CollectError(explain(error)) from None
        for claim in claims_in(module):
            yield from _items(self, claim)


def _items(collector: pytest.Collector, claim: Claim) -> Iterator[pytest.Item]:
    from stochcheck.runner.discovery import duplicate_message, same_claim

    seen = collector.config.stash[_SEEN]
    if claim.id in seen:
        if not same_claim(seen[claim.id], claim):
            raise collector.CollectError(duplicate_message(seen[claim.id], claim))
        return
    seen[claim.id] = claim
    yield ClaimItem.from_parent(collector, name=claim.id, claim=claim, control=None)
    for control in claim.controls:
        yield ClaimItem.from_parent(collector, name=f"{claim.id}[{control.name}]", claim=claim, control=control)


def _settings(config: pytest.Config) -> Settings:
    from stochcheck.runner.settings import Settings

    return Settings(
        config.option.stochcheck_seed, config.option.stochcheck_profile, cache=config.option.stochcheck_cache
    )


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: Claim, control: Control | None, **options: Any) -> None:
        super().__init__(**options)
        self.claim, self.control = claim, control
        self.result: ClaimResult | None = None
        self.add_marker("stochcheck")
        if control:
            self.add_marker("stochcheck_control")

    def runtest(self) -> None:
        from stochcheck.report import terminal
        from stochcheck.runner.checking import Checker

        # Only the latest checker is kept: its controls come next, and reuse its samples.
        checker = self.config.stash.get(_CHECKER, None)
        if checker is None or checker.claim is not self.claim:
            checker = self.config.stash[_CHECKER] = Checker(self.claim, _settings(self.config))
        if self.control:
            twin = checker.control(self.control)
            self.result, verdict, expected = checker.summary([]).but(controls=[twin]), twin.verdict, "refuted"
            message = f"the control is {verdict}, and must be refuted\n{twin.instance.reason}\nreplay: {checker.replay}"
        else:
            self.result = checker.statement()
            verdict, expected = self.result.verdict, self.result.expected
            message = terminal.detail(self.result, only_surprises=True).removeprefix("FAIL ")
        properties = {"claim": self.claim.id, "verdict": verdict, "expected": expected, "replay": checker.replay}
        self.user_properties += [(f"stochcheck_{name}", str(value)) for name, value in properties.items()]
        if verdict != expected:
            pytest.fail(message, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.claim.function.__code__.co_firstlineno - 1, f"claim {self.name}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    report = yield
    if call.when == "call" and isinstance(item, ClaimItem) and item.result is not None:
        from stochcheck.results import to_json

        if item.config.option.stochcheck_report:
            report.stochcheck = to_json(item.result).decode()  # text, so that xdist can send it
        item.result = None
    return report


class _Reporter:
    """Joins each claim with its controls, whichever workers ran them."""

    def __init__(self, config: pytest.Config) -> None:
        from stochcheck.errors import StochcheckError
        from stochcheck.files import require_writable

        self._folder = config.invocation_params.dir / config.option.stochcheck_report
        self._provenance = _settings(config).provenance()
        self._parts: list[str] = []
        self._problems: list[str] = []
        self._outcome = ""
        try:
            require_writable(self._folder, "--stochcheck-report")
        except StochcheckError as error:
            raise pytest.UsageError(str(error)) from None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._problems.append(f"cannot load {report.nodeid}: {report.longreprtext[-500:]}")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "stochcheck"):
            self._parts.append(report.stochcheck)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        import msgspec

        from stochcheck.report.page import publish
        from stochcheck.results import ClaimResult, Results

        parts = [msgspec.json.decode(part, type=ClaimResult) for part in self._parts]
        claims = [
            claim.but(
                controls=sorted(
                    (c for part in parts if part.id == claim.id for c in part.controls), key=lambda c: c.name
                )
            )
            for claim in sorted(parts, key=lambda part: part.id)
            if claim.instances
        ]
        partial = exitstatus == pytest.ExitCode.INTERRUPTED
        results = Results(claims=claims, provenance=self._provenance, partial=partial, problems=self._problems)
        self._outcome = publish(results, self._folder)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_sep("-", f"stochcheck: {self._outcome}")
