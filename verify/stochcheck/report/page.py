"""One HTML file that needs no network. Templates escape everything but our own SVG and MathML."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from stochcheck import files
from stochcheck.report import selection
from stochcheck.report.figures import inline_svg
from stochcheck.report.maths import mathml
from stochcheck.report.terminal import scope
from stochcheck.results import ClaimResult, Results, label
from stochcheck.verdict import Verdict

_MARKS = dict(zip(Verdict, "✓✗?∎?–!", strict=True))


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("stochcheck.report")
    templates = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {
        "maths": mathml,
        "svg": lambda figure: Markup(inline_svg(figure)),
        "label": label,
        "scope": scope,
        "figures": lambda claim: list(selection.figures_of(claim)),
        "summary": selection.summary_of,
        "sentence": _sentence,
    }
    templates.globals |= {"marks": _MARKS}
    return templates


def _sentence(text: str) -> str:
    """Only a plain first word is capitalised: a symbol keeps its case."""
    text = re.sub(r"^(at|on|it|no|[a-z]{3,}) ", lambda word: word[0].capitalize(), text)
    return text if text.endswith((".", "?")) or "\n" in text else f"{text}."


def page(results: Results) -> str:
    families: dict[str, list[ClaimResult]] = {}
    for claim in sorted(results.claims, key=lambda claim: claim.id.count("/")):
        families.setdefault(selection.family(claim), []).append(claim)
    families = dict(
        sorted(families.items(), key=lambda item: (all(claim.as_expected for claim in item[1]), -len(item[1])))
    )
    return (
        _templates()
        .get_template("page.html")
        .render(
            results=results,
            families=families,
            titles={name: _common_source(claims) for name, claims in families.items()},
            verdicts=[verdict for verdict in Verdict if any(claim.verdict == verdict for claim in results.claims)],
            surprises=[claim for claim in results.claims if not claim.as_expected],
            findings=[claim for claims in families.values() for claim in claims if selection.is_finding(claim)],
            by_id={claim.id: claim for claim in results.claims},
        )
    )


def _common_source(claims: list[ClaimResult]) -> str:
    """What most of the sources begin with, such as a paper's name."""
    source, count = Counter(claim.source.split(",")[0] for claim in claims).most_common(1)[0]
    return source if count > len(claims) / 2 else ""


def fragment(claim: ClaimResult) -> str:
    """One claim, for a notebook."""
    return _templates().get_template("fragment.html").render(claim=claim, by_id={})


def write_page(results: Results, folder: Path) -> Path:
    content = page(results).encode()
    files.spare_foreign(folder / "index.html")
    files.write_atomically(folder / "index.html", content)
    return folder / "index.html"


def publish(results: Results, folder: Path) -> str:
    """Write the results and their page, and say what was done."""
    if not results.claims and (folder / "results.json").exists():
        return f"No claim was checked, so the report in {folder} is left as it was"
    files.spare_foreign(folder / "results.json")
    results.save(folder / "results.json")
    return f"Report: {write_page(results, folder)}"
