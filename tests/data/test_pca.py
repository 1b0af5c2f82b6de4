import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA

from benchmarks.reuters_reduction import synthetic_text
from hdabench import InputError, pca, principal_components


@pytest.fixture
def lanczos(monkeypatch):
    monkeypatch.setattr(pca, "_EXACT_SIDE", 0)


def assert_equal_up_to_sign(scores, expected, tolerance):
    assert scores.shape == expected.shape
    signs = np.sign(np.sum(scores * expected, axis=0))
    np.testing.assert_allclose(scores * signs, expected, atol=tolerance * abs(expected).max())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("shape", [(150, 70), (70, 150)])
@pytest.mark.parametrize(("exact_side", "tolerance"), [(1500, 1e-9), (0, 2e-3)])
def test_matches_scikit_learn(form, shape, exact_side, tolerance, monkeypatch):
    monkeypatch.setattr(pca, "_EXACT_SIDE", exact_side)
    X = np.random.default_rng(0).poisson(0.5, shape).astype(np.uint8)
    X[:, 3] = 0
    expected = PCA(0.6, svd_solver="full").fit_transform(X.astype(float))
    assert_equal_up_to_sign(principal_components(form(X)), expected, tolerance)


@pytest.mark.slow
def test_a_partial_basis_finds_the_exact_variances(lanczos):
    X, _ = synthetic_text(1300, 3000, words=300)
    X = X @ sparse.diags_array(1 / np.arange(10.0, 3010) ** 0.2)
    scores = principal_components(X)
    assert 2.5 * scores.shape[1] + 8 * 64 < 1300 - 64
    expected = PCA(0.6, svd_solver="full").fit(X.toarray()).explained_variance_
    np.testing.assert_allclose(scores.var(axis=0, ddof=1), expected, rtol=1e-4)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_low_rank_and_repeated_eigenvalues_at_any_scale(lanczos, scale):
    X = scale * sparse.kron(np.ones((2, 2)), sparse.eye_array(102), format="csr")
    scores = principal_components(X)
    assert scores.shape[1] == 61  # 101 equal eigenvalues
    np.testing.assert_allclose((scores / scale).T @ (scores / scale), 4 * np.eye(61), atol=1e-3)
    assert np.array_equal(scores, principal_components(X))


def test_all_energy_keeps_distances():
    X = np.random.default_rng(0).normal(size=(10, 30))
    scores, centred = principal_components(X, energy=1), X - X.mean(axis=0)
    assert scores.shape == (10, 9)
    np.testing.assert_allclose(scores @ scores.T, centred @ centred.T, atol=1e-9)


def test_huge_width_is_not_densified():
    X = sparse.csr_array(([1.0, 2.0, 4.0], [5, 10**12, 7], [0, 1, 2, 3]), shape=(3, 10**13))
    expected = PCA(0.6).fit_transform(np.diag([1.0, 2.0, 4.0]))
    assert_equal_up_to_sign(principal_components(X), expected, 1e-9)


@pytest.mark.parametrize("X", [np.ones((4, 3)), sparse.csr_array((4, 3))])
def test_no_variance_gives_one_zero_column(X):
    assert np.array_equal(principal_components(X), np.zeros((4, 1)))


def test_too_flat_a_spectrum_is_refused_early():
    with pytest.raises(InputError, match=r"needs about [56]\d{3} components"):
        principal_components(sparse.eye_array(10_000, format="csr"))


@pytest.mark.parametrize(("X", "energy"), [(np.eye(3), 60), (np.eye(3), 0), ([[1, np.nan]], 0.6)])
def test_bad_input(X, energy):
    with pytest.raises(InputError):
        principal_components(X, energy)
