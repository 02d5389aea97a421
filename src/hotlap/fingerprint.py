"""Digests of the code that decides a result, so that an edit is never answered with old results."""

import ast
import hashlib
import importlib
import importlib.util
import inspect
import json
import secrets
import site
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import hotlap
from hotlap.errors import InputError

_PLAIN = type(None), bool, int, float, complex, str, bytes
_THIS_PROCESS = secrets.token_bytes()

# The digest of each of the user's modules, as it was last used. Those that others import are first.
_used_sources: dict[str, str] = {}


class Fingerprint(NamedTuple):
    digest: str
    modules: list[ModuleType]  # The user's own, which a worker may not have.
    sources: dict[str, str]  # The digest of each one's files.


def digest(*parts: Any) -> str:
    """A short digest of plain values."""
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def files_digest(files: list[Path]) -> str:
    digests = (hashlib.sha256(file.read_bytes()).digest() for file in sorted(files))
    return hashlib.sha256(b"".join(digests)).hexdigest()


def hotlap_digest() -> str:
    """A digest of all of Hotlap's files.

    After an edit to one of them this process may run either version, so its results are kept apart.
    """
    files = Path(hotlap.__file__).parent.rglob("*")
    files_used = [f for f in files if f.is_file() and "__pycache__" not in f.parts]
    is_edited = any(hotlap._LOADED_S < f.stat().st_mtime <= time.time() for f in files_used)
    return files_digest(files_used) + (_THIS_PROCESS.hex() if is_edited else "")


def own_files(module: str) -> list[Path]:
    """The source of a module's whole package, if that is the user's and not an installed one."""
    top = module.partition(".")[0]
    if top in ("", "hotlap", "__main__") or top in sys.stdlib_module_names:
        return []
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:  # It was made in memory.
        return []
    places = map(Path, spec.submodule_search_locations or [spec.origin or ""]) if spec else ()
    libraries = [*site.getsitepackages(), site.getusersitepackages()]
    own = [p for p in places if p.name and not any(map(p.is_relative_to, libraries))]
    return [f for p in own for f in (p.rglob("*.py") if p.is_dir() else [p]) if f.is_file()]


def _imports(file: Path) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


def _note_sources(module: str, sources: dict[str, str], visited: set[str]) -> None:
    top = module.partition(".")[0]
    if top not in visited:
        visited.add(top)
        if files := own_files(top):
            for imported in (name for file in files for name in _imports(file)):
                _note_sources(imported, sources, visited)
            sources[top] = files_digest(files)


def watch_for_edits(code: Fingerprint) -> None:
    _used_sources.update(code.sources)


def reload_edited_modules() -> None:
    """Load the user's modules again if one has been edited since `watch_for_edits`."""
    loaded = [top for top in _used_sources if top in sys.modules]
    if all(files_digest(own_files(top)) == _used_sources[top] for top in loaded):
        return
    importlib.invalidate_caches()
    for top in filter(own_files, loaded):
        for name in [name for name in sys.modules if name.partition(".")[0] == top][::-1]:
            try:
                importlib.reload(sys.modules[name])
            except Exception as error:  # A user's module may raise anything.
                raise InputError(f"cannot load {name}: {type(error).__name__}: {error}") from error
    _used_sources.clear()


def _names(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names(each))]


def _own_parts(value: Any) -> list[Any]:
    """What one of the user's modules, classes or functions is made of, as it is in memory."""
    if inspect.isfunction(value):
        used = {name: value.__globals__.get(name) for name in _names(value.__code__)}
        return [value.__code__, value.__defaults__, value.__kwdefaults__, used]
    members = {name: each for name, each in vars(value).items() if name[:2] != "__"}
    methods = [each for each in vars(value).values() if inspect.isfunction(each)]
    return [members, methods, getattr(value, "__bases__", None)]


def _parts(value: Any) -> list[Any]:
    """What any other object is made of."""
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names, value.co_exceptiontable]
    if type(value) in (list, tuple, set, frozenset, dict):
        items = value.items() if isinstance(value, dict) else value
        return sorted(items, key=repr) if isinstance(value, set | frozenset) else list(items)
    if isinstance(value, property):
        return [value.fget]
    if wrapped := getattr(value, "__wrapped__", None):
        return [wrapped]
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:  # A lock or an open file, say.
        return []
    return [list(each) if isinstance(each, Iterator) else each for each in recipe]


def fingerprint(plugin: object) -> Fingerprint:
    """A digest of a fitness or strategy: of all that it reaches in memory, and of the files of
    the user's modules among that, with those that they import."""
    digest, waiting, seen = hashlib.sha256(), [plugin], dict[int, tuple[int, Any]]()
    sources, visited = dict[str, str](), set[str]()
    while waiting:
        value: Any = waiting.pop()
        if type(value) in _PLAIN:
            digest.update(ascii(value).encode())
            continue
        if id(value) in seen and type(value) not in (tuple, frozenset):
            digest.update(f"<{seen[id(value)][0]}>".encode())
            continue
        if type(value) not in (tuple, frozenset):  # Python shares equal ones as it sees fit.
            seen[id(value)] = len(seen), value
        if isinstance(value, ModuleType | type | FunctionType | BuiltinFunctionType):
            home = value.__name__ if inspect.ismodule(value) else value.__module__ or ""
            top = home.partition(".")[0]
            _note_sources(top, sources, visited)
            cells = getattr(value, "__closure__", None) or ()
            parts = [value.__name__, *(cell.cell_contents for cell in cells)]
            is_own = top in sources or top == "__main__"
            version = str(getattr(sys.modules.get(top), "__version__", ""))
            parts += _own_parts(value) if is_own else [home, version]
        else:
            parts = [type(value), *_parts(value)]
        digest.update(f"({len(parts)})".encode())
        waiting += parts
    digest.update(ascii(sorted(sources.items())).encode())
    modules = [sys.modules[top] for top in sources if top in sys.modules]
    return Fingerprint(digest.hexdigest(), modules, sources)
