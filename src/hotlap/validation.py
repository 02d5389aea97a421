"""Checking the values that users give."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, TypeVar, cast

import pydantic

from hotlap.errors import InputError

MAX_NAME = 60


def _one_printable_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it may hold no line breaks or control characters")
    return text


def _one_line_in_any_script(text: str) -> str:
    """Emoji and Persian need joiners, French a no-break space, and Japanese a wide one."""
    _one_printable_line(text.translate(dict.fromkeys(map(ord, "\u200c\u200d\xa0\u202f\u3000"))))
    return text


_SHORT = pydantic.StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)
# Of something that a user made. With nothing unseen in it, one cannot pass for another.
Name = Annotated[str, _SHORT, pydantic.AfterValidator(_one_printable_line)]
Caption = Annotated[str, _SHORT, pydantic.AfterValidator(_one_line_in_any_script)]


# Of things that a stored file counts. NumPy's integers must hold it, and more.
Count = Annotated[int, pydantic.Field(ge=0, lt=2**62)]


def _fail_fast(schema: Any, handler: pydantic.GetCoreSchemaHandler, seen: set[str]) -> None:
    """Stop at a list's first bad item. Pydantic would describe each, at a kilobyte apiece."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "dict"):
            schema["fail_fast"] = True
        if schema.get("type") == "definition-ref" and schema["schema_ref"] not in seen:
            seen.add(schema["schema_ref"])
            schema = handler.resolve_ref_schema(cast(Any, schema))
        _fail_fast(list(schema.values()), handler, seen)
    elif isinstance(schema, list):
        for part in schema:
            _fail_fast(part, handler, seen)


class Model(pydantic.BaseModel):
    """Frozen, typed data that refuses unknown names and non-finite numbers."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )

    KEY_NOUN: ClassVar[str] = "setting"

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: Any, handler: pydantic.GetCoreSchemaHandler
    ) -> Any:
        schema = handler(source)
        _fail_fast(schema, handler, set())
        return schema


ModelT = TypeVar("ModelT", bound=Model)


def validated(model: type[ModelT], values: Mapping[str, Any], source: object = "") -> ModelT:
    """Build `model` from a user's values, or name the first bad one in an `InputError`."""
    try:
        return model.model_validate(values)
    except pydantic.ValidationError as error:
        first = error.errors(include_url=False, include_context=False)[0]
        name = ".".join(str(part) for part in first["loc"] if part != "constrained-float")
        reason = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            reason = f"there is no such {model.KEY_NOUN}"
        elif isinstance(first["input"], str | int | float):
            reason += f", not {first['input']!r:.60}"
        raise InputError(": ".join(str(part) for part in (source, name, reason) if part)) from None


def listed(given: Any) -> list[Any]:
    """One value or several, as a list, for a flag that may be repeated. None is none."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    return list(given) if several else [given]
