"""Checking the values that users give."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, TypeVar, cast

import pydantic

from hotlap.errors import InputError
from hotlap.text import is_one_line, visible

MAX_NAME = 60

# What is wrong, by the type of Pydantic's error, whose own words are meant for programmers.
_REASONS = {
    "missing": "it must be given",
    "greater_than": "it must be more than {gt}",
    "greater_than_equal": "it must be at least {ge}",
    "less_than": "it must be less than {lt}",
    "less_than_equal": "it must be at most {le}",
    "literal_error": "it must be {expected}",
    "finite_number": "it must be a finite number",
    "string_too_short": "it must not be blank",
    "string_too_long": "it may have {max_length} characters at most",
    "too_short": "it needs {min_length} or more, and has {actual_length}",
    "too_long": "it may have {max_length} at most",
    "value_error": "{error}",
    "int": "it must be a whole number",
    "float": "it must be a number",
    "bool": "it must be true or false",
    "string": "it must be text",
    "path": "it must be a path",
    "url": "it must be an address that starts with http:// or https://",
    **dict.fromkeys(("list", "tuple", "frozen"), "it must be a list"),
    **dict.fromkeys(("dict", "model"), "it must be a table of names and values"),
}


def _one_visible_line(text: str) -> str:
    if not is_one_line(text):
        raise ValueError("it may hold no line breaks or control characters")
    if not visible(text).strip():
        raise ValueError(_REASONS["string_too_short"])
    return text


_SHORT = pydantic.StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)
Name = Annotated[str, _SHORT, pydantic.AfterValidator(_one_visible_line)]  # In any script.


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


def plain_reason(error: Mapping[str, Any], key_noun: str = "setting") -> str:
    """One of Pydantic's errors, as a clause for a user."""
    kind, given = error["type"], error.get("input")
    if kind == "extra_forbidden":
        return f"there is no such {key_noun}"
    words = _REASONS.get(kind) or _REASONS.get(kind.partition("_")[0])
    limits = error.get("ctx", {}).items()
    told = {k: f"{x:.15g}" if isinstance(x, float) else x for k, x in limits}
    reason = words.format(**told) if words else error["msg"]
    is_quoted = isinstance(given, str | int | float) and not kind.startswith("string_too")
    return f"{reason}, not {given!r:.60}" if is_quoted else reason


def validated(model: type[ModelT], values: Mapping[str, Any], source: object = "") -> ModelT:
    """Build `model` from a user's values, or name the first bad one in an `InputError`."""
    try:
        return model.model_validate(values)
    except pydantic.ValidationError as error:
        first = error.errors(include_url=False)[0]
        name = ".".join(str(part) for part in first["loc"] if part != "constrained-float")
        parts = source, name, plain_reason(first, model.KEY_NOUN)
        raise InputError(": ".join(str(part) for part in parts if part)) from None


def listed(given: Any) -> list[Any]:
    """One value or several, as a list, for a flag that may be repeated. None is none."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    return list(given) if several else [given]
