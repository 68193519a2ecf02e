"""Figures, from data. Every line differs from the others in dash or marker as well as in colour."""

import io
import itertools
import re
import textwrap
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from stochcheck.verdict import Field, Figure, Series, Verdict

# Okabe and Ito's palette. The page swaps each colour for a variable, to follow its light or dark theme.
_THEME = {"ink": "#1c1b1a", "faint": "#8a8580", "paper": "#fffefe"}
_THEME |= {"blue": "#0072b2", "red": "#d55e00", "green": "#009e73", "purple": "#cc79a7", "gold": "#e69f00"}
_LINES = [("blue", "o"), ("red", "s"), ("green", "^"), ("purple", "D"), ("gold", "v")]
_CELLS = {Verdict.SUPPORTED: ("green", "o"), Verdict.PROVED: ("green", "*"), Verdict.REFUTED: ("red", "X")}
_STYLE: Any = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], _THEME["ink"]),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], _THEME["faint"]),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "text.parse_math", "legend.frameon"], False),
    "font.family": "serif",
    "font.size": 9.5,
    "svg.hashsalt": "stochcheck",
    "pdf.fonttype": 42,
}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def render(figure: Figure, format: str, **style: Any) -> bytes:
    with matplotlib.rc_context(_STYLE | style), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about glyphs that the font lacks, and axes with no data
        canvas = Canvas(figsize=(4.6, 3.3))
        _draw(canvas.add_axes((0.155, 0.14, 0.82, 0.69)), figure)
        content = io.BytesIO()
        canvas.savefig(
            content, format=format, transparent=True, metadata={"Date" if format == "svg" else "CreationDate": None}
        )
    return content.getvalue()


def inline_svg(figure: Figure) -> str:
    svg = render(figure, "svg", **{"svg.fonttype": "none"}).decode()
    svg = re.sub(r"(?s)^.*?<svg[^>]*(viewBox=\"[^\"]*\")[^>]*>", r'<svg \1 role="img">', svg)
    svg = re.sub(r"(?s)<metadata>.*?</metadata>|<style.*?</style>", "", svg)

    def tidy(tag: re.Match[str]) -> str:
        text = re.sub(r' id="[^"]*_\d+"|; font-family: [^;"]*| transform="rotate\(-0 [^"]*"', "", tag[0])
        text = re.sub(r"\s+", " ", re.sub(r"(\.\d\d)\d+", r"\1", text))
        for name, colour in _THEME.items():
            text = text.replace(colour, f"var(--{name})")
        return text

    return re.sub(r">\s+<", "><", re.sub(r"<[^>]+>", tidy, svg))  # only tags: the text between them is the user's


def _floats(values: Any) -> np.ndarray:
    return np.array(values, float)


def _draw(axes: Axes, figure: Figure) -> None:
    for axis, log, scale in ((axes.xaxis, figure.log_x, axes.set_xscale), (axes.yaxis, figure.log_y, axes.set_yscale)):
        values = np.concatenate([[], *(_floats(each.x if axis is axes.xaxis else each.y) for each in figure.series)])
        if log and np.any(values > 0):
            scale("log", nonpositive="mask")
            _log_ticks(axis, values[values > 0])
        else:
            axis.set_major_locator(ticker.MaxNLocator(5))
            axis.set_major_formatter(lambda value, _: f"{round(value, 14):.6g}".replace("-", "−"))
    keys = _draw_field(axes, figure.field) if figure.field else []
    looks, dashes = itertools.cycle(_LINES), itertools.cycle([(1, 1.5), (5, 1.5, 1, 1.5), (2.5, 2.5)])
    several = sum(each.role in ("measured", "points") for each in figure.series) > 1
    keys += [(_draw_series(axes, each, looks, dashes, several), each.label) for each in figure.series]
    if figure.window and figure.window[0] < figure.window[1]:
        keys.append((axes.axvspan(*figure.window, color=_THEME["faint"], alpha=0.14, linewidth=0, zorder=0), "judged"))
    axes.set_xlabel(figure.x_label)
    axes.set_ylabel(textwrap.shorten(figure.y_label, 44, placeholder="…"))
    if keys := [key for key in keys if key[1]]:
        columns = 3 if sum(len(name) for _, name in keys[:3]) < 42 else 2
        spacing = {"borderaxespad": 0, "columnspacing": 1.1, "handletextpad": 0.5, "labelspacing": 0.25}
        axes.legend(
            *zip(*keys, strict=True),
            loc="lower left",
            bbox_to_anchor=(-0.1, 1.01),
            ncols=columns,
            fontsize=8.5,
            **spacing,
        )


def _log_ticks(axis: Any, values: np.ndarray) -> None:
    decades = np.log10(values.max()) - np.log10(values.min())
    steps = (1,) if decades > 2.2 else (1, 2, 5) if decades > 0.7 else None
    axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=7) if steps else ticker.MaxNLocator(4))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(lambda value, _: _power_of_ten(value) if value > 0 else "")


def _power_of_ten(value: float) -> str:
    if 0.01 <= value < 1000:
        return f"{value:.4g}"
    digits, exponent = f"{value:.2e}".split("e")
    return ("" if float(digits) == 1 else f"{float(digits):g}·") + "10" + str(int(exponent)).translate(_SUPERSCRIPTS)


def _draw_series(axes: Axes, series: Series, looks: Any, dashes: Any, several: bool) -> Any:
    x, y = _floats(series.x), _floats(series.y)
    if series.role == "claimed":
        return axes.plot(x, y, color=_THEME["ink"], dashes=(4, 2), linewidth=1.2, zorder=3)[0]
    if series.role == "reference":
        return axes.plot(x, y, color=_THEME["faint"], dashes=next(dashes), linewidth=1.3)[0]
    name, marker = next(looks)
    colour = _THEME[name]
    if series.role == "points":
        if series.low:
            axes.vlines(x, _floats(series.low), _floats(series.high), color=colour, linewidth=1.2)
        return axes.plot(x, y, marker, color=colour, markersize=4)[0]
    if series.low:
        axes.fill_between(x, _floats(series.low), _floats(series.high), color=colour, alpha=0.22, linewidth=0)
    marks: Any = {"marker": marker, "markersize": 4, "markevery": max(len(x) // 7, 1)} if several or len(x) == 1 else {}
    return axes.plot(x, y, color=colour, linewidth=1.4, **marks)[0]


def _draw_field(axes: Axes, field: Field) -> list[tuple[Any, str]]:
    x, y = np.meshgrid(_floats(field.x), _floats(field.y))
    if field.heights:
        heights = _floats(field.heights).reshape(x.shape)
        levels = np.unique(np.nanquantile(heights, np.linspace(0.02, 0.9, 10)))
        axes.contour(x, y, heights, levels, colors=_THEME["faint"], linewidths=0.5, linestyles="solid", alpha=0.7)
    keys = []
    for verdict in dict.fromkeys(field.verdicts):
        name, marker = _CELLS.get(verdict, ("gold", "d") if verdict == Verdict.INCONCLUSIVE else ("faint", "."))
        chosen = np.array([each == verdict for each in field.verdicts])
        keys.append(
            (axes.plot(x.ravel()[chosen], y.ravel()[chosen], marker, color=_THEME[name], markersize=7)[0], str(verdict))
        )
    return keys
