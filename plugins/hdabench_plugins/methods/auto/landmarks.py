"""Large problems: solve a sample of the rows, then extend its labels to the rest."""

import numpy as np
from sklearn.utils import gen_batches

from hdabench_plugins.methods.auto.graph import gaussian
from hdabench_plugins.numerics.kernels import squared_distances
from hdabench_plugins.numerics.linear import positive_eigenpairs

_BLOCK = 2000
_PENALTY = 0.03


def sample_rows(
    codes: np.ndarray, n_unlabeled: int, limit: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Labelled and unlabelled positions, `limit` at most unless the classes are more.

    Half the room is promised to each kind. The classes take turns, so rare ones keep their labels.
    """
    n_classes = codes.max() + 1
    turn = np.empty(len(codes))
    for code in range(n_classes):
        turn[codes == code] = rng.permutation(np.count_nonzero(codes == code))
    labeled = np.argsort(turn, kind="stable")[: max(limit // 2, limit - n_unlabeled, n_classes)]
    unlabeled = rng.permutation(n_unlabeled)[: max(limit - len(labeled), 0)]
    return np.sort(labeled), np.sort(unlabeled)


def extend(
    landmarks: np.ndarray, known: np.ndarray, targets: np.ndarray, queries: np.ndarray
) -> np.ndarray:
    """Scores of `queries` under Nyström ridge regression from the rows `known` to `targets`."""

    def similarities(rows: np.ndarray) -> np.ndarray:
        return gaussian(squared_distances(rows.astype(float), landmarks))

    landmarks = landmarks.astype(float)
    system = _PENALTY * similarities(landmarks)
    moments = np.zeros((len(landmarks), targets.shape[1]))
    for block in gen_batches(len(known), _BLOCK):
        columns = similarities(known[block])
        system += columns.T @ columns
        moments += columns.T @ targets[block]
    values, vectors = positive_eigenpairs(system)
    coefficients = (vectors / values) @ (vectors.T @ moments)
    blocks = gen_batches(len(queries), _BLOCK)
    return np.vstack([similarities(queries[block]) @ coefficients for block in blocks])
