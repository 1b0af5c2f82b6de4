import numpy as np
import pytest

import hdabench
from hdabench.conformance import check, datasets, methods, metrics
from tests.support import Blobs, invoke


class Sound(hdabench.Method):
    def scores(self, problem):
        means = [problem.X_target[problem.y_target == c].mean(axis=0) for c in problem.classes]
        return problem.X_unlabeled @ np.transpose(means)

    def fit_predict(self, problem):
        return problem.classes[self.scores(problem).argmax(axis=1)]


class AltersItsParameter(Sound):
    def __init__(self, k=1):
        self.k = k + 1


class Unseeded(Sound):
    def scores(self, problem):
        scores = super().scores(problem)
        return scores + 0.1 * np.random.normal(size=scores.shape)


class Centres(Sound):
    def scores(self, problem):
        problem.X_source[:] -= problem.X_source.mean(axis=0)
        return super().scores(problem)


class ReturnsIndices(Sound):
    def fit_predict(self, problem):
        return self.scores(problem).argmax(axis=1)


class AssumesAWiderSource(Sound):
    def scores(self, problem):
        np.vstack([problem.X_source[:, : problem.X_target.shape[1]], problem.X_target])
        return super().scores(problem)


class SmoothsOverPositions(Sound):
    def scores(self, problem):
        scores = super().scores(problem)
        return scores + 0.8 * np.roll(scores, 1, axis=0)


class MisspeltGrid(Sound):
    grid = {"alpah": [1, 2]}
    alpha: float = 1


class Backwards(Sound):
    def scores(self, problem):
        return -super().scores(problem)


class MisspeltTask(Blobs):
    tasks = ["wide:narrow", "wide:narow"]


class TooSmall(Blobs):
    source_labels = 50


class Drifting(Blobs):
    def load(self, domain):
        loaded = super().load(domain)
        return hdabench.Domain(np.random.default_rng().normal(loaded.X), loaded.y)


class ErrorRate(hdabench.Metric):
    def score(self, y_true, y_pred):
        return np.mean(y_true != y_pred)


class NotANumber(hdabench.Metric):
    def score(self, y_true, y_pred):
        return float("nan")


class FavoursLateRows(hdabench.Metric):
    def score(self, y_true, y_pred):
        return np.average(y_true == y_pred, weights=np.arange(len(y_true)) ** 2)


BREAKERS = [
    (AltersItsParameter, "cloning", "store each parameter unchanged"),
    (Unseeded, "determinism", "random_state"),
    (Centres, "input unchanged", "work on a copy"),
    (ReturnsIndices, "string labels", "problem.classes"),
    (AssumesAWiderSource, "unequal widths", "Either domain"),
    (SmoothsOverPositions, "row order", "never its position"),
    (MisspeltGrid, "valid grid", "Did you mean 'alpha'"),
    (Backwards, "beats chance", "sign of its scores"),
    (MisspeltTask, "task names", "Did you mean 'narrow'"),
    (TooSmall, "splitting", "40 rows"),
    (Drifting, "determinism", "Seed"),
    (NotANumber, "finite score", "finite number"),
    (ErrorRate, "direction", "higher_is_better"),
    (FavoursLateRows, "row order", "all rows alike"),
]


@pytest.mark.parametrize(("plugin", "name", "advice"), BREAKERS)
def test_each_check_fails_on_a_plugin_built_to_break_it(plugin, name, advice):
    assert advice in dict(check(plugin))[name]
    with pytest.raises(AssertionError, match=name):
        hdabench.assert_conforms(plugin)


def test_every_check_has_a_breaker():
    assert [name for _, name, _ in BREAKERS] == [*methods.CHECKS, *datasets.CHECKS, *metrics.CHECKS]


@pytest.mark.parametrize(
    "plugin", [Sound, Blobs, "digits", "accuracy", "balanced_accuracy", "macro_f1"]
)
def test_sound_plugins_pass(plugin):
    assert not any(advice for _, advice in check(plugin))


@pytest.mark.parametrize("kind", ["method", "dataset", "metric"])
def test_a_scaffold_conforms_and_is_never_overwritten(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert invoke("new", kind, "my-own").exit_code == 0
    source, names = (tmp_path / "my-own" / "hdabench_my_own.py").read_text(), {"__name__": __name__}
    exec(source, names)
    hdabench.assert_conforms(names[f"MyOwn{kind.capitalize()}"])
    assert kind != "method" or len(source.splitlines()) <= 15
    assert "cannot be created" in str(invoke("new", kind, "my-own").exception)
    assert "cannot name" in str(invoke("new", kind, "../up").exception)
