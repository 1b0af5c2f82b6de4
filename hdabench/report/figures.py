"""Which figures a report has, and their files."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from hdabench.errors import InputError
from hdabench.report import plots
from hdabench.report.analysis import BASELINE, Analysis, DatasetAnalysis, median_seconds
from hdabench.report.blocks import Picture
from hdabench.report.gains import PARTIAL, gain_shortfall
from hdabench.report.grouping import Cell, Comparison, Task, group_by
from hdabench.report.scoring import SECONDS, Reader
from hdabench.report.wording import counted, marked_name

MOST_CURVES = 4

Drawing = tuple[str, str, Figure]
"""A name, a caption and the figure."""


def draw_figures(
    analyses: Sequence[Analysis], reader: Reader, folder: Path | None = None
) -> dict[Analysis | None, list[Picture]]:
    """The pictures of each analysis, also written to `folder` as PDF and PNG if one is given."""
    sources: dict[Analysis | None, Iterator[Drawing]] = {
        a: _sweep(a, analyses) if a.comparison.setting.sweep else _drawings(a, reader)
        for a in analyses
    }
    sources[None] = _label_counts(analyses)
    pictures: dict[Analysis | None, list[Picture]] = {}
    names: set[str] = set()
    with matplotlib.style.context(["default", plots.STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for analysis, drawings in sources.items():
            for name, caption, figure in drawings:
                picture = Picture(_file_name(name, names), caption, _svg(figure))
                pictures.setdefault(analysis, []).append(picture)
                if folder:
                    _save(figure, folder, picture.name)
    return pictures


def _drawings(analysis: Analysis, reader: Reader) -> Iterator[Drawing]:
    for dataset in analysis.datasets:
        yield from _gains(dataset)
    if analysis.ranking:
        caption = (
            f"Critical-difference diagram over {len(analysis.common[1])} tasks. Rank 1 is best; "
            "a bar joins methods that Nemenyi's test cannot tell apart."
        )
        ranks = {
            _name(analysis.comparison, m): rank for m, rank in analysis.ranking.mean_ranks.items()
        }
        yield "ranks", caption, plots.rank_plot(replace(analysis.ranking, mean_ranks=ranks))
    yield from _time(analysis)
    for dataset in analysis.datasets:
        yield from _confusions(dataset, reader)
    yield from _convergence(analysis, reader)


def _name(comparison: Comparison, method: str) -> str:
    return marked_name(comparison.methods[method])


def _gains(dataset: DatasetAnalysis) -> Iterator[Drawing]:
    comparison, scale = dataset.comparison, dataset.scored.scale
    for reference, name in dataset.references.items():
        found, gains = dataset.mean_gains[reference], {}
        for method in dataset.standings:
            if method in found and (
                comparison.methods[method].uses_source or reference == BASELINE
            ):
                partial = bool(gain_shortfall(dataset, method, reference))
                gains[_name(comparison, method) + PARTIAL * partial] = found[method]
        caption = (
            f"{dataset.name}: mean gain over {name} on {counted(len(comparison.tasks), 'task')}, "
            "with 95% intervals. Filled points are significant after Holm's correction."
        )
        if gains:
            figure = plots.gains_plot(gains, scale.factor, f"gain over {name} ({scale.gain_unit})")
            yield f"gain-over-{name}-{dataset.name}", caption, figure


def _time(analysis: Analysis) -> Iterator[Drawing]:
    (methods, tasks), scale = analysis.common, analysis.scored.scale
    points = {
        _name(analysis.comparison, m): (
            [seconds],
            [scale.factor * fmean(t.comparable[m] for t in tasks)],
        )
        for m in methods
        if (seconds := median_seconds(m, tasks))
    }
    if points and scale.metric != SECONDS:
        caption = f"Mean {scale.metric} against time, on {counted(len(tasks), 'task')}."
        yield "time", caption, plots.curves_plot(points, "median fit (s)", scale.label, log=True)


def _sweep(analysis: Analysis, analyses: Sequence[Analysis]) -> Iterator[Drawing]:
    comparison, scale = analysis.comparison, analysis.scored.scale
    method, parameter = comparison.setting.sweep
    # Values are evenly spaced: sweeps mix zero with powers of ten, and numbers with words.
    ticks = {
        float(x): str(r.sweep[2]) for x, r in enumerate(comparison.methods.values()) if r.sweep
    }
    for dataset, part in comparison.datasets.items():
        curves = {}
        for task in part.tasks:
            means = [task.comparable.get(name) for name in comparison.methods]
            points = [(x, scale.factor * mean) for x, mean in enumerate(means) if mean is not None]
            if points:
                curves[task.name if len(part.tasks) > 1 else method] = _curve(points)
        if curves:
            where = dataset if len(part.tasks) > 1 else f"{dataset} {part.tasks[0].name}"
            caption = f"{method} on {where}: mean {scale.metric} against {parameter}."
            levels = {name: scale.factor * mean for name, mean in _unswept(part, analyses)}
            figure = plots.curves_plot(curves, parameter, scale.label, ticks=ticks, levels=levels)
            yield f"sweep-{method}-{parameter}-{dataset}", caption, figure


def _unswept(sweep: Comparison, analyses: Sequence[Analysis]) -> Iterator[tuple[str, float]]:
    """For a sweep on one task: the baseline and the swept plugin, on the same splits."""
    swept, *more = sweep.tasks
    for analysis in analyses:
        if more or analysis.comparison.setting != replace(sweep.setting, sweep=()):
            continue
        for task in analysis.comparison.tasks:
            if (task.dataset, task.name, task.splits) == (swept.dataset, swept.name, swept.splits):
                for method, mean in task.comparable.items():
                    same_plugin = task.real[method].first.plugin == swept.results[0].plugin
                    if same_plugin or method == analysis.baseline:
                        yield marked_name(task.real[method].first), mean


def _label_counts(analyses: Sequence[Analysis]) -> Iterator[Drawing]:
    def all_but_labels(member: tuple[Analysis, Task]) -> tuple:
        setting, task = member[0].comparison.setting, member[1]
        protocol = replace(task.protocol, target_labels=0)
        return task.dataset, task.name, protocol, setting.tune, setting.trials

    members = [
        (a, t) for a in analyses if not a.comparison.setting.sweep for t in a.comparison.tasks
    ]
    for (dataset, name, protocol, tune, _), group in group_by(members, all_but_labels).items():
        scale = group[0][0].scored.scale
        points: dict[str, list[tuple[float, float]]] = {}
        for analysis, task in sorted(group, key=lambda member: member[1].protocol.target_labels):
            for method, mean in task.comparable.items():
                point = task.protocol.target_labels, scale.factor * mean
                points.setdefault(_name(analysis.comparison, method), []).append(point)
        curves = {method: _curve(found) for method, found in points.items() if len(found) > 1}
        if curves:
            caption = (
                f"{dataset} {name}: mean {scale.metric} against the number of target labels "
                f"({protocol.source_labels} source labels, preprocessing {protocol.preprocess}, "
                f"tuning {tune})."
            )
            ticks = {x: str(x) for xs, _ in curves.values() for x in xs}
            figure = plots.curves_plot(curves, "target labels per class", scale.label, ticks=ticks)
            yield f"labels-{name}", caption, figure


def _confusions(dataset: DatasetAnalysis, reader: Reader) -> Iterator[Drawing]:
    """On the dataset's first task: the baseline, and the best of the other methods."""
    task = dataset.comparison.tasks[0]
    baseline = [method for method in task.comparable if method == dataset.baseline]
    for method in [m for m in dataset.best(task) if m not in baseline][:1] + baseline:
        caption = (
            f"Confusion matrix of {_name(dataset.comparison, method)} on {dataset.name} "
            f"{task.name}, in percent of each true class over all splits."
        )
        figure = plots.confusion_plot(*confusion(task.real[method], reader))
        yield f"confusion-{method}-{task.name}", caption, figure


