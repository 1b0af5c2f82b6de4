"""Easy, seeded problems for conformance checks, tests and benchmarks."""

import numpy as np

from hdabench.problem import Problem


def easy_problem(
    *,
    classes: int = 3,
    source_labels: int = 12,
    target_labels: int = 3,
    unlabeled: int = 15,
    pairs: int = 0,
    widths: tuple[int, int] = (20, 12),
    noise: float = 0.3,
    seed: int = 0,
) -> tuple[Problem, np.ndarray]:
    """Gaussian classes seen through two linear maps, as unit rows; and the test labels.

    Counts are per class, except `pairs`.
    """
    rng = np.random.default_rng(seed)
    latent = max(classes, 6)
    maps = [rng.normal(size=(latent, width)) / np.sqrt(latent) for width in widths]

    def objects(labels: np.ndarray) -> np.ndarray:
        return 2 * np.eye(latent)[labels] + noise * rng.normal(size=(len(labels), latent))

    def view(points: np.ndarray, domain: int) -> np.ndarray:
        X = points @ maps[domain] + noise / 2 * rng.normal(size=(len(points), widths[domain]))
        return X / np.linalg.norm(X, axis=1, keepdims=True)

    y_source, y_target, y_test = (
        rng.permutation(np.repeat(np.arange(classes), count))
        for count in (source_labels, target_labels, unlabeled)
    )
    paired = objects(rng.integers(classes, size=pairs))
    problem = Problem(
        view(objects(y_source), 0),
        y_source,
        view(objects(y_target), 1),
        y_target,
        view(objects(y_test), 1),
        view(paired, 0),
        view(paired, 1),
    )
    return problem, y_test
