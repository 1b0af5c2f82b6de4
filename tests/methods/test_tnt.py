"""TNT against the authors' predictions, and its gradients against autograd on plain trees."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from benchmarks.golden_splits import SMALL_SPLIT, load_split  # noqa: E402
from hdabench import InputError, load_method  # noqa: E402
from hdabench.synthetic import easy_problem  # noqa: E402
from hdabench_plugins.methods.deep import tnt  # noqa: E402
from hdabench_plugins.methods.deep.forest import Forest  # noqa: E402

DEPTH, ROWS, SHARPNESS = 3, 7, 5


@pytest.fixture
def forest():
    rng = np.random.default_rng(0)
    return Forest(
        torch.tensor([[0, 1, 2], [4, 2, 3]]),
        torch.tensor(rng.random((2, 2**DEPTH - 1, 4)) - 0.5),
        torch.tensor(rng.dirichlet(np.ones(3), size=(2, 2**DEPTH))),
    )


@pytest.fixture
def codes():
    return torch.tensor(np.random.default_rng(1).uniform(-1, 1, (5, ROWS)), requires_grad=True)


def tree_predictions(forest, codes):
    """(trees, classes, rows), by walking from each leaf to the root."""
    trees = []
    for seen, splits, leaves in zip(forest.coordinates, forest.splits, forest.leaves, strict=True):
        left = torch.sigmoid(SHARPNESS * (splits[:, :-1] @ codes[seen] + splits[:, -1:]))
        total = 0
        for node, distribution in enumerate(leaves, start=2**DEPTH):
            reach = 1
            while node > 1:
                node, went_right = divmod(node, 2)
                reach = reach * (1 - left[node - 1] if went_right else left[node - 1])
            total = total + distribution[:, None] * reach
        trees.append(total)
    return torch.stack(trees)


def test_the_forest_predicts_the_mean_of_its_trees(forest, codes):
    predicted = forest.probabilities(forest.route(codes.detach()))
    torch.testing.assert_close(predicted, tree_predictions(forest, codes).mean(0))


def test_supervised_signals_are_the_gradient(forest, codes):
    labels = torch.arange(ROWS) % 3
    (-tree_predictions(forest, codes)[:, labels, range(ROWS)].log().sum()).backward()
    signals = tnt.supervised_signals(forest, codes.detach(), labels)
    torch.testing.assert_close(SHARPNESS * signals, codes.grad)


@pytest.mark.parametrize("chunk", [1, 3, ROWS])
def test_embedding_signals_are_the_gradient(forest, codes, chunk, monkeypatch):
    monkeypatch.setattr(tnt, "_CPU_CHUNK", chunk)
    monkeypatch.setattr(tnt, "_KEPT_CHUNKS", 3)
    p = tree_predictions(forest, codes).mean(0)
    (-(p**2 / p.mean(1, keepdim=True).detach()).sum()).backward()
    signals = tnt.embedding_signals(forest, codes.detach())
    torch.testing.assert_close(SHARPNESS * signals, codes.grad)


@pytest.mark.parametrize("parameters", [{}, {"dtype": "float32"}])
def test_agrees_with_the_authors_program(golden_folder, parameters):
    problem, _, programs = load_split(SMALL_SPLIT)
    labels = load_method("tnt", **parameters).fit_predict(problem)
    assert np.mean(labels == programs["tnt_seed0"]["predicted_labels"]) >= 0.95


def test_learns_from_fewer_source_rows_than_batches():
    problem, y_test = easy_problem(source_labels=1)
    assert np.mean(load_method("tnt", steps=40).fit_predict(problem) == y_test) > 0.7


def test_a_tree_cannot_see_more_coordinates_than_there_are():
    with pytest.raises(InputError, match="tree_dimensions cannot be 20"):
        load_method("tnt", dimensions=10).fit(easy_problem()[0])
