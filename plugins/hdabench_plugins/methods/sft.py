"""Sparse feature transformation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from sklearn.svm import LinearSVC

from hdabench import Features, InductiveMethod, NotApplicable, Problem
from hdabench_plugins.methods.sft_solver import Alignment, Penalty, solve
from hdabench_plugins.numerics.linear import class_scores
from hdabench_plugins.numerics.row_space import RowSpace

GAMMAS = (1, 0.1, 0.01)
COSTS = (0.01, 0.1, 1, 10, 100)
_FOLDS = 5


class SFT(InductiveMethod):
    """Sparse source-to-target map from pairs, with no target labels.

    Learns a sparse matrix that maps the source pairs onto the target pairs and the source's
    covariance onto the target's, and trains a linear SVM on the mapped source rows.

    Parameters
    ----------
    penalty : `l1` on the map's entries (SFT-1,1), or `l12`, the squared ℓ1 norm of each of its
        columns (SFT-1,2).
    gamma : the penalty's weight. None picks one of `GAMMAS` as C is picked.
    alpha : weight of the pairs.
    rho : ADMM's penalty, and the ridge of its start.
    spread : each domain is centred on its pairs and scaled to this root mean square row length.
        The paper names no scaling, and its objective depends on one.
    C : the SVM's cost. None picks one of `COSTS` by five-fold cross-validation on the mapped
        source rows.
    tol, max_iter : ADMM's relative residual and change at which to stop, and its most rounds.

    Attributes
    ----------
    transformation_ : the (source columns, target columns) map between the scaled domains.
    gamma_, C_ : the values used.
    converged_ : whether ADMM met `tol`. The problem is not convex, so it may not.
    """

    citation = (
        "Shen and Guo, Unsupervised Heterogeneous Domain Adaptation with Sparse Feature "
        "Transformation, ACML 2018"
    )
    fidelity = "paper"
    needs_pairs = True
    needs_target_labels = False
    grid = {"gamma": [0.01, 0.1, 1]}

    penalty: Penalty = "l1"
    gamma: NonNegativeFloat | None = 0.1
    alpha: PositiveFloat = 1.0
    rho: PositiveFloat = 10.0
    spread: Annotated[float, Field(ge=0.01, le=100)] = 3.0
    C: PositiveFloat | None = None
    tol: NonNegativeFloat = 2e-3
    max_iter: PositiveInt = 200

    def learn(self, problem: Problem) -> None:
        settings = self.spread, self.alpha, self.rho, self.penalty, self.tol, self.max_iter
        gammas = GAMMAS if self.gamma is None else [self.gamma]
        maps = [problem.reuse(learn_map, gamma, *settings) for gamma in gammas]
        maps = [learned for learned in maps if learned.transformation.any()]
        if not maps:
            raise NotApplicable(
                f"SFT's penalty (gamma={min(gammas):g}) erases the map. Lower it, or add pairs."
            )
        costs = COSTS if self.C is None else [self.C]
        best, self.C_ = best_by_source_folds(maps, costs, problem.source_codes)
        self.gamma_, self.converged_ = best.gamma, best.converged
        self.transformation_, self.objective_ = best.transformation.copy(), list(best.objectives)
        self.scaling_ = best.target_scaling
        self.svm_ = primal_svm(best.source, problem.source_codes, self.C_)

    def scores(self, X: np.ndarray) -> np.ndarray:
        return class_scores(self.svm_.decision_function(self.scaling_(X)))

    def memory_bytes(self, problem: Problem) -> float:
        source, target = problem.features.source, problem.features.target
        return 56 * source.shape[1] * target.shape[1] + 24 * (source.size + target.size)


@dataclass(frozen=True)
class Scaling:
    """Moves a domain's pairs to the origin and gives its rows unit root mean square length.

    The pairs are the same objects in both domains, so their means correspond even where the
    domains' class shares differ.
    """

    centre: np.ndarray
    length: float

    @classmethod
    def of(cls, rows: np.ndarray, pairs: np.ndarray, name: str) -> Self:
        for X, what in ((rows, f"{name} rows"), (pairs, f"pairs in the {name}'s columns")):
            if not np.ptp(X, axis=0).any():
                raise NotApplicable(f"SFT needs at least two different {what}.")
        centre = pairs.mean(axis=0)
        return cls(centre, float(np.linalg.norm(rows - centre) / np.sqrt(len(rows))))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return (X - self.centre) / self.length


@dataclass(frozen=True)
class LearnedMap:
    gamma: float
    transformation: np.ndarray
    source: np.ndarray
    """The source rows, mapped to where `target_scaling` puts the target rows."""
    target_scaling: Scaling
    objectives: list[float]
    converged: bool


def learn_map(
    features: Features,
    gamma: float,
    spread: float,
    alpha: float,
    rho: float,
    penalty: Penalty,
    tol: float,
    max_iter: int,
) -> LearnedMap:
    assert features.pairs_source is not None and features.pairs_target is not None
    source = Scaling.of(features.source, features.pairs_source, "source")
    target = Scaling.of(features.target, features.pairs_target, "target")
    terms = Alignment(
        spread * source(features.source),
        spread * target(features.target),
        spread * source(features.pairs_source),
        spread * target(features.pairs_target),
        alpha,
    )
    with np.errstate(over="ignore", invalid="ignore"):
        B, objectives, converged = solve(terms, rho, gamma, penalty, tol, max_iter)
    if not objectives[-1] <= 2 * min(objectives):
        raise NotApplicable(f"SFT's ADMM diverges at rho={rho:g}. Raise it, or lower spread.")
    return LearnedMap(gamma, B, source(features.source) @ B, target, objectives, converged)


def primal_svm(X: np.ndarray, codes: np.ndarray, C: float) -> LinearSVC:
    """A one-versus-rest SVM. At high costs the dual solver takes seven times as long."""
    return LinearSVC(C=C, dual=False).fit(X, codes)


def source_folds(X: np.ndarray, codes: np.ndarray) -> list[np.ndarray]:
    """Stratified masks of held-out rows that ignore the rows' order. A lone row is never out."""
    order = np.lexsort([np.square(X).sum(axis=1), codes])
    fold = np.argsort(order) % _FOLDS
    masks = [(fold == index) & (np.bincount(codes)[codes] > 1) for index in range(_FOLDS)]
    return [mask for mask in masks if mask.any()]


def best_by_source_folds(
    maps: list[LearnedMap], costs: Sequence[float], codes: np.ndarray
) -> tuple[LearnedMap, float]:
    """The map and the cost that label most held-out source rows. The first wins a tie."""
    if len(maps) == len(costs) == 1:
        return maps[0], costs[0]
    correct = np.zeros((len(maps), len(costs)))
    for counts, learned in zip(correct, maps, strict=True):
        X = RowSpace(learned.source).coordinates
        for out in source_folds(X, codes):
            svms = (primal_svm(X[~out], codes[~out], C) for C in costs)
            counts += [np.sum(svm.predict(X[out]) == codes[out]) for svm in svms]
    best_map, best_cost = divmod(int(correct.argmax()), len(costs))
    return maps[best_map], costs[best_cost]
