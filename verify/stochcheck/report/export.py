"""Figures, their data and the summary table, as files for a paper."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from stochcheck import files
from stochcheck.report import figures, selection
from stochcheck.results import Results
from stochcheck.verdict import Figure, Verdict

_HEADINGS = ["Claim", "Source", "Verdict", "Expected", "Instances", "Controls refuted"]
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {character: "\\" + character for character in "&%$#_{}"}


def export(results: Results, folder: Path, kind: str) -> Path:
    """Write one kind of file, and say where."""
    if kind in ("latex", "markdown"):
        path = folder / ("summary.tex" if kind == "latex" else "summary.md")
        files.write_atomically(path, (latex_table if kind == "latex" else markdown_table)(results).encode())
        return path
    for name, figure in _named_figures(results):
        content = figure_csv(figure).encode() if kind == "csv" else figures.render(figure, kind)
        files.write_atomically(folder / "figures" / f"{name}.{kind}", content)
    return folder / "figures"


def _named_figures(results: Results) -> Iterator[tuple[str, Figure]]:
    yield from ((f"overview-{number}", figure) for number, figure in enumerate(results.figures, 1))
    for claim in results.claims:
        stem = re.sub(r"[^\w+-]", "_", claim.id.replace("/", "--"))
        yield from ((f"{stem}-{number}", shown.figure) for number, shown in enumerate(selection.figures_of(claim), 1))


def figure_csv(figure: Figure) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["series", "x", "y", "low", "high"])
    for series in figure.series:
        # A spreadsheet would run a cell that starts like a formula.
        name = "'" + series.label if re.match(r"\s*[=+\-@]", series.label) else series.label
        writer.writerows([name, *row] for row in zip_longest(series.x, series.y, series.low, series.high))
    if field := figure.field:
        cells = ((x, y) for y in field.y for x in field.x)
        writer.writerows([verdict, x, y, None, None] for verdict, (x, y) in zip(field.verdicts, cells, strict=False))
    return text.getvalue()


def _rows(results: Results) -> Iterator[list[str]]:
    for claim in results.claims:
        refuted = sum(control.verdict == Verdict.REFUTED for control in claim.controls)
        source = claim.source + " (reconstructed)" * claim.reconstructed
        controls = f"{refuted} of {len(claim.controls)}" if claim.controls else ""
        yield [claim.id, source, claim.verdict, claim.expected, str(len(claim.instances)), controls]


def latex_table(results: Results) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cell.translate(str.maketrans(_LATEX)) for cell in cells) + r" \\"

    body = [r"\hline", line(_HEADINGS), r"\hline", *map(line, _rows(results)), r"\hline"]
    return "\n".join([r"\begin{tabular}{llllrr}", *body, r"\end{tabular}", ""])


def markdown_table(results: Results) -> str:
    def line(cells: list[str]) -> str:
        return (
            "| " + " | ".join(re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(cell.split())) for cell in cells) + " |"
        )

    return "\n".join([line(_HEADINGS), "|---|---|---|---|--:|--:|", *map(line, _rows(results)), ""])
