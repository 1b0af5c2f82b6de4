"""Harder targets made from Office-Caltech and mfeat, the data on which `auto` was designed."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from sklearn.datasets import make_classification, make_moons
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

import hdabench
from hdabench_plugins.methods.auto.landmarks import turns

Rows = tuple[np.ndarray, np.ndarray]
Change = Callable[[np.ndarray, np.ndarray, np.random.Generator], Rows]

MOST_ROWS = 700


def plain(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Rows:
    return X, y


def short_tail(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Rows:
    """The rarest class keeps a third of its rows."""
    return long_tail(X, y, rng, rarest=1 / 3)


def few_classes(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Rows:
    y = rng.permutation(y.max() + 1)[y]
    kept = y < rng.integers(2, 5)
    return X[kept], y[kept]


def long_tail(X: np.ndarray, y: np.ndarray, rng: np.random.Generator, rarest: float = 0.05) -> Rows:
    """The rarest class keeps a twentieth of its rows."""
    counts = np.bincount(y)
    kept = turns(y, rng) < 4 + (counts * rng.permutation(np.geomspace(1, rarest, len(counts))))[y]
    return X[kept], y[kept]


def one_dominant(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Rows:
    """Two to four classes, of which one has six times the rows of each other."""
    y = rng.permutation(y.max() + 1)[y]
    kept = (y == 0) | (y < rng.integers(2, 5)) & (turns(y, rng) < 3 + np.sum(y == 0) / 6)
    return X[kept], y[kept]


def merged(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Rows:
    """Four classes, made of one to four of the true ones, so that clusters are not classes."""
    return X, rng.permutation(np.repeat(np.arange(4), [1, 2, 3, 4]))[y]


def components(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Rows:
    """Ten signed principal components."""
    return PCA(10, random_state=0).fit_transform(normalize(X)), y


def few_columns(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Rows:
    """Twelve of the columns, in unrelated units."""
    return rng.permutation(X, axis=1)[:, :12] * rng.lognormal(size=12), y


def thinned(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Rows:
    """Sparse counts, as in a text of 80 words."""
    return rng.poisson(80 * normalize(X**2, norm="l1")), y


def topic_texts(seed: int, words: int, rows: int) -> Rows:
    """Made-up tf-idf rows of six classes, which prefer some of 60 topics and share the rest."""
    rng = np.random.default_rng(seed)
    common = 1 / (10 + np.arange(words))
    topics = normalize(common * rng.gamma(0.04, size=(60, words)), norm="l1")
    tastes = rng.dirichlet(np.full(60, 0.12), size=6) + 0.2 * rng.dirichlet(np.ones(60))
    y = np.arange(rows) % 6
    mixtures = np.array([rng.dirichlet(1.5 * tastes[code]) for code in y])
    rates = 0.5 * mixtures @ topics + 0.5 * common / common.sum()
    counts = rng.poisson(
        rates * rng.lognormal(4.2, 0.7, size=(rows, 1)) * rng.gamma(0.5, 2, rates.shape)
    )
    return np.log1p(counts) * np.log(rows / (1 + np.count_nonzero(counts, axis=0))), y


def half_spaces(clusters: int) -> Rows:
    """Three classes cut by planes out of Gaussian clusters that have nothing to do with them."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 12)) + rng.normal(size=(clusters, 12))[np.arange(600) % clusters]
    X -= X.mean(axis=0)
    return X, (X @ rng.normal(size=(12, 3))).argmax(axis=1)


SYNTHETIC: dict[str, Callable[[], Rows]] = {
    "texts": partial(topic_texts, 0, words=1500, rows=800),
    "wide-texts": partial(topic_texts, 1, words=6000, rows=400),
    "cut-ball": partial(half_spaces, 1),
    "cut-clusters": partial(half_spaces, 8),
    "moons": partial(make_moons, 300, noise=0.12, random_state=0),
    "noisy-table": partial(
        make_classification,
        600,
        30,
        n_informative=6,
        n_classes=3,
        weights=[0.6, 0.3],
        random_state=0,
    ),
}
SURF, DEEP = ("amazon-surf", "webcam-surf"), ("amazon-googlenet", "webcam-decaf6")
MFEAT = ("fac", "fou", "kar", "mor", "pix", "zer")
VARIANTS: dict[Change, tuple[str, ...]] = {
    plain: (*SURF, "caltech-surf", "dslr-surf", *DEEP, *MFEAT, *SYNTHETIC),
    long_tail: (*SURF, "amazon-googlenet", "fac", "fou", "kar", "mor"),
    one_dominant: ("amazon-surf", "caltech-surf", "amazon-googlenet", "fou", "kar", "zer"),
    short_tail: ("amazon-surf", "fou", "kar", "pix"),
    few_classes: ("amazon-surf", "caltech-surf", "webcam-surf", "fou", "zer"),
    merged: ("amazon-surf", "webcam-decaf6", "fou", "kar"),
    components: ("amazon-surf", "caltech-surf", "webcam-decaf6", "pix", "texts"),
    few_columns: ("amazon-googlenet", "fac", "fou", "zer"),
    thinned: (*SURF, *DEEP, "pix"),
}


@cache
def _rows(target: str) -> Rows:
    if target in SYNTHETIC:
        return SYNTHETIC[target]()
    domain = hdabench.load_dataset("office-caltech" if "-" in target else "mfeat").load(target)
    return domain.X.astype(float), np.unique(domain.y.ravel(), return_inverse=True)[1]


def variant_problems(
    change: Change, target: str, splits: int, labels: int = 3, unit: bool = True
) -> Iterator[tuple[hdabench.Problem, np.ndarray]]:
    """Problems with `labels` per class and a blank source, each with its test labels."""
    for split in range(splits):
        rng = np.random.default_rng([split, *target.encode()])
        X, y = change(*_rows(target), rng)
        X = normalize(X) if unit else X
        known = turns(y, rng) < np.minimum(labels, np.bincount(y) - 1)[y]
        test = rng.permutation(np.flatnonzero(~known))[:MOST_ROWS]
        blank = np.zeros((known.sum(), 1))
        yield hdabench.Problem(blank, y[known], X[known], y[known], X[test]), y[test]
