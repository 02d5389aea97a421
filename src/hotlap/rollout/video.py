"""Frames into an MP4 or GIF file, by FFmpeg."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hotlap.compiled.records import Array
from hotlap.engines.torcs.screen import FRAMES_PER_S, OnFrame
from hotlap.errors import InputError, needs_extra
from hotlap.storage import check_output, replacing

with needs_extra("video", "video"):
    import av

_GIF_SHRINKS = 2  # Its width, its height and its frame rate.


def check_video_path(path: Path) -> None:
    if path.suffix.lower() not in (".mp4", ".gif"):
        raise InputError(f"video: end the name with .mp4 or .gif, not {path.name!r:.80}")
    check_output(path, "video")


def frame_stride(path: Path) -> int:
    """A file keeps one frame in so many."""
    return _GIF_SHRINKS if path.suffix.lower() == ".gif" else 1


def _with_palette(pixels: Array) -> Any:
    small = Image.fromarray(pixels).reduce(_GIF_SHRINKS).quantize(256, Image.Quantize.FASTOCTREE)
    palette, colours = (
        np.full((256, 4), 255, np.uint8),
        np.reshape(small.getpalette() or [], (-1, 3)),
    )
    palette[: len(colours), 1:] = colours
    return av.VideoFrame.from_ndarray((np.asarray(small), palette), "pal8")  # type: ignore[arg-type]


@contextmanager
def video_file(path: Path) -> Iterator[OnFrame]:
    """Yield a function that adds a frame. The file appears at the end."""
    stride, numbers = frame_stride(path), itertools.count()
    is_gif, rate = stride > 1, Fraction(FRAMES_PER_S, stride)
    kind, options = ("gif", {}) if is_gif else ("mp4", {"movflags": "faststart"})
    with replacing(path) as draft, av.open(str(draft.absolute()), "w", kind, options) as file:
        quality = {} if is_gif else {"preset": "veryfast"}
        stream: Any = file.add_stream("gif" if is_gif else "libx264", rate, quality)
        stream.pix_fmt = "pal8" if is_gif else "yuv420p"

        def add(pixels: Array) -> None:
            number, is_skipped = divmod(next(numbers), stride)
            if is_skipped:
                return
            pixels = np.ascontiguousarray(pixels)
            frame = _with_palette(pixels) if is_gif else av.VideoFrame.from_ndarray(pixels, "rgb24")
            if not number:
                stream.width, stream.height = frame.width, frame.height
            frame.pts = number
            file.mux(stream.encode(frame))

        yield add
        file.mux(stream.encode())
