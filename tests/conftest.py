import os
from pathlib import Path

import pytest

# Tests run side by side, and a second BLAS thread only slows their small matrices.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def _folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data_folder():
    """The real datasets. A test that asks for them is skipped without."""
    return _folder("HDABENCH_DATA")


@pytest.fixture(scope="session")
def golden_folder():
    """The predictions of the authors' programs. A test that asks for them is skipped without."""
    return _folder("HDABENCH_GOLDEN")
