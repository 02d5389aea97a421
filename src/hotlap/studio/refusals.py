"""Why the studio may say no. Each message is one line for a visitor."""

from hotlap.errors import InputError


class NotFoundError(InputError):
    """It does not exist, or is another's. A visitor cannot tell which."""

    def __init__(self, noun: str) -> None:
        super().__init__(f"There is no such {noun}, or it is not yours.")


class LimitError(InputError):
    """Too many or too often."""
