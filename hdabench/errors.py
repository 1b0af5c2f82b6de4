"""The errors that users see as one line, not as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file or value, and the remedy."""


class NotApplicable(ValueError):
    """A method declines a problem and says why. The runner records the fit as skipped."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, suggesting the nearest one."""
    by_folded = {choice.casefold(): choice for choice in sorted(choices)}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    suggestion = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(by_folded.values()) or "none"
    return InputError(f"Unknown {kind} {name!r}.{suggestion} Choices: {listed}.")


def describe(error: BaseException) -> str:
    """An exception as one line."""
    text = " ".join(str(error).split())
    if isinstance(error, InputError | NotApplicable):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
