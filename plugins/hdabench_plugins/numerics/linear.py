"""Small pieces of linear algebra, and the linear SVM that several methods end with."""

import numpy as np
from sklearn.svm import LinearSVC


def one_hot(codes: np.ndarray, n_classes: int) -> np.ndarray:
    return np.eye(n_classes)[codes]


def unit_rows(X: np.ndarray) -> np.ndarray:
    """X with rows of length one. All-zero rows stay zero."""
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    return X / np.where(lengths > 0, lengths, 1)


def positive_eigenpairs(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of a semidefinite matrix above rounding, largest first, and their vectors."""
    values, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(values > max(values[-1], 0) * len(gram) * np.finfo(gram.dtype).eps)[::-1]
    return values[kept], vectors[:, kept]


def thin_svd(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, s, V with X = U diag(s) Vᵀ and s > 0, through the smaller Gram matrix."""
    if len(X) > X.shape[1]:
        V, s, U = thin_svd(X.T)
        return U, s, V
    values, U = positive_eigenpairs(X @ X.T)
    s = np.sqrt(values)
    return U, s, X.T @ (U / s)


def linear_svm(X: np.ndarray, codes: np.ndarray, C: float) -> LinearSVC:
    """A fitted one-versus-rest linear SVM."""
    return LinearSVC(C=C, dual="auto", max_iter=10_000, random_state=0).fit(X, codes)


def class_scores(decisions: np.ndarray) -> np.ndarray:
    """A scikit-learn `decision_function` as one column per class, also for two classes."""
    return np.column_stack([-decisions, decisions]) if decisions.ndim == 1 else decisions
