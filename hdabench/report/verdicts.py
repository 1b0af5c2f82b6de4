"""Saying in plain sentences what the tests found."""

from collections.abc import Iterator

from hdabench.report.analysis import Analysis, DatasetAnalysis
from hdabench.report.grouping import group_by
from hdabench.report.inference import ALPHA, NO_GAIN
from hdabench.report.wording import listed


def control_verdicts(dataset: DatasetAnalysis) -> list[str]:
    """Whether the source's content helped: a sentence per group of methods that fared alike."""
    comparison = dataset.comparison
    tested = [
        method
        for method in dataset.standings
        if comparison.methods[method].uses_source
        and any(method in dataset.mean_gains[control] for control in comparison.controls)
    ]
    groups = group_by(tested, lambda method: _verdict(dataset, method))
    return [sentence.format(listed(groups[sentence])) for sentence in sorted(groups)]


def _verdict(dataset: DatasetAnalysis, method: str) -> str:
    by_control = {c: dataset.mean_gains[c].get(method) for c in dataset.comparison.controls}
    gains = {control: gain for control, gain in by_control.items() if gain}
    beaten = [control for control, gain in gains.items() if gain.significant and gain.mean > 0]
    better = [control for control, gain in gains.items() if gain.significant and gain.mean < 0]
    unbeaten = [control for control in gains if control not in beaten]
    if any(gain.p is None for gain in gains.values()):
        return "There are too few splits to tell whether the source's content helped {}."
    if all(gain == NO_GAIN for gain in gains.values()):
        return (
            "The source's content did not help {}: "
            f"the gain over a {listed(gains, 'or')} source is exactly zero."
        )
    if not unbeaten:
        return (
            "The source's content helped {}: "
            f"the real source did significantly better than a {listed(beaten, 'or')} source."
        )
    if better:
        return (
            "The source's content did not help {}: "
            f"a {listed(better, 'or')} source did significantly better than the real one."
        )
    though = f", though it was better than a {listed(beaten, 'or')} one" if beaten else ""
    return (
        "There is no evidence that the source's content helped {}: the real source was not "
        f"significantly better than a {listed(unbeaten, 'or')} source{though}."
    )


def ranking_verdict(analysis: Analysis) -> Iterator[str]:
    """What was ranked and what the Friedman test finds, if there are ranks."""
    ranking, (methods, tasks) = analysis.ranking, analysis.common
    if ranking is None:
        return
    every = len(analysis.comparison.tasks)
    share = "all" if len(tasks) == every else f"the same {len(tasks)} of the"
    text = f"Ranks cover the {len(methods)} methods that ran in full on {share} {every} tasks"
    if len(analysis.datasets) == 1:  # otherwise a table has them
        text += ": " + ", ".join(f"{m} {rank:.1f}" for m, rank in ranking.mean_ranks.items())
    if (p := ranking.friedman_p) is None:
        yield f"{text}."
    elif p >= ALPHA:
        yield f"{text}. The Friedman test finds no difference between them (p = {p:.3f})."
    else:
        yield (
            f"{text}. The Friedman test finds that they differ "
            f"({'p < 0.001' if p < 0.001 else f'p = {p:.3f}'}); by Nemenyi's test, two methods "
            f"differ if their mean ranks are {ranking.critical_difference:.2f} or more apart."
        )
