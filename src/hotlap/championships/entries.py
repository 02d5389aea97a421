"""Entries, made ready to be sent to any worker. All that a user's driver remembers is the files
in its own folder, which travel as one archive."""

import copy
import io
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, cast
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import cloudpickle

from hotlap.championships.settings import Application
from hotlap.errors import InputError, naming
from hotlap.fingerprint import digest, files_digest, fingerprint, own_files
from hotlap.policies.catalogue import is_robot, load_driver, name_of
from hotlap.policies.hosted.isolated import PICKLE, IsolatedDriver
from hotlap.policies.hosted.program import ScrProgram
from hotlap.policies.hosted.python import PythonDriver
from hotlap.policies.policy import Policy
from hotlap.storage import MB, Document, checksum
from hotlap.text import readable
from hotlap.workers import send_by_value

MAX_BYTES, MAX_FILES = 100 * MB, 10_000
LOAD_S = 60.0
_LEFT_OUT = {"__pycache__", ".git", ".venv"}


class Entry(NamedTuple):
    name: str
    driver: Policy | None  # None for one of TORCS's robots.
    files: bytes | None  # If it is hosted.
    digest: str  # Of all that decides how it drives.

    @property
    def remembers(self) -> bool:
        return bool(self.driver and (self.driver.IS_HOSTED or self.driver.student()))


def _files_in(folder: Path, left_out: Path | None) -> Iterator[Path]:
    for root, folders, files in os.walk(folder):
        paths = [Path(root, name) for name in sorted([*folders, *files]) if name not in _LEFT_OUT]
        paths = [path for path in paths if path != left_out]
        folders[:] = [path.name for path in paths if path.name in folders]
        yield from (path for path in paths if path.is_file() or path.name in folders)


def packed(folder: Path, left_out: Path | None = None) -> bytes:
    """A folder as a ZIP archive with no dates. A link gives the file that it points to."""
    content, folder, size = io.BytesIO(), folder.resolve(), 0
    with ZipFile(content, "w") as archive:
        for count, path in enumerate(_files_in(folder, left_out), 1):
            status, is_folder = path.stat(), path.is_dir()
            if count > MAX_FILES or (size := size + status.st_size) > MAX_BYTES:
                raise InputError(f"a folder may hold {MAX_FILES:,} files and {MAX_BYTES // MB} MB")
            item = ZipInfo(readable(path.relative_to(folder).as_posix()) + "/" * is_folder)
            item.external_attr = (status.st_mode & 0xFFFF) << 16
            archive.writestr(item, b"" if is_folder else path.read_bytes(), ZIP_DEFLATED, 1)
    return content.getvalue()


def unpack(files: bytes, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with ZipFile(io.BytesIO(files)) as archive:
        for item in archive.infolist():
            Path(archive.extract(item, folder)).chmod(item.external_attr >> 16 & 0o777 | 0o600)


@contextmanager
def _kept_apart(folder: Path) -> Iterator[set[str]]:
    """Work in a folder, and then forget the user's modules that were loaded there, since the next
    entry may have others of the same names. Yields the modules that there were before."""
    before, paths = set(sys.modules), list(sys.path)
    try:
        with chdir(folder):
            yield before
    finally:
        for name in _new_modules(before):
            del sys.modules[name]
        sys.path[:] = paths


@contextmanager
def _in_good_time() -> Iterator[None]:
    """Break into a module that does not finish loading, such as a script that waits for a server.
    That takes a signal, which only the main thread of a Unix process can have."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return

    def give_up(*_: object) -> None:
        raise RuntimeError(f"it was still loading after {LOAD_S:g} s")

    handler = signal.signal(signal.SIGALRM, give_up)
    timer = signal.setitimer(signal.ITIMER_REAL, LOAD_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, *timer)


def _new_modules(before: set[str]) -> list[str]:
    return sorted(name for name in sys.modules.keys() - before if own_files(name))


def _pickled(driver: PythonDriver, given: Any, before: set[str]) -> tuple[bytes, str]:
    """What its process loads, and a digest of its code."""
    code, new = fingerprint(driver.code), _new_modules(before)
    modules = [*code.modules, *(sys.modules[name] for name in new)]
    by_value = cloudpickle.list_registry_pickle_by_value()
    send_by_value(modules)
    try:
        content = cloudpickle.dumps(driver)
    except Exception:  # A user's object may raise anything.
        if not isinstance(given, str):
            problem = "it cannot be pickled for a process of its own; give it as file.py:name"
            raise InputError(problem) from None
        content = pickle.dumps(given)
    finally:
        for name in cloudpickle.list_registry_pickle_by_value() - by_value:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])
    if not (driver.definition and os.path.isfile(driver.definition[0]) and isinstance(given, str)):  # noqa: PTH113
        return content, digest(code.digest, driver.named_constants)
    # Its values in memory may be random at each loading, so its files stand for it.
    files = {Path(driver.definition[0]), *(f for m in modules for f in own_files(m.__name__))}
    return content, files_digest(list(files))


def _loaded(form: Application, out: Path, before: set[str]) -> Entry:
    with _in_good_time():
        driver = load_driver(form.driver)
    name = form.name or readable(name_of(form.driver, driver))
    if not driver.IS_HOSTED:
        return Entry(name, driver, None, digest(cast(Document, driver).as_json()))
    files = packed(form.folder, out) if form.brings_files else None
    parts: list[Any] = [files and checksum(files), driver.named_constants]
    with TemporaryDirectory(prefix="hotlap-") as spare:
        if files:
            unpack(files, Path(spare))
        if isinstance(driver, PythonDriver):
            content, code = _pickled(driver, form.driver, before)
            (Path(spare) / PICKLE).write_bytes(content)
            parts += [code, sys.version_info[:2]]
            driver = IsolatedDriver(driver, None if files else form.folder, sys.path)
        elif isinstance(driver, ScrProgram):
            parts += [driver.command, driver.file.is_file() and files_digest([driver.file])]
            driver = copy.copy(driver)
            driver.brings_files = form.brings_files
        return Entry(name, driver, packed(Path(spare)), digest(parts))


def load_entry(form: Application, out: Path) -> Entry:
    """`out` is the folder of results, which is no part of the files that an entry brings."""
    if is_robot(form.driver):
        return Entry(form.name or form.driver, None, None, digest(form.driver.strip().lower()))
    with _kept_apart(form.folder) as before:
        if form.name is None:
            return _loaded(form, out, before)
        with naming(form.name):
            return _loaded(form, out, before)
