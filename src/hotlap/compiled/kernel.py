"""The decorators of compiled code, and its disk cache."""

import functools
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import event
from numba.core.caching import UserProvidedCacheLocator

from hotlap.compiled.pipeline import Pipeline, register_inner

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code never allocates, so it can do without Numba's reference counting, whose atomic
# operations would cost more than the physics.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True, "nogil": True}
# Every command waits for this, so the sources are searched and not parsed.
_DEFINES_CODE = re.compile(rb"\n(?:@kernel|@inline|@subroutine|import numba|from numba)")
_IMPORT = re.compile(r"(?:from|import) (hotlap[\w.]*)(?: import (\([^)]*\)|.*))?")


def _compiled_sources() -> list[bytes]:
    """The source of each module that defines compiled code, and of all that those import."""
    package = Path(__file__).parents[1]
    sources = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path.read_bytes()
        for path in package.rglob("*.py")
    }
    waiting = [name for name, source in sources.items() if _DEFINES_CODE.search(source)]
    reached: set[str] = set()
    while waiting:
        name = waiting.pop()
        if name in sources and name not in reached:
            reached.add(name)
            for module, members in _IMPORT.findall(sources[name].decode()):
                waiting += [module, *(f"{module}.{each}" for each in re.findall(r"\w+", members))]
    return [sources[name] for name in sorted(reached)]


@functools.cache
def cache_folder() -> Path:
    """The folder of machine code for exactly these sources.

    Numba checks only a kernel's own file, and would run stale code after an edit to a function or
    constant that the kernel takes from another.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in _compiled_sources():
        digest.update(source)
    root = os.environ.get("HOTLAP_CACHE_DIR") or platformdirs.user_cache_dir("hotlap")
    return Path(os.path.expanduser(root)) / digest.hexdigest()[:16]  # noqa: PTH111


@functools.cache
def cache_is_writable() -> bool:
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(cache_folder(), os.W_OK)


class CacheLocator(UserProvidedCacheLocator):  # type: ignore[misc]
    """Numba's own locators add the install's path, so each new environment would compile anew."""

    def get_cache_path(self) -> str:
        return str(cache_folder())

    @classmethod
    def from_function(cls, function: Any, file: str) -> "CacheLocator":
        return cls(function, file)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    # Numba reads this setting when it decorates; other users of Numba keep their own.
    theirs = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.CacheLocator"
    try:
        return numba.njit(cache=cache_is_writable(), pipeline_class=Pipeline, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = theirs


def inline(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    register_inner(function, inlined=True)
    return function


def subroutine(function: Function) -> Function:
    """`inline`, but kept apart: ahead of a loop, LLVM would copy all its constants to the stack."""
    register_inner(function, inlined=False)
    return function


@contextmanager
def on_first_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if a kernel has to be compiled because it is not in the cache."""

    class Listener(event.Listener):  # type: ignore[misc]
        heard = False

        def on_start(self, started: Any) -> None:
            ours = started.data["dispatcher"].py_func.__module__.startswith("hotlap.")
            if ours and not self.heard:
                self.heard = True
                notify()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
