"""Every example in the docs is run. Numbers in a command's output may differ from those shown; words may not."""

import doctest
import importlib
import os
import pkgutil
import re
import runpy
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

import stochcheck
from stochcheck.results import Results

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def without_numbers(line):
    return re.sub(r"\d[\d,.]*", "#", " ".join(line.split()))


def run_session(text):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for part in text.split("$ ")[1:]:
        command, *shown = part.splitlines()
        done = subprocess.run(
            command, shell=True, capture_output=True, encoding="utf-8", env=os.environ | {"PATH": path}
        )
        printed = map(without_numbers, done.stdout.splitlines())  # consumed, so the order counts
        assert all(without_numbers(line) in printed for line in shown if line != "…"), done.stdout + done.stderr


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text("utf-8")], ids=lambda page: page.stem
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "example"}
    for language, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text("utf-8")):
        for extra in re.findall(r"(?m)^import (torch|optax)$", text):
            pytest.importorskip(extra)
        if file := re.match(r"# (\w+\.py)\n", text):
            Path(file[1]).write_text(text, "utf-8")
        elif language == "python":
            exec(text, scope)
        elif language == "console":
            run_session(text)


def test_docstring_examples():
    modules = pkgutil.walk_packages(stochcheck.__path__, "stochcheck.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert sum(each.failed for each in results) == 0 < sum(each.attempted for each in results)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower().replace("`", "")


def test_every_public_name_and_every_field_of_the_results_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in stochcheck.__all__ if f"sc.{name}" not in text] == []
    fields = {name for kind in msgspec.json.schema(Results)["$defs"].values() for name in kind.get("properties", ())}
    assert {name for name in fields if f"`{name}`" not in (ROOT / "docs/results.md").read_text("utf-8")} == set()


def test_the_coverage_table_is_up_to_date():
    assert runpy.run_path(ROOT / "docs/write_coverage.py")["page"]() == (ROOT / "docs/coverage.md").read_text("utf-8")
