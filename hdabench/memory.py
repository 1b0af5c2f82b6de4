"""Refusing work that cannot fit in memory before it starts."""

import psutil

from hdabench.errors import InputError

_ALWAYS_FITS = 100e6


def require_memory(needed_bytes: float, what: str, remedy: str) -> None:
    """Raise InputError, with the estimate, if `what` needs more memory than is free."""
    if needed_bytes > _ALWAYS_FITS and needed_bytes > (free := psutil.virtual_memory().available):
        raise InputError(
            f"{what} needs about {needed_bytes / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB "
            f"is free. {remedy}"
        )
