"""A track's folder in a ZIP archive, as the studio serves it."""

import warnings
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from hotlap.errors import InputError, warn_input
from hotlap.file_kinds import ZIP
from hotlap.storage import MB, check_file
from hotlap.text import file_word
from hotlap.world.tracks.track import Track
from hotlap.world.tracks.vdrift import FILES, ROADS

SUFFIX = ".zip"
LIMIT_BYTES, MAX_UNPACKED_BYTES, MAX_MEMBERS = 200 * MB, 30 * MB, 20_000
_BROKEN = zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError


def _main_file(names: list[PurePosixPath]) -> PurePosixPath:
    """VDrift's roads, or the XML file that has its folder's name, or else the only one."""
    tracks = [name for name in names if name.name == ROADS or name.stem == name.parent.name]
    tracks = tracks or [name for name in names if name.suffix.lower() == ".xml"]
    if len(tracks) != 1:
        raise InputError(
            f"this ZIP archive holds {len(tracks) or 'no'} tracks of TORCS's or VDrift's; unpack "
            "it, and name the file that you want"
        )
    return tracks[0]


def _unpack(path: Path, root: Path) -> Path:
    """Unpack only the files that describe the track, and return the main one."""
    with zipfile.ZipFile(path) as archive:
        if len(archive.infolist()) > MAX_MEMBERS:
            raise InputError(f"it may have {MAX_MEMBERS:,} files")
        named = {
            PurePosixPath(each.filename.replace("\\", "/")): each for each in archive.infolist()
        }
        members = {
            name: each
            for name, each in named.items()
            if (name.name in FILES or name.suffix.lower() == ".xml") and name.name[0] != "."
        }
        main = _main_file(list(members))
        own = {name.name: each for name, each in members.items() if name.parent == main.parent}
        if sum(each.file_size for each in own.values()) > MAX_UNPACKED_BYTES:
            raise InputError(f"its track's files may have {MAX_UNPACKED_BYTES // MB} MB")
        folder = root / file_word(main.parent.name or path.stem)
        folder.mkdir()
        for name, member in own.items():
            # The other methods could unpack far more at once than the member claims to have.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(
                    "it is packed by an unusual method; unpack it, and name the folder"
                )
            with archive.open(member) as packed:
                (folder / name.replace(":", "_")).write_bytes(packed.read(member.file_size))
    return folder / main.name.replace(":", "_")


def read_archive(path: Path, read: Callable[[Path], Track]) -> Track:
    """`read` takes the unpacked file. What it says of that is said of the archive."""
    check_file(path, LIMIT_BYTES, ZIP)
    with TemporaryDirectory() as root, warnings.catch_warnings(record=True) as heard:
        try:
            track = read(_unpack(path, Path(root)))
        except InputError as error:
            said = str(error).replace(root, str(path))
            raise InputError(said if str(path) in said else f"{path}: {said}") from None
        except _BROKEN as error:
            raise InputError(f"{path}: it cannot be unpacked: {error!s:.100}") from None
    for warning in heard:
        warn_input(str(warning.message).replace(root, str(path)))
    return replace(track, reference=str(path.absolute()))
