"""SHFA's guesses at the labels of the unlabelled rows."""

import numpy as np
from scipy.linalg import block_diag

from hdabench_plugins.methods.hfa.augmentation import DomainKernel


def balanced_labels(scores: np.ndarray, share: float) -> np.ndarray:
    """For each row of scores, +1 on its highest `share` and −1 elsewhere.

    The count is rounded towards the number of positive scores. Ties go to the earlier entry.
    """
    wanted = share * scores.shape[1]
    counts = np.where((scores > 0).sum(axis=1) > wanted, np.floor(wanted), np.ceil(wanted))
    counts = counts.astype(int)[:, None]
    thresholds = np.take_along_axis(np.sort(scores, axis=1), -np.maximum(counts, 1), axis=1)
    above, tied = scores > thresholds, scores == thresholds
    places = counts - above.sum(axis=1, keepdims=True)
    return np.where(above | (tied & (tied.cumsum(axis=1) <= places)), 1.0, -1.0)


def augmented_root(source: DomainKernel, target: DomainKernel, lam: float) -> np.ndarray:
    """F = ((1 + λ)K + 11ᵀ)^½, from the eigenpairs of K's two blocks.

    With A = (1 + λ)K and r = (A + t²I)⁻¹1, the rank-one update adds (2/π)∫ t² rrᵀ/(1 + Σr) dt
    to A^½. The trapezoidal rule in log t gives that to 1e-8 without a further eigensolver.
    """
    spacing = 0.5
    nodes = np.exp(np.arange(-16, 22 + np.log(1 + lam) / 2, spacing))
    roots, resolvents = [], []
    for kernel in (source, target):
        values, vectors = (1 + lam) * kernel.values, kernel.vectors
        half = vectors * values**0.25
        roots.append(half @ half.T)
        resolvents.append(vectors @ (vectors.sum(axis=0)[:, None] / (values[:, None] + nodes**2)))
    update = np.concatenate(resolvents)
    update *= np.sqrt(2 / np.pi * spacing * nodes**3 / (1 + update.sum(axis=0)))
    root = block_diag(*roots)
    del half, roots
    root += update @ update.T
    return root


class LabelSearch:
    """Finds the labels y, balanced on a column j of F, with the largest |Σ α_i y_i F_ij|."""

    def __init__(self, root: np.ndarray, labeled: np.ndarray, unlabeled: np.ndarray) -> None:
        self.root, self.unlabeled = root, unlabeled
        self.labeled_part = root[labeled]
        self.magnitudes = np.abs(root.astype(np.float32)[unlabeled])

    def most_violated(self, beta: np.ndarray, alpha: np.ndarray, share: float) -> np.ndarray:
        """The unlabelled rows' labels, given their duals `alpha` and the others' signed `beta`.

        Columns are tried in the order of an upper bound, until no other can win.
        """
        fixed = beta @ self.labeled_part
        bounds = np.abs(fixed) + 1.001 * (alpha.astype(np.float32) @ self.magnitudes)
        best_value, batch = -np.inf, 2
        waiting = np.argsort(-bounds)
        while len(waiting):
            columns, waiting = waiting[:batch], waiting[batch:]
            scores = self.root[columns][:, self.unlabeled] * alpha
            candidates = balanced_labels(np.concatenate([scores, -scores]), share)
            candidates = candidates.reshape(2, *scores.shape)
            values = np.abs(fixed[columns] + np.einsum("sji,ji->sj", candidates, scores))
            if values.max() > best_value:
                best_value = values.max()
                best = candidates[np.unravel_index(values.argmax(), values.shape)]
            waiting, batch = waiting[bounds[waiting] > best_value], min(2 * batch, 64)
        return best
