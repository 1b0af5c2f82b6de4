"""Small plugins and helpers that many tests share."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import numpy as np
import psutil
from typer.testing import CliRunner

import hdabench
from hdabench.cli import app


class Blobs(hdabench.Dataset):
    """Three overlapping classes of 40 objects, in two aligned views and an unrelated domain."""

    domains = ["wide", "narrow", "other"]
    tasks = ["wide:narrow"]
    source_labels = 8

    def load(self, domain):
        rng = np.random.default_rng(self.domains.index(domain))
        width = 10 if domain == "wide" else 6
        codes = np.repeat(np.arange(3), 40)
        X = rng.normal(size=(3, width))[codes] + rng.normal(size=(120, width))
        labels = np.array(["ant", "bee", "cat"])[codes]
        return hdabench.Domain(X, labels, None if domain == "other" else "blobs")


class Ridge(hdabench.Method):
    """Quick, and sensitive to its parameters, its seed and its source."""

    grid = {"alpha": [0.001, 0.1, 1.0, 100.0], "columns": [2, 4, 6]}
    alpha: float = 1.0
    columns: int = 6
    random_state: int = 0

    def fit_predict(self, problem):
        X = problem.X_target[:, : self.columns]
        targets = np.eye(len(problem.classes))[problem.target_codes]
        weights = np.linalg.solve(X.T @ X + self.alpha * np.eye(X.shape[1]), X.T @ targets)
        scores = problem.X_unlabeled[:, : self.columns] @ weights
        scores += 0.02 * np.random.default_rng(self.random_state).normal(size=scores.shape)
        return problem.classes[scores.argmax(axis=1)]


class Events:
    """A listener that keeps the results of fresh fits."""

    def __init__(self):
        self.results = []

    @hdabench.hookimpl
    def hdabench_result(self, result):
        self.results.append(result)

    def take(self):
        results, self.results = self.results, []
        return results


def invoke(*arguments):
    """The command line, in this process."""
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def command(*arguments):
    return [sys.executable, "-m", "hdabench", *map(str, arguments)]


def shell(*arguments, **options):
    """The command line, as a process."""
    return subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", **options)


@contextmanager
def started(arguments, **options):
    """A process that ends, with all its children, when the block does."""
    process = psutil.Popen(arguments, **options)
    try:
        yield process
    finally:
        with suppress(psutil.Error):
            for member in [*process.children(recursive=True), process]:
                member.kill()
        process.wait()
