"""The splits in HDABENCH_GOLDEN, on which the authors' own programs were run."""

import json
import os
import time
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from hdabench import Problem

SMALL_SPLIT = "cdls_demo"
REFERENCE_PRODUCT_SECONDS = 0.20


def split_names() -> list[str]:
    return sorted(path.stem for path in Path(os.environ["HDABENCH_GOLDEN"]).glob("*.npz"))


def load_split(name: str) -> tuple[Problem, np.ndarray, dict[str, Any]]:
    """A split with unit rows, its test labels, and each program's record."""
    folder = Path(os.environ["HDABENCH_GOLDEN"])
    with np.load(folder / f"{name}.npz") as arrays:
        Xs, Xtl, Xtu = (normalize(arrays[key].astype(float)) for key in ("Xs", "Xtl", "Xtu"))
        problem, y_test = Problem(Xs, arrays["ys"], Xtl, arrays["ytl"], Xtu), arrays["ytu"]
    return problem, y_test, json.loads((folder / f"{name}.json").read_bytes())["methods"]


def machine_factor() -> float:
    """How much slower this machine is than the one that timed the authors' programs."""
    matrix = np.random.default_rng(0).random((2000, 2000))
    other = matrix.copy()
    seconds = []
    with threadpool_limits(1):
        for _ in range(3):
            start = time.process_time()
            matrix @ other
            seconds.append(time.process_time() - start)
    return min(seconds) / REFERENCE_PRODUCT_SECONDS
