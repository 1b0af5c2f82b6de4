"""Handwritten digits that ship with scikit-learn, under two feature extractors."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hdabench import Dataset, Domain


class Digits(Dataset):
    """Handwritten digits: pixels and gradient histograms (offline).

    `pixels` holds the 64 grey levels of each of 1,797 images, and `gradients` their 72 histogram
    bins. Source and target rows are drawn from different images.
    """

    domains = ("pixels", "gradients")
    tasks = ("pixels:gradients",)
    test_rows = 40
    citation = "Alpaydin and Kaynak, Optical Recognition of Handwritten Digits, UCI, 1998"

    def load(self, domain: str) -> Domain:
        from sklearn.datasets import load_digits

        digits = load_digits()
        X = {"pixels": digits.data, "gradients": gradient_histograms(digits.images)}[domain]
        return Domain(X, digits.target, objects="digits")


def gradient_histograms(images: np.ndarray, directions: int = 8) -> np.ndarray:
    """Edge strength by direction in 4 × 4 cells that overlap by half: (images, cells × directions).

    A pixel's gradient is shared between the two nearest directions.
    """
    down, right = np.gradient(images, axis=(1, 2))
    direction = np.arctan2(down, right)[..., None] * directions / (2 * np.pi)
    distance = abs(
        (direction - np.arange(directions) + directions / 2) % directions - directions / 2
    )
    votes = np.hypot(down, right)[..., None] * np.maximum(0, 1 - distance)
    cells = sliding_window_view(votes, (4, 4), axis=(1, 2))[:, ::2, ::2]
    return cells.sum(axis=(-2, -1)).reshape(len(images), -1)
