"""Reading and writing the files that users keep: bounded, versioned and atomic.

A command may write over only a file that Hotlap wrote and nobody has changed.
"""

import errno
import hashlib
import json
import os
import secrets
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Self

from filelock import FileLock, Timeout

from hotlap.errors import InputError
from hotlap.file_kinds import GEOJSON, HEAD_BYTES, JSON, TEXT, kind_of, may_be
from hotlap.validation import Model, validated

StrPath = str | os.PathLike[str]
MB = 1_000_000
MAX_KEYS = 2000
_BYTES_PER_PART = 30
_DRAFT = ".draft"
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
# On Windows a file cannot be replaced while a viewer, an indexer or a virus scanner has it open.
_REPLACE_PAUSES_S = 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8
_CHECKSUM_NOTE = "Hotlap replaces this file only while it matches this checksum:"
_MAX_SEALED_BYTES = 500_000_000
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def user_path(given: StrPath) -> Path:
    """A path as a user gave it, with `~` for the home folder."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"expected a name or a path, not {given!r:.60}")
    # `Path.expanduser` raises for a file such as `~old.json`, which names no user.
    return Path(os.path.expanduser(given))  # noqa: PTH111


def is_bare_name(path: Path) -> bool:
    """Whether a user who gave this meant a name that Hotlap knows, and not a file."""
    return not (os.path.exists(path) or path.suffix or len(path.parts) > 1)  # noqa: PTH110


def _status(path: Path) -> os.stat_result:
    """A file's status. Unlike newer Pythons' `is_file`, it tells why a file is out of reach."""
    try:
        return path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):  # No name holds a null byte.
        raise InputError(f"{path}: no such file") from None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def file_kind(path: Path) -> str:
    """What a regular file holds, by how it starts."""
    with _reading(path):
        if not stat.S_ISREG(_status(path).st_mode):
            raise InputError(f"{path}: not a file")
        with path.open("rb") as file:
            return kind_of(file.read(HEAD_BYTES))


def check_file(path: Path, limit_bytes: int, wanted: str) -> None:
    """Raise `InputError` if it is plainly of another kind, or too large."""
    if not may_be(kind := file_kind(path), wanted):
        raise InputError(f"{path}: this is {kind}, where {wanted} is needed")
    if _status(path).st_size > limit_bytes:
        raise InputError(f"{path}: larger than the limit of {limit_bytes / MB:g} MB")


def read_text(path: Path, limit_bytes: int, wanted: str = TEXT) -> str:
    """A regular file's text. Stray bytes, common in TORCS's own files, are kept as escapes."""
    check_file(path, limit_bytes, wanted)
    with _reading(path):
        text = path.read_text(encoding="utf-8-sig", errors="backslashreplace")
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; if it is UTF-16, save it again as UTF-8")
    return text


def parse_json(text: str, source: object) -> Any:
    def bounded(table: dict[str, Any]) -> dict[str, Any]:
        # Pydantic would describe every unknown key, at a kilobyte apiece.
        if len(table) > MAX_KEYS:
            raise InputError(f"{source}: an object in it may have {MAX_KEYS:,} keys")
        return table

    try:
        return json.loads(text, object_hook=bounded)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid JSON, or cut short: {error}") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name `path` in a failed write's error: the system names no file, or only the draft."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM or str(error.filename).endswith(_DRAFT):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


def _replace(draft: Path, path: Path) -> None:
    for pause_s in _REPLACE_PAUSES_S:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause_s)
    draft.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that becomes `path` on success, so that a kill leaves no half file."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}{_DRAFT}")
    try:
        with writing(path):
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            _replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path, name: str = "*", *, is_deep: bool = False) -> None:
    """Delete the drafts that a kill left behind, of the files whose names match `name`."""
    find = folder.rglob if is_deep else folder.glob
    for draft in find(f".{name}.*{_DRAFT}"):
        draft.unlink()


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


class Document(Model):
    """A JSON file with a `format` number."""

    NOUN: ClassVar[str]
    KEY_NOUN = "key"
    LIMIT_BYTES: ClassVar[int] = 8 * MB
    INDENT: ClassVar[int | None] = 1

    format: int = 1  # The default is the newest format that can be read.

    def as_json(self) -> str:
        """The file's text."""
        # Pydantic's own writer fails on a path that is not valid in the locale.
        separators = None if self.INDENT else (",", ":")
        return json.dumps(self.model_dump(mode="json"), indent=self.INDENT, separators=separators)

    def save(self, path: StrPath) -> None:
        """Write the file atomically."""
        with replacing(user_path(path)) as draft:
            draft.write_text(self.as_json() + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read the file, or raise `InputError` with the reason."""
        return validated(cls, cls.read_values(path), f"{path}: not a valid {cls.NOUN}")

    @classmethod
    def read_values(cls, path: StrPath) -> dict[str, Any]:
        """The file's JSON object, with only its format checked."""
        return cls.parse_values(read_text(user_path(path), cls.LIMIT_BYTES, JSON), path)

    @classmethod
    def parse_values(cls, text: str, path: object) -> dict[str, Any]:
        # Each costs a hundred bytes or more to parse, so they are counted first.
        most = cls.LIMIT_BYTES // _BYTES_PER_PART
        if sum(map(text.count, "[{:")) > most:
            raise InputError(f"{path}: a {cls.NOUN} may have {most:,} keys, lists and objects")
        values = parse_json(text, path)
        number = values.get("format") if isinstance(values, dict) else None
        if not isinstance(number, int | float) or not number >= 1:
            if kind_of(text[:HEAD_BYTES].encode()) == GEOJSON:
                raise InputError(f"{path}: this is GeoJSON, where a Hotlap {cls.NOUN} is needed")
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


def check_output(path: Path, setting: str, is_ours: Callable[[Path], bool] | None = None) -> None:
    """Raise `InputError` unless `path` is in a folder, and is new, empty or `is_ours`."""
    if os.path.isdir(path) or not os.path.isdir(path.absolute().parent):  # noqa: PTH112
        raise InputError(f"{setting}: {path} is a folder, or is in one that does not exist")
    if os.path.isfile(path) and (not path.stat().st_size or (is_ours and is_ours(path))):  # noqa: PTH113
        return
    if os.path.lexists(path):
        other = f" and is no {setting} file as Hotlap wrote it" if is_ours else ""
        raise InputError(f"{setting}: {path} exists{other}; choose another name")


def check_picture(path: Path, setting: str) -> None:
    """Raise `InputError` unless a new picture can be written there."""
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"{setting}: end the picture's name with {', '.join(PICTURE_SUFFIXES)}")
    check_output(path, setting)


def check_apart(**outputs: Path | None) -> None:
    """Raise `InputError` if two of a command's outputs are one file."""
    settings: dict[str, str] = {}
    for setting, path in outputs.items():
        # The usual file systems of Windows and macOS ignore letter case.
        if path and settings.setdefault(place := str(path.resolve()).lower(), setting) != setting:
            raise InputError(f"{settings[place]} and {setting} are both {path}; give two names")


def checksum(content: bytes) -> str:
    """A digest that is the same whichever line ends a system or Git has given the text."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def sealed(text: str, comment: str) -> str:
    """The text and a last line with its checksum. `comment` is a comment around `{}`."""
    return f"{text}{comment.format(f'{_CHECKSUM_NOTE} {checksum(text.encode())}')}\n"


def is_sealed(path: Path, comment: str) -> bool:
    """Whether a file is still just as `sealed` made it."""
    if path.stat().st_size > _MAX_SEALED_BYTES:
        return False
    text = path.read_text("utf-8", errors="replace")
    return text == sealed(text[: text.rfind("\n", 0, -1) + 1], comment)
