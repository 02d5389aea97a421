"""One track: its page, a vote on it, more like it, and its download."""

import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Form, Query, Response
from fastapi.concurrency import run_in_threadpool

from hotlap.engines.torcs.program import find_program
from hotlap.engines.torcs.trackgen import why_no_model
from hotlap.errors import LimitError
from hotlap.exports.track import TrackFormat, file_stem, write_track
from hotlap.storage import StrPath
from hotlap.validation import Model, Name
from hotlap.web.studio.cards import Card, track_name
from hotlap.web.studio.tables import from_design
from hotlap.web.visit import Id, ThisVisit, Visit
from hotlap.world.tracks.track import Track

router = APIRouter()
MAX_WAITING_DOWNLOADS = 20


class _Download(Model, defer_build=False):
    format: TrackFormat = "torcs"
    name: Name | None = None


@router.get("/tracks/{track}")
def track_page(visit: ThisVisit, track: Id) -> Response:
    found, population = visit.studio.track(visit.visitor_id, track)
    return visit.page(
        "track",
        card=Card(found),
        layout=from_design(found.design).layout,
        population=population,
        has_model=not why_no_model(find_program(visit.library.torcs_dir)),
    )


@router.post("/tracks/{track}/vote", status_code=204)
def vote(visit: ThisVisit, track: Id, score: Annotated[int, Form()]) -> Response:
    visit.limit("votes", visit.visitor_id or visit.address)
    visit.studio.vote(visit.visitor_id, track, score)
    return Response(status_code=204)


@router.post("/tracks/{track}/more-like")
def more_like(visit: ThisVisit, track: Id) -> Response:
    visit.admit()
    return visit.go_to(f"/populations/{visit.studio.more_like(visit.orderer(), track)}")


def _chosen(visit: Visit, track_id: int, name: str | None) -> Track:
    visit.limit("downloads", visit.address)
    found, title = visit.studio.track(visit.visitor_id, track_id)[0], name or track_name(track_id)
    return from_design(found.design).layout.track(file_stem(title), title)


def _packed(track: Track, track_format: str, torcs_dir: StrPath | None) -> Response:
    with TemporaryDirectory() as root:
        path, _ = write_track(track, track.title, track.name, track_format, Path(root), torcs_dir)
        if path.is_file():
            content, name, kind = path.read_bytes(), path.name, "text/csv"
        else:
            with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                for file in sorted(path.iterdir()):
                    archive.write(file, file.relative_to(path.parent))
            content, name, kind = packed.getvalue(), f"{path.name}.zip", "application/zip"
    return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, kind)


@router.get("/tracks/{track}/download")
async def download(visit: ThisVisit, track: Id, how: Annotated[_Download, Query()]) -> Response:
    """Send a track's files. A model takes a second, so downloads queue apart from votes."""
    chosen = await run_in_threadpool(_chosen, visit, track, how.name)
    state = visit.request.app.state
    if state.packing.statistics().tasks_waiting >= MAX_WAITING_DOWNLOADS:
        raise LimitError("Many downloads are waiting. Try again in a minute.")
    return await to_thread.run_sync(
        _packed, chosen, how.format, visit.library.torcs_dir, limiter=state.packing
    )
