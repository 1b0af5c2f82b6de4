"""Semi-supervised subspace co-projection."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from hdabench import InductiveMethod, NotApplicable, Problem
from hdabench_plugins.numerics.linear import thin_svd

Code = Literal["ova", "ecoc"]

_DEFAULT_ALPHA = {"ova": 0.001, "ecoc": 0.01}
_MOST_ECOC_CLASSES = 40  # The loss grows as 2^classes, and soon drowns the penalties in rounding.
_COLLAPSED = 0.05  # Scores that span less of the codewords' range have lost most classes.


class SCP(InductiveMethod):
    """Linear co-projection of both domains with a shared predictor.

    Projects each domain into one subspace, where a least-squares predictor of the class
    codewords is shared and the domains' mean rows are drawn together. The objective's details,
    the solver and the defaults are reconstructed.

    Parameters
    ----------
    code : one-versus-all (`ova`), or the exhaustive error-correcting output code (`ecoc`).
    m : the subspace's dimension. None is the number of classes.
    alpha : weight of the projections' squared norms. None is 0.001 for `ova`, 0.01 for `ecoc`.
    gamma : weight of the predictor's squared norm. None ties it to `alpha`.
    beta : weight of a labelled target row against a source row.
    eta : weight of the squared distance between the projected means.
    tol, max_iter : the relative decrease of the objective at which to stop, and the most rounds.
    random_state : seed of the start.

    Attributes
    ----------
    coef_ : the (target columns, classes) matrix that gives each row's match with each codeword.
    """

    citation = (
        "Xiao and Guo, Semi-supervised Subspace Co-Projection for Multi-class Heterogeneous "
        "Domain Adaptation, ECML PKDD 2015"
    )
    fidelity = "reconstructed"
    grid = {
        "alpha": [None, 1e-4, 1e-3, 1e-2, 1e-1],
        "beta": [1, 2, 5, 10, 100],
        "eta": [0.01, 0.1, 1, 10, 100],
    }

    code: Code = "ova"
    m: PositiveInt | None = None
    alpha: PositiveFloat | None = None
    gamma: PositiveFloat | None = None
    beta: PositiveFloat = 5.0
    eta: NonNegativeFloat = 1.0
    tol: NonNegativeFloat = 1e-6
    max_iter: PositiveInt = 100
    random_state: int | None = 0

    def learn(self, problem: Problem) -> None:
        classes = len(problem.classes)
        if self.code == "ecoc" and classes > _MOST_ECOC_CLASSES:
            raise NotApplicable(
                f"SCP's exhaustive code serves at most {_MOST_ECOC_CLASSES} classes, and there "
                f"are {classes}. Use code='ova'."
            )
        alpha = self.alpha or _DEFAULT_ALPHA[self.code]
        codewords = compact_code(self.code, classes)
        weight = 1 / (len(problem.X_source) + self.beta * len(problem.X_target))
        all_target = problem.features.target
        source = Side.of(
            problem.X_source, codewords[problem.source_codes], problem.X_source, weight
        )
        target = Side.of(
            problem.X_target, codewords[problem.target_codes], all_target, self.beta * weight
        )
        rng = np.random.default_rng(self.random_state)
        projections = [
            side.basis.T @ rng.normal(scale=0.1, size=(len(side.basis), self.m or classes))
            for side in (source, target)
        ]
        penalties = Penalties(alpha, self.gamma or alpha, self.eta)
        (_, U), W, self.objective_ = alternate(
            [source, target], projections, penalties, self.tol, self.max_iter
        )
        self.coef_ = target.basis @ U @ W @ codewords.T
        contrast = np.ptp(self.scores(problem.X_target), axis=1).max()
        if contrast < _COLLAPSED * np.ptp(codewords @ codewords.T):
            raise NotApplicable(
                f"SCP's penalties (alpha={alpha:g}, gamma={penalties.gamma:g}) shrink the target "
                "scores to nearly a tie. Lower them, or use --preprocess unit."
            )

    def scores(self, X: np.ndarray) -> np.ndarray:
        return X @ self.coef_


def compact_code(code: Code, classes: int) -> np.ndarray:
    """Codewords as rows. Only their dot products matter to the objective and to decoding.

    So the exhaustive code's 2^(L−1) − 1 columns give way to the L × L root of 2^(L−1)·I − 11ᵀ.
    """
    if code == "ova":
        return 2 * np.eye(classes) - 1
    splits, along_ones = 2.0 ** (classes - 1), np.full((classes, classes), 1 / classes)
    return splits**0.5 * (np.eye(classes) - along_ones) + (splits - classes) ** 0.5 * along_ones


@dataclass(frozen=True)
class Penalties:
    alpha: float
    gamma: float
    eta: float


@dataclass(frozen=True)
class Side:
    """One domain, in a basis of its labelled rows and its mean that makes the loss diagonal.

    The weighted loss of a predictor P in this basis is ‖lengths∘P − targets‖² + unexplained.
    """

    basis: np.ndarray
    lengths: np.ndarray
    targets: np.ndarray
    unexplained: float
    mean: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, T: np.ndarray, all_rows: np.ndarray, weight: float) -> Self:
        X, T, mean = np.sqrt(weight) * X, np.sqrt(weight) * T, all_rows.mean(axis=0)
        left, lengths, basis = thin_svd(X)
        targets = left.T @ T
        unexplained = float(np.sum((T - left @ targets) ** 2))
        outside = mean - basis @ (basis.T @ mean)
        if len(lengths) < len(mean) and np.linalg.norm(outside) > 1e-6 * np.linalg.norm(mean):
            basis = np.column_stack([basis, outside / np.linalg.norm(outside)])
            lengths, targets = np.r_[lengths, 0], np.vstack([targets, np.zeros(T.shape[1])])
        return cls(basis, lengths[:, None], targets, unexplained, basis.T @ mean)


def predictor_step(sides: list[Side], projections: list[np.ndarray], gamma: float) -> np.ndarray:
    """The best W: a ridge regression on both domains' projected rows."""
    Z = np.vstack([side.lengths * U for side, U in zip(sides, projections, strict=True)])
    left, values, right = np.linalg.svd(Z, full_matrices=False)
    targets = np.vstack([side.targets for side in sides])
    return right.T * (values / (values**2 + gamma)) @ (left.T @ targets)


