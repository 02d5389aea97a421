"""Where the 3D game is shown, and the frames that `robot/film.c` sends from it."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from hotlap.compiled.records import Array
from hotlap.errors import EngineError, InputError

WIDTH_PX, HEIGHT_PX, FRAMES_PER_S = 1024, 640, 25

OnFrame = Callable[[Array], None]  # It takes rows of red, green and blue, from the top.


def require_display(*, is_filmed: bool) -> None:
    if os.environ.get("DISPLAY"):
        return
    if not is_filmed:
        raise InputError("window: there is no display; set DISPLAY, or film it with --video")
    if not shutil.which("Xvfb"):
        raise InputError("window: with no display, filming needs `apt-get install xvfb`")


@contextmanager
def some_display() -> Iterator[dict[str, str]]:
    """Yield the variables that put a game on the user's display, or with none on a hidden one."""
    if os.environ.get("DISPLAY"):
        yield {}
        return
    # With -terminate it ends when the game does, even if Hotlap has been killed.
    command = f"Xvfb -displayfd 1 -nolisten tcp -terminate -screen 0 {WIDTH_PX}x{HEIGHT_PX}x24"
    with subprocess.Popen(
        command.split(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
    ) as server:
        try:
            assert server.stdout
            if not (number := server.stdout.readline().decode().strip()):
                raise EngineError("Xvfb, which stands in for a display, did not start")
            yield {"DISPLAY": f":{number}", "ALSOFT_DRIVERS": "null"}
        finally:
            server.terminate()


def _pass_on(pipe: int, on_frame: OnFrame) -> None:
    size = WIDTH_PX * HEIGHT_PX * 4
    with os.fdopen(pipe, "rb") as frames:
        while len(pixels := frames.read(size)) == size:
            on_frame(np.frombuffer(pixels, np.uint8).reshape(HEIGHT_PX, WIDTH_PX, 4)[::-1, :, :3])


@contextmanager
def filming(on_frame: OnFrame) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield a pipe to hand to the game, and the variables that tell it so. End the game first."""
    ours, theirs = os.pipe()
    with ThreadPoolExecutor(1) as reader:
        reading = reader.submit(_pass_on, ours, on_frame)
        try:
            yield theirs, {"HOTLAP_FILM": f"{theirs} {WIDTH_PX} {HEIGHT_PX} {FRAMES_PER_S}"}
        finally:
            os.close(theirs)
            reading.result()  # Its failure, such as a full disk, is why the game ended.
