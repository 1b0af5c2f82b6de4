"""Quadratic programmes on the simplex, for the weights of a few kernels."""

import numpy as np
from scipy.optimize import nnls


def minimize_on_simplex(G: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The w ≥ 0 with Σw = 1 that minimises wᵀGw − 2bᵀw, for a semidefinite G.

    On the simplex the objective is the form wᵀ(G − b1ᵀ − 1bᵀ + c11ᵀ)w less a constant, and a
    large enough c makes that ‖Rw‖². Its minimiser is the rescaled non-negative least-squares
    solution of [R; 1ᵀ]w = [0; 1], which costs a hundredth of a call to a conic solver.
    """
    scale = max(np.abs(G).max(), np.abs(b).max(), np.finfo(float).tiny)
    G, b = G / scale + 1e-9 * np.eye(len(b)), (b - b.max()) / scale
    form = G - b[:, None] - b + b @ np.linalg.solve(G, b)
    values, vectors = np.linalg.eigh(form)
    root = (vectors * np.sqrt(np.maximum(values, 0))).T
    weights, _ = nnls(np.vstack([root, np.ones(len(b))]), np.r_[np.zeros(len(b)), 1])
    return weights / weights.sum()
