"""Drawing. Every plot is black on white and as wide as one column of a paper.

Curves and points are named by labels in the right margin, which stay legible for twenty methods
where a legend of line styles would not.
"""

from collections.abc import Mapping, Sequence
from itertools import cycle
from textwrap import fill
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator
from scipy.optimize import isotonic_regression

from hdabench.report.inference import Gain, Ranking

WIDTH = 3.4
LINE = 0.135
"""The inches that a line of labels needs."""
STYLE: dict[Any, Any] = {
    "font.size": 7.5,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 0.9,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
    "savefig.dpi": 300,
    "svg.hashsalt": "hdabench",
}
_DASHES = ["-", "--", "-.", (0, (4, 1, 1, 1, 1, 1))]
_MARKERS = "os^Dv"
_LONGEST_LABEL = 20

Curve = tuple[Sequence[float], Sequence[float]]
"""The x and the y values."""


def gains_plot(gains: Mapping[str, Gain], factor: float, label: str) -> Figure:
    """Means with their intervals. Significant ones are filled."""
    figure, axes = _canvas(0.65 + 1.15 * LINE * len(gains))
    axes.axvline(0, color="0.6", linewidth=0.6)
    for row, gain in enumerate(gains.values()):
        margin = gain.margin and factor * gain.margin
        face = "black" if gain.significant else "white"
        axes.errorbar(factor * gain.mean, row, xerr=margin, fmt="ko", markerfacecolor=face)
    axes.set_yticks(range(len(gains)), map(_shortened, gains))
    axes.set(ylim=(len(gains) - 0.4, -0.6), xlabel=fill(label, 42))
    return figure


def rank_plot(ranking: Ranking) -> Figure:
    """A critical-difference diagram: bars join methods that Nemenyi's test cannot tell apart."""
    ranks = np.array(list(ranking.mean_ranks.values()))
    count, half = len(ranks), (len(ranks) + 1) // 2
    reach = np.searchsorted(ranks, ranks + ranking.critical_difference) - 1
    groups = [(i, j) for i, j in enumerate(reach) if j > i and (i == 0 or j > reach[i - 1])]
    top = 1 + 0.45 * len(groups)
    figure, axes = _canvas(0.55 + LINE * (top + half))
    for level, (first, last) in enumerate(groups):
        ends = ranks[[first, last]] + np.array([-0.01, 0.01]) * count
        axes.plot(ends, [0.55 + 0.45 * level] * 2, "k", linewidth=2, clip_on=False, zorder=3)
    for index, (name, rank) in enumerate(ranking.mean_ranks.items()):
        left = index < half
        edge, depth = (1, top + index) if left else (count, top + count - 1 - index)
        axes.plot([rank, rank, edge], [0, depth, depth], "0.45", linewidth=0.6, clip_on=False)
        _label(axes, name, (float(not left), depth), "right" if left else "left")
    axes.set(xlim=(1, count), ylim=(top + half - 0.5, 0), yticks=[])
    axes.set_xlabel(f"mean rank (CD = {ranking.critical_difference:.2f})")
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.set_xticks(np.arange(1, count + 1, 1 + count // 9))
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure


def curves_plot(
    curves: Mapping[str, Curve],
    xlabel: str,
    ylabel: str,
    *,
    ticks: Mapping[float, str] | None = None,
    levels: Mapping[str, float] | None = None,
    log: bool = False,
    markers: bool = True,
) -> Figure:
    """Named curves or single points, and grey lines at `levels` to compare them with."""
    figure, axes = _canvas(max(2.1, 0.55 + LINE * len(curves)))
    for (x, y), dashes, marker in zip(curves.values(), cycle(_DASHES), cycle(_MARKERS)):
        shape = None if not markers else "o" if len(x) == 1 else marker
        axes.plot(x, y, color="black", linestyle=dashes, marker=shape)
    ends = [(name, x[-1], y[-1]) for name, (x, y) in curves.items()]
    for name, level in (levels or {}).items():
        axes.axhline(level, color="0.6", zorder=1)
        ends.append((name, axes.get_xlim()[1], level))
    axes.set(xlabel=xlabel, ylabel=ylabel)
    if log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter("{x:g}")
        low, high = np.log10(axes.get_xlim())
        axes.set_xlim(10 ** np.floor(low), 10 ** np.ceil(high))
    elif ticks:
        crowded = sum(map(len, ticks.values())) > 22
        axes.set_xticks(list(ticks), ticks.values(), rotation=90 * crowded)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _label_ends(axes, ends)
    return figure


def confusion_plot(shares: np.ndarray, classes: Sequence[str]) -> Figure:
    """`shares` has a row per true class, in percent. Too many classes to name stay unnamed."""
    figure, axes = _canvas(3.1)
    image = axes.imshow(shares, cmap="Greys", vmin=0, vmax=100, interpolation="none")
    names = list(map(_shortened, classes)) if len(classes) <= 20 else []
    upright = all(len(name) < 3 for name in names)
    axes.set_xticks(range(len(names)), names, rotation=0 if upright else 90)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted class", ylabel="true class")
    axes.spines[:].set_visible(True)
    if len(classes) > 12:
        figure.colorbar(image, shrink=0.7, label="% of the true class")
        return figure
    for row, column in np.argwhere(shares > 0.5):
        share = shares[row, column]
        color = "white" if share > 55 else "black"
        axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=color, size=6.5)
    return figure


def _canvas(height: float) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, figure.add_subplot()


def _shortened(name: str) -> str:
    if len(name) <= _LONGEST_LABEL:
        return name
    source, colon, target = name.partition(":")
    if colon and max(len(source), len(target)) < _LONGEST_LABEL:
        return f"{source}:\n{target}"
    return f"{name[: _LONGEST_LABEL // 2]}…{name[1 - _LONGEST_LABEL // 2 :]}"


def _label(axes: Axes, name: str, at: tuple[float, float], align: Literal["left", "right"]) -> None:
    """Text beside the axes: `at` is a fraction of their width, and a y value."""
    axes.annotate(
        _shortened(name),
        at,
        xytext=(2 if align == "left" else -2, 0),
        xycoords=("axes fraction", "data"),
        textcoords="offset points",
        ha=align,
        va="center",
        annotation_clip=False,
    )


def _label_ends(axes: Axes, ends: Sequence[tuple[str, float, float]]) -> None:
    """Name each point in the right margin, as near to its height as the other names allow."""
    names, xs, ys = zip(*sorted(ends, key=lambda end: end[2]), strict=True)
    lines = np.array([1 + _shortened(name).count("\n") for name in names]) + 0.1
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.set_figheight(max(figure.get_figheight(), 0.7 + 0.9 * LINE * lines.sum()))
    low, high = axes.get_ylim()
    line = 0.85 * LINE * (high - low) / (figure.get_figheight() - 0.55)
    stacked = line * (np.cumsum(lines) - lines / 2)
    # Keeping the order and the spacing, with the least squared movement, is isotonic regression.
    heights = stacked + isotonic_regression(ys - stacked).x.clip(low, high - line * lines.sum())
    leader = {"arrowstyle": "-", "linestyle": ":", "linewidth": 0.6, "color": "0.4", "shrinkA": 0}
    for name, x, y, height in zip(names, xs, ys, heights, strict=True):
        beside = ("axes fraction", "data")
        axes.annotate("", (x, y), (1.06, height), textcoords=beside, arrowprops=leader)
        _label(axes, name, (1.06, height), "left")
