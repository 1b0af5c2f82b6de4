"""DDACL, discriminative distribution alignment with cross-entropy loss."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy import linalg
from scipy.optimize import OptimizeResult, minimize
from scipy.special import log_softmax

from hdabench import InductiveMethod, Problem
from hdabench_plugins.numerics.linear import one_hot
from hdabench_plugins.numerics.row_length import typical_row_length

Arrays = list[np.ndarray]

# The share of lam that the curvature keeps in every direction when tau is lowered.
_LEAST_CURVATURE = 0.1


class Rows(NamedTuple):
    """All that the objective needs of one domain."""

    labeled: np.ndarray
    labels: np.ndarray
    """One-hot."""
    centroids: np.ndarray
    """The class means, which in the target count the pseudo-labelled rows too."""


class DDACL(InductiveMethod):
    """Two linear maps that align the domains and spread the classes.

    Parameters
    ----------
    beta : the weight of the distances between the domains' means.
    tau : the reward for spreading the class means. It can leave the objective without a minimum:
        a round that diverges is repeated with a value that keeps one.
    lam : the L2 penalty on the maps and the classifier's weights.
    dimensions : the width of the shared space.
    rounds : how often the target is pseudo-labelled. With 0, the source is not used.
    steps : L-BFGS iterations in each round and in the warm start.
    random_state : the seed of the initial weights.
    """

    citation = (
        "Y. Yao, Y. Zhang, X. Li, Y. Ye. Discriminative distribution alignment: A unified "
        "framework for heterogeneous domain adaptation. Pattern Recognition 101, 2020."
    )
    fidelity = "paper"
    grid = {"lam": [1e-4, 1e-3, 1e-2], "beta": [1e-4, 1e-3, 1e-2], "tau": [0, 0.002, 0.02]}

    beta: NonNegativeFloat = 0.001
    tau: NonNegativeFloat = 0.002
    lam: PositiveFloat = 0.001
    dimensions: PositiveInt = 100
    rounds: NonNegativeInt = 5
    steps: PositiveInt = 20
    random_state: NonNegativeInt | None = 0

    def learn(self, problem: Problem) -> None:
        n_classes = len(problem.classes)
        X_source = problem.X_source / typical_row_length(problem.X_source)
        target_length = typical_row_length(problem.features.target)
        labeled, unlabeled = problem.X_target / target_length, problem.X_unlabeled / target_length
        source_labels = one_hot(problem.source_codes, n_classes)
        labels = one_hot(problem.target_codes, n_classes)
        source_counts = source_labels.sum(axis=0)
        source = Rows(X_source, source_labels, source_labels.T @ X_source / source_counts[:, None])
        source_basis = _basis(X_source)

        rng = np.random.default_rng(self.random_state)
        W, b, P_source, P_target = (
            rng.normal(scale=0.01, size=(rows, columns))
            for rows, columns in [
                (self.dimensions, n_classes),
                (1, n_classes),
                (X_source.shape[1], self.dimensions),
                (labeled.shape[1], self.dimensions),
            ]
        )
        warm_start = Rows(labeled, labels, labeled[:0])
        (W, b, P_target), _ = self._descend(
            [W, b, P_target], [warm_start], [_basis(labeled)], np.zeros((0, 0))
        )
        self.objective_ = []
        for _ in range(self.rounds):
            guesses = one_hot(np.argmax(unlabeled @ (P_target @ W) + b, axis=1), n_classes)
            counts = labels.sum(axis=0) + guesses.sum(axis=0)
            centroids = (labels.T @ labeled + guesses.T @ unlabeled) / counts[:, None]
            domains = [source, Rows(labeled, labels, centroids)]
            bases = [source_basis, _basis(np.vstack([labeled, centroids]))]
            (W, b, P_source, P_target), value = self._round(
                [W, b, P_source, P_target], domains, bases, alignment_form(source_counts, counts)
            )
            self.objective_.append(value)
        self.coef_, self.intercept_ = P_target @ W / target_length, b

    def scores(self, X: np.ndarray) -> np.ndarray:
        return X @ self.coef_ + self.intercept_

    def _round(
        self, start: Arrays, domains: list[Rows], bases: Arrays, alignment: np.ndarray
    ) -> tuple[Arrays, float]:
        """Descend on J, in which β·Align − τ·Spread is a form in the codes of the 2C centroids.

        J is negative only if its quadratic part curves downwards, and then it falls without end.
        """
        align, spread = self.beta * alignment, spread_form(len(domains[0].centroids))
        parameters, value = self._descend(start, domains, bases, align - self.tau * spread)
        if value >= 0:
            return parameters, value
        gram = linalg.block_diag(*(rows.centroids @ rows.centroids.T for rows in domains))
        tau = bounded_tau(self.tau, gram, align, spread, self.lam)
        return self._descend(start, domains, bases, align - tau * spread)

    def _descend(
        self, start: Arrays, domains: list[Rows], bases: Arrays, form: np.ndarray
    ) -> tuple[Arrays, float]:
        """L-BFGS on [W, b, one map per domain], in orthonormal `bases` of the domains' rows.

        Outside its basis a map feels only the penalty, so it keeps its direction there. One more
        row of the map, which meets a column of zeros in the data, carries that part's length.
        """
        small_domains, small_maps, directions = [], [], []
        for P, rows, basis in zip(start[2:], domains, bases, strict=True):
            padded = np.pad(basis, [(0, 0), (0, 1)])
            small_domains.append(Rows(rows.labeled @ padded, rows.labels, rows.centroids @ padded))
            inside = padded.T @ P
            outside = P - padded @ inside
            inside[-1, 0] = np.linalg.norm(outside)
            small_maps.append(inside)
            directions.append(outside / (inside[-1, 0] or 1))
        (W, b, *small_maps), value = lbfgs(
            lambda parameters: objective(parameters, small_domains, form, self.lam),
            [*start[:2], *small_maps],
            self.steps,
        )
        maps = [
            basis @ P[:-1] + P[-1, 0] * direction
            for P, basis, direction in zip(small_maps, bases, directions, strict=True)
        ]
        return [W, b, *maps], value


def objective(
    parameters: Arrays, domains: list[Rows], form: np.ndarray, lam: float
) -> tuple[float, Arrays]:
    """J and its gradients, at [W, b, one map per domain]."""
    W, b, *maps = parameters
    codes = np.vstack([rows.centroids @ P for rows, P in zip(domains, maps, strict=True)])
    pulls = form @ codes
    value = (np.vdot(codes, pulls) + lam * sum(np.vdot(M, M) for M in [W, *maps])) / 2
    gradients = [lam * W, np.zeros_like(b)]
    for rows, P, pull in zip(domains, maps, np.split(pulls, len(maps)), strict=True):
        log_p = log_softmax(rows.labeled @ (P @ W) + b, axis=1)
        value -= np.vdot(rows.labels, log_p) / len(log_p)
        errors = (np.exp(log_p) - rows.labels) / len(log_p)
        by_feature = rows.labeled.T @ errors
        gradients[0] += P.T @ by_feature
        gradients[1] += errors.sum(axis=0)
        gradients.append(by_feature @ W.T + rows.centroids.T @ pull + lam * P)
    return float(value), gradients


def alignment_form(source_counts: np.ndarray, target_counts: np.ndarray) -> np.ndarray:
    """Align as a form in the centroids: the gaps between overall and class means, over ‖EᵀE‖."""
    source, target = (
        np.vstack([counts / counts.sum(), np.eye(len(counts))])
        for counts in (source_counts, target_counts)
    )
    gaps = np.hstack([source, -target])
    EtE = gaps / np.concatenate([source_counts, target_counts]) @ gaps.T
    return gaps.T @ gaps / np.linalg.norm(EtE)


def spread_form(n_classes: int) -> np.ndarray:
    """Spread as a form in the centroids: their scatter within each domain."""
    return np.kron(np.eye(2), (n_classes * np.eye(n_classes) - 1) / (n_classes - 1))


def bounded_tau(
    tau: float, gram: np.ndarray, align: np.ndarray, spread: np.ndarray, lam: float
) -> float:
    """`tau`, or the largest value at which the objective's quadratic part still curves upwards.

    `gram` holds the inner products of the centroids, which span all directions that matter.
    """
    values, vectors = np.linalg.eigh(gram)
    root = vectors * np.sqrt(np.maximum(values, 0))
    resistance = root.T @ align @ root + (1 - _LEAST_CURVATURE) * lam * np.eye(len(gram))
    steepest = linalg.eigvalsh(root.T @ spread @ root, resistance)[-1]
    return tau / max(1, tau * steepest)


def lbfgs(
    function: Callable[[Arrays], tuple[float, Arrays]], start: Arrays, steps: int
) -> tuple[Arrays, float]:
    """`steps` iterations with a memory of 4, a budget that is part of the method.

    The search ends early at a negative value.
    """
    ends = np.cumsum([part.size for part in start])[:-1]

    def unpack(x: np.ndarray) -> Arrays:
        return [a.reshape(like.shape) for a, like in zip(np.split(x, ends), start, strict=True)]

    def flat(x: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradients = function(unpack(x))
        return value, np.concatenate(gradients, axis=None)

    def stop_below_zero(intermediate_result: OptimizeResult) -> None:
        if intermediate_result.fun < 0:
            raise StopIteration

    options = {"maxiter": steps, "maxcor": 4, "ftol": 0, "gtol": 0}
    x = np.concatenate(start, axis=None)
    result = minimize(
        flat, x, jac=True, method="L-BFGS-B", callback=stop_below_zero, options=options
    )
    return unpack(result.x), float(result.fun)


def _basis(X: np.ndarray) -> np.ndarray:
    """Orthonormal columns whose span contains the rows of X."""
    return linalg.qr(X.T, mode="economic")[0] if len(X) < X.shape[1] else np.eye(X.shape[1])
