"""How numbers, methods and protocols are written, in every format."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from hdabench.report.grouping import REAL, Comparison, Setting, Task, group_by
from hdabench.result import Result

RULES = {
    "none": "none (fixed parameters)",
    "paper": "paper (chosen once, on the first split of the first task, without test labels)",
    "split": "split (chosen in each split, without test labels)",
    "oracle": "ORACLE (chosen on the test labels: an upper bound, not a fair result)",
}


@dataclass(frozen=True)
class Scale:
    """A metric, and how its values are shown."""

    metric: str = "accuracy"
    higher_is_better: bool = True
    percent: bool = True

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    @property
    def factor(self) -> int:
        return 100 if self.percent else 1

    @property
    def label(self) -> str:
        return f"{self.metric} (%)" if self.percent else self.metric

    @property
    def gain_unit(self) -> str:
        return f"points of {self.metric}" if self.percent else self.metric

    def number(self, value: float) -> str:
        return f"{100 * value:.1f}" if self.percent else significant_figures(value, 3)

    def signed(self, value: float) -> str:
        """A difference. Only an exact zero is written without a sign."""
        return f"{'+' if value > 0 else '-'}{self.number(abs(value))}" if value else "0"


def significant_figures(value: float, figures: int) -> str:
    """A number without an exponent. Its whole part is never rounded away."""
    if abs(value) >= 10 ** (figures - 1):
        return f"{value:.0f}"
    return f"{Decimal(f'{value:.{figures}g}'):f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(words: Iterable[object], conjunction: str = "and") -> str:
    *others, last = map(str, words)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def marked_name(result: Result) -> str:
    reconstructed, oracle = result.fidelity == "reconstructed", result.tune == "oracle"
    return result.method + "†" * reconstructed + "‡" * oracle


def title(comparison: Comparison) -> str:
    """A short name that tells a comparison from the others."""
    setting = comparison.setting
    parts = [
        "sweep of {}.{}".format(*setting.sweep) if setting.sweep else "",
        f"preprocessing {setting.preprocess}",
        f"tuning {setting.tune}",
        counted(setting.trials, "trial") if setting.trials else "",
        *(
            counted(count, noun)
            for count, noun in [
                (setting.source_labels, "source label"),
                (setting.target_labels, "target label"),
                (setting.test_rows, "test row"),
            ]
            if isinstance(count, int)
        ),
        "default label counts" * (setting.source_labels == setting.target_labels == "default"),
        counted(setting.pairs, "pair") if setting.pairs else "",
        f"seed {setting.seed}" if setting.seed else "",
    ]
    text = ", ".join(filter(None, parts))
    return text[0].upper() + text[1:]


def describe_setting(setting: Setting) -> str:
    search = f", by a search of {counted(setting.trials, 'trial')}" if setting.trials else ""
    return (
        f"Preprocessing: {setting.preprocess}. Selection rule: {RULES[setting.tune]}{search}. "
        f"Seed: {setting.seed}."
    )


def describe_protocol(tasks: Sequence[Task]) -> str:
    """The counts of one dataset's tasks: the most common first, then the exceptions by name."""
    usual, *others = sorted(group_by(tasks, _counts).items(), key=lambda group: -len(group[1]))
    exceptions = [f"{listed(task.name for task in group)}: {text}." for text, group in others]
    return " ".join([f"{usual[0]}.", *exceptions])


def warnings(comparison: Comparison) -> list[str]:
    """What a reader must know about the fits of one dataset."""
    return _overlap(comparison) + _trouble(comparison)


def _trouble(comparison: Comparison) -> list[str]:
    """A line for each method and reason why splits failed, were skipped or are missing."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for task in comparison.tasks:
        for (method, source), cell in task.cells.items():
            name = method if source == REAL else f"{method} ({source} source)"
            counts.update((name, r.status, r.reason) for r in cell.results if r.status != "ok")
            counts[name, "missing", "Repeat the command to fit them."] += cell.planned - len(
                cell.results
            )
    return [
        f"{name}: {counted(count, 'split')} {status}. {' '.join(reason.split())}".strip()
        for (name, status, reason), count in sorted((+counts).items())
    ]


def _overlap(comparison: Comparison) -> list[str]:
    names = [task.name for task in comparison.tasks if any(r.overlap for r in task.results)]
    if not names:
        return []
    return [f"In {listed(names)}, some test rows show an object that is also a source row."]


def _counts(task: Task) -> str:
    protocol = task.protocol
    text = (
        f"{counted(task.splits, 'split')} with {protocol.source_labels} source and "
        f"{protocol.target_labels} target labels per class"
    )
    if protocol.test_rows:
        text += f", up to {protocol.test_rows} test rows per class"
    return f"{text}, and {counted(protocol.pairs, 'pair')}" if protocol.pairs else text