def confusion(cell: Cell, reader: Reader) -> tuple[np.ndarray, list[str]]:
    """The percentage of each true class (a row) that was given each label, and the classes."""
    found = filter(None, map(reader.predictions, cell.ok.values()))
    labels = np.hstack([[predictions.y_true, predictions.y_pred] for predictions in found])
    classes, codes = np.unique(labels, return_inverse=True)
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, tuple(codes.reshape(2, -1)), 1)
    order = np.argsort(classes.astype(int) if np.char.isdecimal(classes).all() else classes)
    shares = 100 * counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    return shares[np.ix_(order, order)], classes[order].tolist()


def _convergence(analysis: Analysis, reader: Reader) -> Iterator[Drawing]:
    for method in analysis.comparison.methods:
        cells = [(t, t.real[method]) for t in analysis.comparison.tasks if method in t.real]
        firsts = [(task.name, cell.ok[min(cell.ok)]) for task, cell in cells if cell.ok]
        curves = {
            name: (range(1, len(objective) + 1), objective)
            for name, result in firsts[:MOST_CURVES]
            if len(objective := reader.objective(result)) > 1 and np.isfinite(objective[-1])
        }
        if curves:
            caption = f"Convergence of {_name(analysis.comparison, method)} on the first split."
            figure = plots.curves_plot(curves, "iteration", "objective", markers=False)
            yield f"convergence-{method}", caption, figure


def _curve(points: Sequence[tuple[float, float]]) -> plots.Curve:
    return [x for x, _ in points], [y for _, y in points]


def _file_name(name: str, taken: set[str]) -> str:
    """A name that is safe on every file system, and not yet `taken`."""
    stem = unique = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:100].strip("-")
    number = 1
    while unique in taken:
        number += 1
        unique = f"{stem}-{number}"
    taken.add(unique)
    return unique


def _svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    figure.set_layout_engine(None)  # the other formats keep this layout
    return buffer.getvalue()


def _save(figure: Figure, folder: Path, name: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
        figure.savefig(folder / f"{name}.png")
    except OSError as error:
        raise InputError(
            f"{folder} cannot be written: {error.strerror}. Give --figures another folder."
        ) from None
