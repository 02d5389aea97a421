"""Reading and writing the files that users keep: bounded, validated, versioned and atomic."""

import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

from filelock import FileLock, Timeout
from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError

from hotlap.errors import InputError

StrPath = str | os.PathLike[str]
MB = 1_000_000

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
            reason = "there is no such setting"
        elif isinstance(first["input"], str | int | float):
            reason += f", not {first['input']!r:.60}"
        raise InputError(": ".join(str(part) for part in (source, name, reason) if part)) from None


def read_text(path: Path, limit_bytes: int) -> str:
    """A regular file's text. Stray bytes, common in TORCS's own files, are kept as escapes."""
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        if path.stat().st_size > limit_bytes:
            raise InputError(f"{path}: larger than the limit of {limit_bytes / MB:g} MB")
        text = path.read_text(encoding="utf-8-sig", errors="backslashreplace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; if it is UTF-16, save it again as UTF-8")
    return text


def parse_json(text: str, source: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid JSON, or cut short: {error}") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that becomes `path` on success, so that a kill leaves no half file."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.draft")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Make a folder and keep other commands out. The system frees the lock after a kill."""
    lock = FileLock(folder / ".lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder} is in use by another Hotlap command") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot keep a run here: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def check_output(path: Path, setting: str, mark: bytes | None = None) -> None:
    """Refuse a path in no folder, or a file that is not empty and does not start with `mark`."""
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise InputError(f"{setting}: {path} is a folder, or is in one that does not exist")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(mark or b"?")) in (b"", mark):
                return
    if os.path.lexists(path):
        other = f" and is no {setting} file" if mark else ""
        raise InputError(f"{setting}: {path} exists{other}; choose another name")


class Document(Model):
    """A JSON file with a `format` number."""

    NOUN: ClassVar[str]
    LIMIT_BYTES: ClassVar[int] = 8 * MB
    INDENT: ClassVar[int | None] = 1

    format: int = 1  # The default is the newest format that can be read.

    def save(self, path: StrPath) -> None:
        """Write the file atomically."""
        with replacing(Path(path)) as draft:
            draft.write_text(self.model_dump_json(indent=self.INDENT) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read the file, or raise `InputError` with the reason."""
        return validated(cls, cls.read_values(path), f"{path}: not a valid {cls.NOUN}")

    @classmethod
    def read_values(cls, path: StrPath) -> dict[str, Any]:
        """The file's JSON object, with only its format checked."""
        return cls.parse_values(read_text(Path(path), cls.LIMIT_BYTES), path)

    @classmethod
    def parse_values(cls, text: str, path: object) -> dict[str, Any]:
        values = parse_json(text, path)
        number = values.get("format") if isinstance(values, dict) else None
        if not isinstance(number, int | float) or not number >= 1:
            raise InputError(
                f"{path}: not a Hotlap {cls.NOUN}: its `format` is missing or no number"
            )
        newest = cls.model_fields["format"].default
        if number > newest:
            raise InputError(
                f"{path}: this {cls.NOUN} has format {number} and this Hotlap reads up to format "
                f"{newest}; upgrade Hotlap"
            )
        return values
