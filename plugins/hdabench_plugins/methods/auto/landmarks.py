"""Large problems: solve a sample of the rows, then extend its scores to the rest."""

import numpy as np
from scipy import linalg
from sklearn.utils import gen_batches

from hdabench_plugins.methods.auto.graph import gaussian
from hdabench_plugins.numerics.kernels import squared_distances

_BLOCK = 2000
_PENALTY = 0.03


def turns(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's place in a random order of its class."""
    places = np.empty(len(codes), dtype=int)
    for code, count in enumerate(np.bincount(codes)):
        places[codes == code] = rng.permutation(count)
    return places


def sample_rows(codes: np.ndarray, n_rows: int, limit: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `limit` sorted row numbers, but a labelled one of every class. Labelled rows are first.

    Half the room is promised to each kind. The classes take turns, so rare ones keep their labels.
    """
    n_unlabeled = n_rows - len(codes)
    room = max(limit // 2, limit - n_unlabeled, codes.max() + 1)
    labeled = np.argsort(turns(codes, rng), kind="stable")[:room]
    unlabeled = len(codes) + rng.permutation(n_unlabeled)[: max(limit - len(labeled), 0)]
    return np.sort(np.r_[labeled, unlabeled])


def extend(Z: np.ndarray, sample: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Scores for all rows of Z, by kernel ridge regression on the `scores` of the `sample`."""
    landmarks, means = Z[sample].astype(float), scores.mean(axis=0)
    system = gaussian(squared_distances(landmarks)) + _PENALTY * np.eye(len(sample))
    coefficients = linalg.solve(system, scores - means, assume_a="pos")
    extended = np.empty((len(Z), scores.shape[1]))
    for block in gen_batches(len(Z), _BLOCK):
        columns = gaussian(squared_distances(Z[block].astype(float), landmarks))
        extended[block] = columns @ coefficients + means
    extended[sample] = scores
    return extended
