"""What holds for every built-in method."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import hdabench
from hdabench.registry import discover
from hdabench.synthetic import easy_problem

NETWORKS = {"jmea", "ssan", "stn", "tnt"}
BUILT_IN = [
    pytest.param(
        name,
        marks=[
            pytest.mark.skipif(bool(plugin.install_command), reason="needs an extra"),
            *([pytest.mark.slow] if name in NETWORKS else []),
        ],
    )
    for name, (plugin, *_) in discover("method").items()
    if plugin.built_in
]


def shortened(name):
    """The method; a network trains for just long enough to learn an easy problem."""
    return hdabench.load_method(name, **({"steps": 40} if name in NETWORKS else {}))


def unbalanced(problem):
    def thinned(X, y, most):
        kept = (y != 0) | (np.cumsum(y == 0) <= most)
        return X[kept], y[kept]

    X_source, y_source = thinned(problem.X_source, problem.y_source, 2)
    X_target, y_target = thinned(problem.X_target, problem.y_target, 1)
    return replace(
        problem, X_source=X_source, y_source=y_source, X_target=X_target, y_target=y_target
    )


def each_matrix(problem, change):
    names = ["X_source", "X_target", "X_unlabeled"]
    return replace(problem, **{name: change(getattr(problem, name).copy()) for name in names})


def duplicate_and_zero_rows(X):
    X[0], X[1] = X[2], 0
    return X


def constant_columns(X):
    X[:, 0], X[:, 1] = 0, 0.3
    return X


AWKWARD = {
    "unbalanced classes": lambda make: unbalanced(make()),
    "one label per class": lambda make: make(source_labels=1, target_labels=1),
    "two classes": lambda make: make(classes=2),
    "duplicate and zero rows": lambda make: each_matrix(make(), duplicate_and_zero_rows),
    "constant columns": lambda make: each_matrix(make(), constant_columns),
    "six source columns": lambda make: make(widths=(6, 30), classes=8),
    "six target columns": lambda make: make(widths=(30, 6), classes=8),
    "sparse input": lambda make: each_matrix(make(), lambda X: sparse.csr_array(X * (X > 0))),
    "one unlabelled row": lambda make: replace(make(), X_unlabeled=make().X_unlabeled[:1]),
    "no target labels": lambda make: make(target_labels=0),
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_conforms(name):
    hdabench.assert_conforms(shortened(name))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("case", AWKWARD)
def test_answers_an_awkward_problem_or_says_why_not(name, case):
    method = shortened(name)
    pairs = 30 if method.needs_pairs else 0
    problem = AWKWARD[case](lambda **shape: easy_problem(pairs=pairs, **shape)[0])
    try:
        labels = method.fit_predict(problem)
    except hdabench.NotApplicable as reason:
        assert len(str(reason).split()) > 5
    else:
        assert labels.shape == (len(problem.X_unlabeled),) and set(labels) <= set(problem.classes)


@pytest.mark.parametrize("name", BUILT_IN)
def test_an_inductive_method_labels_unseen_rows(name):
    method = shortened(name)
    if not isinstance(method, hdabench.InductiveMethod):
        assert not hasattr(method, "predict")
        return
    problem, y_test = easy_problem(pairs=40 if method.needs_pairs else 0, unlabeled=30)
    method.fit(replace(problem, X_unlabeled=problem.X_unlabeled[:45]))
    assert np.mean(method.predict(problem.X_unlabeled[45:]) == y_test[45:]) > 0.7
