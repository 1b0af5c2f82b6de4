"""How a conformance check fails."""


class CheckFailed(Exception):
    """The message says what to change."""


def require(condition: object, advice: str) -> None:
    if not condition:
        raise CheckFailed(advice)
