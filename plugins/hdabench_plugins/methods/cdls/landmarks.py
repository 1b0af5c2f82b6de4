"""CDLS's quadratic programme for the weights α of source rows and β of unlabelled rows.

Rows fall into groups: the source classes, then the pseudo-classes. H_ij is the inner product of
rows i and j times a factor that depends only on their groups, so H is never formed.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

_MAX_STEPS = 5000
_TOLERANCE = 1e-6


class Masses:
    """The summed weights of source (a) and target (b) rows, in all and by class (a_c, b_c).

    e_c is one over the weight of a class's pairs, and `cross` weighs its source against its target.
    """

    def __init__(
        self, source: np.ndarray, labeled: np.ndarray, guessed: np.ndarray, unlabeled: float
    ) -> None:
        self.a_c, self.b_c = source, labeled + guessed
        self.a, self.b = source.sum(), labeled.sum() + unlabeled
        self.e_c = 1 / (source * guessed + guessed * labeled + labeled * source)
        self.cross = 1 / (self.a_c * self.b_c) + self.e_c


def landmark_weights(
    points: np.ndarray,
    groups: np.ndarray,
    n_labeled: np.ndarray,
    labeled_sums: np.ndarray,
    delta: float,
) -> tuple[np.ndarray, np.ndarray]:
    """α and β in [0, 1] that minimise ½wᵀHw + fᵀw, with a mean of δ in every group."""
    sizes = np.bincount(groups, minlength=2 * len(n_labeled))
    source, guessed = np.split(delta * sizes, 2)
    masses = Masses(source, n_labeled, guessed, guessed.sum())
    factors, pulls, norm_costs = _coefficients(masses, labeled_sums, n_labeled.sum())

    # Moves from w = δ sum to zero in each group, so they see only the centred rows. That takes
    # the largest eigenvalues out of H, and allows far longer steps.
    sums = _spread(points, groups, len(sizes)).sum(axis=0).reshape(pulls.shape)
    slopes = np.einsum("ij,ij->i", points, (delta * factors @ sums + pulls)[groups])
    slopes += norm_costs[groups] * np.einsum("ij,ij->i", points, points)
    centred = points - sums[groups] / sizes[groups, None]
    spread = _spread(centred, groups, len(sizes))
    gather = spread.T

    def gradient(weights: np.ndarray) -> np.ndarray:
        return slopes + spread @ (factors @ (gather @ weights).reshape(sums.shape)).ravel()

    # Gershgorin's bound by blocks gives each group a step length of its own.
    norms = np.array([_spectral_norm(centred[groups == group]) for group in range(len(sizes))])
    curvatures = norms * (np.abs(factors) @ norms)
    steps = 1 / np.maximum(curvatures, 1e-6 * np.abs(slopes).max() or 1)
    weights = _descend(gradient, steps[groups], GroupProjection(groups, delta), delta)
    is_source = groups < len(n_labeled)
    return weights[is_source], weights[~is_source]


def _coefficients(
    masses: Masses, labeled_sums: np.ndarray, n_labeled: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By group: the factors of H, and u and c in f_i = u·x_i + c‖x_i‖².

    These are the authors' program's, which has 1/(ab) for 1/b² among unlabelled rows and counts
    the pairs of all classes in c.
    """
    a, b, e_c, total = masses.a, masses.b, masses.e_c, labeled_sums.sum(axis=0)
    between = -1 / (a * b) - np.diag(masses.cross)
    factors = np.block(
        [
            [1 / a**2 + np.diag(masses.a_c**-2), between],
            [between, 1 / (a * b) + np.diag(masses.b_c**-2)],
        ]
    )
    source_pulls = -total / (a * b) - masses.cross[:, None] * labeled_sums
    target_pulls = total / b**2 + (masses.b_c**-2 - e_c)[:, None] * labeled_sums
    norm_costs = np.concatenate([e_c * b, e_c * (n_labeled + a)]) / 2
    return factors, np.concatenate([source_pulls, target_pulls]), norm_costs


def _spectral_norm(X: np.ndarray) -> float:
    gram = X @ X.T if len(X) < X.shape[1] else X.T @ X
    return np.sqrt(np.linalg.eigvalsh(gram).max(initial=0))


def _spread(points: np.ndarray, groups: np.ndarray, n_groups: int) -> sparse.csr_array:
    """Each row in the block of columns that belongs to its group."""
    n, width = points.shape
    columns = groups[:, None] * width + np.arange(width)
    return sparse.csr_array(
        (points.ravel(), columns.ravel(), width * np.arange(n + 1)), (n, n_groups * width)
    )


class GroupProjection:
    """The nearest point of [0, 1]ⁿ whose mean is `mean` in every group: clip(w − τ, 0, 1)."""

    def __init__(self, groups: np.ndarray, mean: float) -> None:
        _, self.groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.totals, self.shifts = mean * sizes, np.zeros(len(sizes))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Newton's method from the last call's τ, with bisection where it leaves the bracket."""
        low = np.full(len(self.totals), values.min() - 1)
        high = np.full(len(self.totals), values.max())
        for _ in range(200):
            shifted = values - self.shifts[self.groups]
            weights = np.minimum(np.maximum(shifted, 0), 1)
            excess = np.bincount(self.groups, weights) - self.totals
            wrong = np.abs(excess) > 1e-9 * self.totals
            if not wrong.any():
                break
            low, high = np.where(excess > 0, (self.shifts, high), (low, self.shifts))
            newton = self.shifts + excess / (np.bincount(self.groups, weights == shifted) + 1e-30)
            inside = (low < newton) & (newton < high)
            self.shifts[wrong] = np.where(inside, newton, (low + high) / 2)[wrong]
        return weights


def _descend(
    gradient: Callable[[np.ndarray], np.ndarray],
    steps: np.ndarray,
    project: GroupProjection,
    start: float,
) -> np.ndarray:
    """Projected gradient descent, with momentum that restarts whenever it points uphill."""
    weights = ahead = np.full(len(steps), start)
    age = 0
    for _ in range(_MAX_STEPS):
        previous, weights = weights, project(ahead - steps * gradient(ahead))
        descent = weights - ahead
        if np.abs(descent).max() < _TOLERANCE:
            break
        age = age + 1 if descent @ ((weights - previous) / steps) > 0 else 0
        ahead = weights + age / (age + 3) * (weights - previous)
    return weights
