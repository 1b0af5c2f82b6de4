"""Labelling the unlabelled rows of a user's target file."""

from typing import Any

import numpy as np

from hdabench.config import Part
from hdabench.engines.fit import fit
from hdabench.entrants import load_entrants
from hdabench.errors import InputError, NotApplicable
from hdabench.own_data import FileDataset, label_array
from hdabench.plan import require_device
from hdabench.preprocessing import preprocess, require_preprocessing
from hdabench.problem import Problem


class FitFailed(RuntimeError):
    """The method raised an error, or gave no valid labels."""


def predict_labels(
    files: FileDataset,
    method: str = "auto",
    params: dict[str, dict[str, Any]] | None = None,
    preprocessing: str | None = None,
    seed: int = 0,
    device: str | None = None,
) -> dict[int, str]:
    """The label of each unlabelled target row, by its row number from 1, in the file's order."""
    part = Part.model_validate({"methods": [method], "params": params or {}, "device": device})
    entrant, *others = load_entrants(part)
    if others:
        raise InputError(f"--method {method} names several methods. Choose one.")
    preprocessing = preprocessing or entrant.method.preprocess
    require_preprocessing(preprocessing)
    require_device(device or "cpu")
    problem, rows = _problem(files, preprocessing)
    outcome = fit(entrant.method, entrant.seeded(seed), problem, seed)
    if outcome.status == "skipped":
        raise NotApplicable(f"{method} cannot label these files: {outcome.reason}")
    if outcome.status == "failed":
        raise FitFailed(f"{method} failed: {outcome.reason}")
    labels = problem.classes[outcome.codes].astype(str)
    return dict(zip((rows + 1).tolist(), labels.tolist(), strict=True))


def _problem(files: FileDataset, preprocessing: str) -> tuple[Problem, np.ndarray]:
    """The problem that all rows of the files pose, and where its unlabelled rows are."""
    target = files.tables["target"]
    labeled = target.labels != ""
    if labeled.all():
        raise InputError(
            f"Every row of {files.target} has a label. Leave {target.label_name!r} empty in the "
            "rows to predict, or score methods on these with hdabench run."
        )
    source = files.load("source")
    X = preprocess(target.X, preprocessing)
    y = label_array(target.labels[labeled])
    problem = Problem(preprocess(source.X, preprocessing), source.y, X[labeled], y, X[~labeled])
    return problem, np.flatnonzero(~labeled)
