"""Saying in plain sentences what the tests found."""

from hdabench.report.analysis import Analysis
from hdabench.report.grouping import group_by
from hdabench.report.inference import ALPHA, NO_GAIN
from hdabench.report.wording import counted, listed


def control_verdicts(analysis: Analysis) -> list[str]:
    """Whether the source's content helped: a sentence per group of methods that fared alike."""
    controls = analysis.comparison.controls
    tested = [
        m for m in analysis.standings if any(m in analysis.overall_gains[c] for c in controls)
    ]
    groups = group_by(tested, lambda method: _verdict(analysis, method))
    return [sentence.format(listed(methods)) for sentence, methods in groups.items()]


def _verdict(analysis: Analysis, method: str) -> str:
    if not analysis.comparison.methods[method].uses_source:
        return "The source is never read by {}: the gain over any control is exactly zero."
    by_control = {c: analysis.overall_gains[c].get(method) for c in analysis.comparison.controls}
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
            f"the real source did significantly better than a {listed(beaten, 'or')} one."
        )
    if better:
        return (
            "The source's content did not help {}: "
            f"a {listed(better, 'or')} source did significantly better than the real one."
        )
    though = f", though it was better than a {listed(beaten, 'or')} one" if beaten else ""
    return (
        "There is no evidence that the source's content helped {}: the real source was not "
        f"significantly better than a {listed(unbeaten, 'or')} one{though}."
    )


def ranking_verdict(analysis: Analysis) -> str | None:
    ranking, (methods, tasks) = analysis.ranking, analysis.common
    if ranking is None:
        return None
    everything = analysis.comparison.tasks
    left_out = dict.fromkeys(task.name for task in everything if task not in tasks)
    text = f"Ranks cover the {len(methods)} methods that ran in full on "
    text += f"all {len(tasks)} tasks" if not left_out else counted(len(tasks), "task")
    text += f" (all but {listed(left_out)})." if left_out else "."
    if ranking.friedman_p is None:
        return text
    p = "p < 0.001" if ranking.friedman_p < 0.001 else f"p = {ranking.friedman_p:.3f}"
    if ranking.friedman_p >= ALPHA:
        return f"{text} The Friedman test finds no difference between them ({p})."
    return (
        f"{text} The Friedman test finds that they differ ({p}); by Nemenyi's test, two methods "
        f"differ if their mean ranks are {ranking.critical_difference:.2f} or more apart."
    )
