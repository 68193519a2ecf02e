import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import stochcheck as sc
from stochcheck.report.export import export
from stochcheck.report.maths import mathml
from stochcheck.report.page import publish, write_page
from stochcheck.results import Results
from stochcheck.runner.checking import Checker, describe
from stochcheck.runner.discovery import find
from stochcheck.runner.settings import Settings

MARKUP = '=1+1 <img src=x onerror="document.title=1"></svg></script> $\\bad{ 50% a_b | &'
PUBLISHED = Path(__file__).parents[2] / "reports/catalogue"


def markup(name, sign=1):
    walk = sc.Process(lambda s, n, rng: setattr(s, "x", s.x + rng.normal()), x=0.0)
    means = {name: sc.mean(walk, lambda s: s.x).at(4), "_shifted": sc.mean(walk, lambda s: s.x + sign).at(4)}
    return {name: sc.increasing(means).showing(lambda: sc.Figure(title=name, x_label=name, y_label=name))}


@pytest.fixture(scope="module")
def results():
    blows_up = sc.Process(lambda s, n, rng: setattr(s, "x", s.x**2 + rng.normal()), x=2.0)
    x = sympy.Symbol("x", real=True)
    claims = [
        sc.claim("demo/markup", statement=rf"\text{{{MARKUP}}}", source=MARKUP, instances=[{"name": MARKUP}])(
            markup
        ).control(MARKUP, sign=-1),
        sc.claim("demo/diverges")(lambda: sc.mean(blows_up, lambda s: s.x).at_most(np.inf, steps=64)),
        sc.claim("demo/slip", expected="refuted", correction="demo/markup")(lambda: sc.chain(x, "<", x + 1, "<", x)),
    ]
    return Results(
        claims=[Checker(each, Settings()).everything() for each in claims], provenance=Settings().provenance()
    )


def test_results_are_strict_json_and_come_back_whole(results, tmp_path):
    publish(results, tmp_path)
    json.loads((tmp_path / "results.json").read_bytes(), parse_constant=pytest.fail)
    assert Results.load(tmp_path / "results.json").to_json() == results.to_json()


def test_a_file_of_format_1_opens_whole(tmp_path):
    """The first release wrote this file. Never write it again."""
    stored = Path(__file__).with_name("format-1.json")
    publish(Results.load(stored), tmp_path)
    old, new = (json.loads(path.read_bytes()) for path in (stored, tmp_path / "results.json"))
    assert without_later_fields(new, old) == old


def without_later_fields(new, old):
    if isinstance(old, dict):
        return {name: without_later_fields(new[name], value) for name, value in old.items()}
    return [without_later_fields(*pair) for pair in zip(new, old, strict=True)] if isinstance(old, list) else new


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-50], "truncated"),
        (lambda text: b"", "truncated"),
        (lambda text: text.replace(b'"format":1', b'"format":2'), "has format 2"),
        (lambda text: b"[1]", "not a stochcheck results file"),
        (lambda text: text.decode().encode("utf-16"), "not UTF-8"),
    ],
)
def test_unreadable_results(results, tmp_path, change, message):
    (tmp_path / "results.json").write_bytes(change(results.to_json()))
    with pytest.raises(sc.StochcheckError, match=message):
        Results.load(tmp_path / "results.json")


def test_the_published_report_opens_and_holds_the_whole_catalogue():
    published = Results.load(PUBLISHED / "results.json")
    assert {claim.id for claim in published.claims} == set(find(["sgd/*", "scsg/*", "classics/*"]).claims)
    assert all(claim.as_expected for claim in published.claims)
    page = (PUBLISHED / "index.html").read_bytes()
    assert len(page) < 8e6 and b'class="latex"' not in page


def test_every_statement_in_the_catalogue_renders():
    assert [claim.id for claim in find([]).claims.values() if "<math" not in mathml(describe(claim).statement)] == []


def test_aligned_renders_and_unknown_macros_fall_back_to_their_source():
    assert "<mtable" in mathml(r"\begin{aligned} a &< b \\ &= c \end{aligned}")
    assert all(mathml(each).startswith("<code") for each in (r"\nosuchmacro x", r"\frac{a", r"\text{<b>x</b>}"))


@given(
    st.lists(st.sampled_from([*'<>&{}^_"x ', r"\text{", r"\href{", "<script>", "</math>", r"\style{", "javascript:"]))
)
def test_no_formula_becomes_markup(parts):
    tags = re.findall(r"<(/?\w+)([^>]*)>", mathml("".join(parts)))
    assert all(
        re.fullmatch(r"/?(m\w+|code)", name) and not re.search(r" (href|style|on\w+)=", rest) for name, rest in tags
    )


def test_exports_keep_text_as_text(results, tmp_path):
    for kind in ("pdf", "svg", "csv", "latex", "markdown"):
        export(results, tmp_path, kind)
    assert (tmp_path / "figures/demo--markup-1.pdf").read_bytes().startswith(b"%PDF")
    with (tmp_path / "figures/demo--markup-1.csv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert rows[1][:2] == ["'" + MARKUP, "1.0"] and len(rows) == 9
    assert r"\$\textbackslash{}bad\{ 50\% a\_b \textbar{} \&" in (tmp_path / "summary.tex").read_text("utf-8")
    assert r"\<img" in (tmp_path / "summary.md").read_text("utf-8")


def test_an_outcome_prints_and_displays():
    outcome = sc.check(markup("mean"))
    assert "supported" in repr(outcome) and "<svg" in outcome._repr_html_()


def test_in_a_browser(results, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser:
        pytest.skip("there is no chromium on the PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    address, events = write_page(results, tmp_path).as_uri(), []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=browser).new_page(viewport={"width": 390, "height": 800})
        for event in ("console", "pageerror", "request"):
            page.on(event, lambda happened: events.append(getattr(happened, "url", happened)))

        def visible():
            return [each.get_attribute("id") for each in page.locator("article:visible").all()]

        page.goto(address)
        assert page.title() == "Verification report" and page.locator("img").count() == 0
        assert MARKUP in page.locator("article[id='demo/markup'] .source").inner_text()
        assert visible() == ["demo/diverges", "demo/markup", "demo/slip"]
        assert page.locator(".proof li.refuted").count() == 1
        page.get_by_role("searchbox").fill("gave NaN")
        assert visible() == ["demo/diverges"]
        page.get_by_role("searchbox").fill("")
        page.get_by_label("supported").uncheck()
        assert visible() == ["demo/diverges", "demo/slip"]
        page.locator(".finding a[href='#demo/markup']").click()
        assert "demo/markup" in visible()
        for each in (address, (PUBLISHED / "index.html").as_uri()):
            page.goto(each)
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert set(events) == {address, (PUBLISHED / "index.html").as_uri()}
