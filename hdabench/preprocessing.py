"""Named preprocessing. Each step sees one whole domain and no labels."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler, normalize

from hdabench.errors import unknown
from hdabench.problem import as_matrix


def _signed_root(X: Any) -> Any:
    return X.sign().multiply(abs(X).sqrt()) if sparse.issparse(X) else np.sign(X) * np.sqrt(abs(X))


def _principal_components(X: Any) -> np.ndarray:
    from hdabench.pca import principal_components

    return principal_components(X, energy=0.6)


PREPROCESSING: dict[str, Callable[[Any], Any]] = {
    "none": lambda X: X,
    "unit": normalize,
    "sqrt": lambda X: normalize(_signed_root(X)),
    "standardize": lambda X: StandardScaler().fit_transform(as_matrix(X, "A standardised domain")),
    "pca": lambda X: normalize(_principal_components(X)),
}


def require_preprocessing(name: str) -> None:
    if name not in PREPROCESSING:
        raise unknown("preprocessing", name, PREPROCESSING)


def preprocess(X: Any, name: str) -> Any:
    """A domain's matrix in float64 after the step called `name`. Sparse stays sparse if it can."""
    require_preprocessing(name)
    as_float = sparse.csr_array if sparse.issparse(X) else np.asarray
    return PREPROCESSING[name](as_float(X, dtype=np.float64))
