"""From a store's results to a finished report."""

import io
from collections.abc import Sequence

from rich.console import Console

from hdabench.errors import InputError, unknown
from hdabench.report.analysis import DEFAULT_BASELINE, Analysis
from hdabench.report.document import Pictures, document
from hdabench.report.latex import to_latex
from hdabench.report.markdown import to_markdown
from hdabench.report.page import to_html
from hdabench.report.spreadsheet import to_csv
from hdabench.report.terminal import print_blocks
from hdabench.result import Result
from hdabench.store import Store

TEXT_FILE_WIDTH = 100


def stored_results(store: Store) -> list[Result]:
    results = store.current_results()
    if not results:
        raise InputError(
            f"The experiment {store.experiment!r} has no fits. Use hdabench run first."
        )
    return results


def select(
    results: Sequence[Result],
    datasets: Sequence[str] = (),
    tasks: Sequence[str] = (),
    methods: Sequence[str] = (),
    baseline: str | None = None,
) -> Sequence[Result]:
    """The results that pass the filters. The baseline always passes, since gains need it."""
    for kind, wanted in [("dataset", datasets), ("task", tasks)]:
        _require_stored(kind, wanted, {getattr(result, kind) for result in results})
        results = [result for result in results if not wanted or getattr(result, kind) in wanted]
    _require_stored("baseline", [baseline] if baseline else [], {r.method for r in results})
    _require_stored("method", methods, {name for result in results for name in _names(result)})
    kept = {*methods, baseline or DEFAULT_BASELINE}
    return [result for result in results if not methods or kept & _names(result)]


def render(analyses: Sequence[Analysis], form: str, pictures: Pictures | None = None) -> str:
    """The report in one of the formats. Only HTML shows `pictures`."""
    match form:
        case "csv":
            return to_csv(analyses)
        case "html":
            return to_html(document(analyses, pictures))
        case "markdown":
            return to_markdown(document(analyses))
        case "latex":
            return to_latex(document(analyses))
    buffer = io.StringIO()
    print_blocks(document(analyses), Console(file=buffer, width=TEXT_FILE_WIDTH, color_system=None))
    return buffer.getvalue().lstrip()


def _names(result: Result) -> set[str]:
    return {result.method, result.sweep[0]} if result.sweep else {result.method}


def _require_stored(kind: str, wanted: Sequence[str], stored: set[str]) -> None:
    for name in wanted:
        if name not in stored:
            raise unknown(f"stored {kind}", name, stored)
