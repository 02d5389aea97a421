"""A track as a run keeps it: every number of every segment, whatever it was made from."""

from dataclasses import astuple
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from hotlap.errors import naming
from hotlap.storage import MB, Document
from hotlap.validation import validated
from hotlap.world.tracks.track import (
    MAX_LENGTH_M,
    MAX_SEGMENTS,
    MAX_WIDTH_M,
    BorderStyle,
    Grid,
    PitLane,
    Roadside,
    Segment,
    Surface,
    Track,
)

SUFFIX = ".track.json"

Real = Annotated[float, Field(ge=-1e7, le=1e7)]
Size = Annotated[float, Field(ge=0, le=MAX_LENGTH_M)]
Step = Annotated[float, Field(gt=0, le=MAX_LENGTH_M)]
Width = Annotated[float, Field(ge=1, le=MAX_WIDTH_M)]
Index = Annotated[int, Field(ge=0)]
Pair = tuple[Real, Real]
# Each row has the fields of its class in order, with an index for each surface and roadside.
SurfaceRow = tuple[str, Size, Size, Real, Step, Real, Real, Size | None, Size]
RoadsideRow = tuple[BorderStyle, Size, Real, Index, tuple[Size, Size], Index, Index, bool]
SegmentRow = tuple[Size, Real, Real, Real, Step, Real, Width, Pair, Pair, Index, Index, Index]


class KeptTrack(Document):
    NOUN = "kept track"
    LIMIT_BYTES = 50 * MB
    INDENT = None

    name: str
    title: str
    length_m: Step
    is_surveyed: bool
    grid: tuple[Annotated[int, Field(ge=1, le=10**9)], Real, Real, Real, bool]
    pit_lane: tuple[Size, Size, bool] | None = None
    surfaces: list[SurfaceRow]
    roadsides: list[RoadsideRow]
    segments: Annotated[list[SegmentRow], Field(min_length=1, max_length=MAX_SEGMENTS)]

    @model_validator(mode="after")
    def _joined(self) -> Self:
        surfaces = [k for row in self.roadsides for k in (row[3], row[5], row[6])]
        if max([*surfaces, *(row[9] for row in self.segments)]) >= len(self.surfaces):
            raise ValueError("it uses a surface that it does not list")
        if max(max(row[10:]) for row in self.segments) >= len(self.roadsides):
            raise ValueError("it uses a roadside that it does not list")
        starts_m = [*(row[0] for row in self.segments), self.length_m]
        spans_m = zip(pairwise(starts_m), self.segments, strict=True)
        gaps_m = (end_m - start_m - row[4] for (start_m, end_m), row in spans_m)
        if starts_m[0] or max(map(abs, gaps_m)) > 0.1:
            raise ValueError("its segments' stations and lengths do not add up to its length")
        return self


def kept_track(track: Track) -> KeptTrack:
    """The document that gives this track again. Raises `InputError` if it is no circuit."""
    surfaces: dict[Surface, int] = {}
    roadsides: dict[Roadside, int] = {}

    def cell(value: object) -> object:
        if isinstance(value, Surface):
            return surfaces.setdefault(value, len(surfaces))
        return roadsides.setdefault(value, len(roadsides)) if isinstance(value, Roadside) else value

    def row(part: Segment | Roadside) -> list[object]:
        return list(map(cell, vars(part).values()))

    values = {name: getattr(track, name) for name in ("name", "title", "length_m", "is_surveyed")}
    values |= {"grid": astuple(track.grid), "segments": list(map(row, track.segments))}
    values |= {"pit_lane": track.pit_lane and astuple(track.pit_lane)}
    values |= {"roadsides": list(map(row, roadsides)), "surfaces": list(map(astuple, surfaces))}
    return validated(KeptTrack, values, f"{track.name}: not a valid track")


def track_of(kept: KeptTrack, reference: str) -> Track:
    surfaces = [Surface(*row) for row in kept.surfaces]
    roadsides = [
        Roadside(*row[:3], surfaces[row[3]], row[4], surfaces[row[5]], surfaces[row[6]], row[7])
        for row in kept.roadsides
    ]
    segments = tuple(
        Segment(*row[:9], surfaces[row[9]], roadsides[row[10]], roadsides[row[11]])
        for row in kept.segments
    )
    pit_lane = PitLane(*kept.pit_lane) if kept.pit_lane else None
    shape = kept.length_m, segments, Grid(*kept.grid), kept.is_surveyed, pit_lane
    return Track(kept.name, kept.title, reference, *shape)


def read_kept_track(path: Path) -> Track:
    track = track_of(KeptTrack.load(path), str(path.absolute()))
    with naming(path):
        track.check()
    return track
