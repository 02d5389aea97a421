"""Checking the values that users give."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError

from hotlap.errors import InputError

MAX_NAME = 60


def _one_printable_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it may hold no line breaks or control characters")
    return text


# Of something that a user made.
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME),
    AfterValidator(_one_printable_line),
]


class Model(BaseModel):
    """Frozen, typed data that refuses unknown names and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    KEY_NOUN: ClassVar[str] = "setting"


ModelT = TypeVar("ModelT", bound=Model)


def validated(model: type[ModelT], values: Mapping[str, Any], source: object = "") -> ModelT:
    """Build `model` from a user's values, or name the first bad one in an `InputError`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(str(part) for part in first["loc"])
        reason = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            reason = f"there is no such {model.KEY_NOUN}"
        elif isinstance(first["input"], str | int | float):
            reason += f", not {first['input']!r:.60}"
        raise InputError(": ".join(str(part) for part in (source, name, reason) if part)) from None


def listed(given: Any) -> list[Any]:
    """A flag that may be repeated takes one value or several in Python. None is none."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    return list(given) if several else [given]