def projection_step(
    side: Side, W: np.ndarray, other_mean: np.ndarray, penalties: Penalties
) -> np.ndarray:
    """The best U of one domain, given W and the other domain's projected mean.

    In the eigenbasis of WWᵀ each column solves a diagonal system with a rank-one term.
    """
    Q, values, _ = np.linalg.svd(W)
    values = np.pad(values, (0, len(Q) - len(values)))
    diagonal = (side.lengths * values) ** 2 + penalties.alpha
    free = side.lengths * (side.targets @ (W.T @ Q)) / diagonal
    response = side.mean[:, None] / diagonal
    pull = (other_mean @ Q - side.mean @ free) / (1 + penalties.eta * side.mean @ response)
    return (free + penalties.eta * response * pull) @ Q.T


def objective(
    sides: list[Side], projections: list[np.ndarray], W: np.ndarray, penalties: Penalties
) -> float:
    gap = sides[0].mean @ projections[0] - sides[1].mean @ projections[1]
    total = penalties.gamma * np.sum(W**2) + penalties.eta * gap @ gap
    for side, U in zip(sides, projections, strict=True):
        total += np.sum((side.lengths * (U @ W) - side.targets) ** 2) + side.unexplained
        total += penalties.alpha * np.sum(U**2)
    return float(total)


def alternate(
    sides: list[Side], start: list[np.ndarray], penalties: Penalties, tol: float, max_iter: int
) -> tuple[list[np.ndarray], np.ndarray, list[float]]:
    """The projections, the predictor and the objective per round, by exact block minimisation."""
    projections = list(start)
    objectives: list[float] = []
    for _ in range(max_iter):
        W = predictor_step(sides, projections, penalties.gamma)
        for own, other in ((0, 1), (1, 0)):
            other_mean = sides[other].mean @ projections[other]
            projections[own] = projection_step(sides[own], W, other_mean, penalties)
        objectives.append(objective(sides, projections, W, penalties))
        if len(objectives) > 1 and objectives[-2] - objectives[-1] <= tol * objectives[-2]:
            break
    return projections, W, objectives
