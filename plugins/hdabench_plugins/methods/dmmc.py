"""Distribution matching based matrix completion."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from hdabench import Features, Method, NotApplicable, Problem
from hdabench_plugins.methods.dmmc_solver import Completion, solve
from hdabench_plugins.numerics.completion import (
    TrainOn,
    classify_rows,
    observed_columns,
    require_bridge,
)
from hdabench_plugins.numerics.linear import thin_svd
from hdabench_plugins.numerics.row_space import RowSpace

_ERASED = 0.1  # The share of the target rows' length below which only a trace is left.


class DMMC(Method):
    """Low-rank, sparse matrix completion with matched domain means.

    Completes the matrix that holds both domains side by side, and trains a linear SVM on its
    leading principal components. Pairs are optional, but without them only the mean rows link
    the domains. The solver, the classifier and the defaults are reconstructed, and the paper's
    active choice of pairs is left out.

    Parameters
    ----------
    lam_nuclear : weight of the nuclear norm.
    lam_sparse : weight of the ℓ1 norm. None ties it to `lam_nuclear`, which should then be
        about 0.001 to 0.01 for unit rows.
    gamma : the squared distance allowed between the domains' mean rows, as a share of its
        value before completion.
    k : the number of principal components, capped at the rank.
    C : the SVM's cost.
    train_on : the SVM sees the labelled rows of `both` domains, or of the `target` alone.
    tol, max_iter : the solver's relative residual, and its most rounds.
    """

    citation = (
        "Zhou, Pan, Tsang and Ho, Transfer Learning for Cross-Language Text Categorization "
        "through Active Correspondences Construction, AAAI 2016"
    )
    fidelity = "reconstructed"
    needs_target_labels = False
    grid = {
        "lam_nuclear": [0.01, 0.1, 1],
        "lam_sparse": [0, 0.001, 0.01],
        "gamma": [0, 0.01, 0.1],
        "k": [50, 100, 200],
        "C": [0.1, 1, 10],
    }

    lam_nuclear: PositiveFloat = 0.1
    lam_sparse: NonNegativeFloat | None = 0.001
    gamma: NonNegativeFloat = 0.01
    k: PositiveInt = 200
    C: PositiveFloat = 1.0
    train_on: TrainOn = "both"
    tol: PositiveFloat = 3e-4
    max_iter: PositiveInt = 300

    def fit_predict(self, problem: Problem) -> np.ndarray:
        self.validate(problem)
        require_bridge(problem, "DMMC", self.train_on)
        lam_sparse = self.lam_nuclear if self.lam_sparse is None else self.lam_sparse
        components, objectives = problem.reuse(
            completed_components, self.lam_nuclear, lam_sparse, self.gamma, self.tol, self.max_iter
        )
        self.objective_ = list(objectives)
        return classify_rows(components[:, : self.k], problem, self.C, self.train_on)

    def memory_bytes(self, problem: Problem) -> float:
        features = problem.features
        pairs = 0 if features.pairs_source is None else len(features.pairs_source)
        rows = len(features.source) + len(features.target) + pairs
        columns = features.source.shape[1] + features.target.shape[1]
        return 64 * rows * columns + 24 * min(rows, columns) ** 2


def completion_task(
    features: Features, lam_nuclear: float, lam_sparse: float, gamma: float
) -> Completion:
    """The augmented matrix (Li et al. 2020, eq. 3) and the problem to solve on it."""
    source, target = observed_columns(features)
    if not lam_sparse:  # Only the ℓ1 norm depends on the basis.
        source, target = RowSpace(source).coordinates, RowSpace(target).coordinates
    n_source, n_target, width = len(features.source), len(features.target), source.shape[1]
    X = np.zeros((n_source + len(target), width + target.shape[1]))
    observed = np.zeros(X.shape, dtype=bool)
    source_block = np.r_[:n_source, n_source + n_target : len(X)], np.s_[:width]
    target_block = np.s_[n_source:, width:]
    X[source_block], X[target_block] = source, target
    observed[source_block] = observed[target_block] = True
    e = np.repeat([1 / n_source, -1 / n_target, 0], [n_source, n_target, len(target) - n_target])
    e /= np.linalg.norm(e)
    radius = float(np.sqrt(gamma) * np.linalg.norm(e @ X))
    return Completion(X, observed, e, radius, lam_nuclear, lam_sparse)


def completed_components(
    features: Features,
    lam_nuclear: float,
    lam_sparse: float,
    gamma: float,
    tol: float,
    max_iter: int,
) -> tuple[np.ndarray, list[float]]:
    """The principal components UΣ of the completed matrix, and the objective per round."""
    task = completion_task(features, lam_nuclear, lam_sparse, gamma)
    Z, objectives = solve(task, tol, max_iter)
    target = task.e < 0
    if np.linalg.norm(Z[target]) <= _ERASED * np.linalg.norm(task.X[target]):
        raise NotApplicable(
            f"DMMC's penalties (lam_nuclear={lam_nuclear:g}, lam_sparse={lam_sparse:g}) erase "
            "target rows of this scale. Lower them, or use --preprocess unit."
        )
    left, singular_values, _ = thin_svd(Z)
    objectives[-1] = task.objective(Z, float(singular_values.sum()))
    return left * singular_values, objectives
