"""The studio's pages: one's own populations and the shared one, and single tracks."""

import io
import re
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Form, Query, Response
from fastapi.concurrency import run_in_threadpool

from hotlap.engines.torcs.program import find_program
from hotlap.engines.torcs.trackgen import why_no_model
from hotlap.errors import NotFoundError
from hotlap.exports.track import TrackFormat, file_stem, write_track
from hotlap.storage import StrPath
from hotlap.validation import Model, Name
from hotlap.web.studio.cards import track_name
from hotlap.web.studio.populations import MAX_SIZE, MIN_SIZE, Choices
from hotlap.web.studio.tables import EVOLVED, PENDING, RANDOM, from_design
from hotlap.web.visit import Id, Once, PageNumber, ThisVisit, Visit, page_router, receipt_of
from hotlap.world.tracks.track import Track

router = page_router()
After = Annotated[int | None, Form()]
_SHOWCASE = 3


class _NewPopulation(Choices, defer_build=False):
    once: Once = None


@router.get("/")
def home(visit: ThisVisit) -> Response:
    studio = visit.studio
    own = studio.private.listed(visit.visitor_id)
    showcase = studio.shared.sheet(visit.visitor_id).cards[:_SHOWCASE]
    sizes = MIN_SIZE, MAX_SIZE
    return visit.page("home", populations=own, showcase=showcase, usual=Choices(), sizes=sizes)


@router.post("/populations")
def create(visit: ThisVisit, form: Annotated[_NewPopulation, Form()]) -> Response:
    visit.admit(form.once)
    choices = Choices(**form.model_dump(exclude={"once"}))
    made = visit.studio.private.create(visit.orderer(), choices, receipt_of(form.once, choices))
    return visit.go_to(f"/populations/{made}")


def _population_page(visit: Visit, population: int, number: int | None = None) -> Response:
    sheet = visit.studio.private.sheet(visit.visitor_id, population, number)
    order = visit.studio.orders.status(sheet.latest)
    is_stale = "stale" in visit.request.query_params
    return visit.page("population", sheet=sheet, order=order, is_stale=is_stale)


@router.get("/populations/{population}")
def newest_generation(visit: ThisVisit, population: Id) -> Response:
    return _population_page(visit, population)


@router.get("/populations/{population}/generations/{number}")
def generation(visit: ThisVisit, population: Id, number: Id) -> Response:
    return _population_page(visit, population, number)


@router.get("/populations/{population}/generations")
def generations(visit: ThisVisit, population: Id) -> Response:
    found, summaries = visit.studio.private.history(visit.visitor_id, population)
    return visit.page("generations", population=found, summaries=summaries)


@router.get("/populations/{population}/status")
def status(visit: ThisVisit, population: Id) -> dict[str, Any]:
    return visit.studio.orders.status(visit.studio.private.latest(visit.visitor_id, population))


def _order(
    visit: Visit, population: int, kind: str, after: int | None, once: str | None
) -> Response:
    receipt = receipt_of(once, kind)
    is_placed = visit.studio.private.order_next(visit.orderer(), population, kind, receipt, after)
    return visit.go_to(f"/populations/{population}{'' if is_placed else '?stale'}")


@router.post("/populations/{population}/evolve")
def evolve(visit: ThisVisit, population: Id, after: After = None, once: Once = None) -> Response:
    return _order(visit, population, EVOLVED, after, once)


@router.post("/populations/{population}/reset")
def reset(visit: ThisVisit, population: Id, after: After = None, once: Once = None) -> Response:
    return _order(visit, population, RANDOM, after, once)


@router.post("/populations/{population}/retry")
def retry(visit: ThisVisit, population: Id) -> Response:
    visit.studio.private.try_again(visit.orderer(), population)
    return visit.go_to(f"/populations/{population}")


@router.post("/populations/{population}/rename")
def rename(visit: ThisVisit, population: Id, name: Annotated[str, Form()]) -> Response:
    visit.studio.private.rename(visit.visitor_id, population, name)
    return visit.go_to(f"/populations/{population}")


@router.post("/populations/{population}/delete")
def delete(visit: ThisVisit, population: Id, once: Once = None) -> Response:
    try:
        visit.studio.private.delete(visit.visitor_id, population)
    except NotFoundError:
        if not once:  # The second of two clicks finds it gone.
            raise
    return visit.go_to("/")


@router.get("/favourites")
def favourites(visit: ThisVisit, page: PageNumber = 1) -> Response:
    cards, last = visit.studio.private.favourites(visit.visitor_id, page)
    if page > last:
        return visit.go_to(f"/favourites?page={last}")
    return visit.page("favourites", cards=cards, page=page, last=last)


@router.get("/shared")
def shared(visit: ThisVisit) -> Response:
    population = visit.studio.shared
    sheet = population.sheet(visit.admit())
    votes = population.votes_in(sheet.shown.id) if sheet.shown else 0
    # Most visits find it ready, and are spared the question of who breeds it.
    order = visit.studio.orders.status(sheet.latest) if sheet.latest.state == PENDING else None
    return visit.page(
        "shared", sheet=sheet, order=order, votes=votes, needed=population.votes_needed
    )


@router.get("/shared/status")
def shared_status(visit: ThisVisit) -> dict[str, Any]:
    latest = visit.studio.shared.latest()
    return visit.studio.orders.status(latest) | {"votes": visit.studio.shared.votes_in(latest.id)}


@router.get("/hall-of-fame")
def hall_of_fame(visit: ThisVisit) -> Response:
    return visit.page("hall", hall=visit.studio.shared.hall_of_fame())


class _Download(Model, defer_build=False):
    format: TrackFormat = "torcs"
    name: Name | None = None


@router.get("/tracks/{track}")
def track_page(visit: ThisVisit, track: Id) -> Response:
    found, population = visit.studio.track(visit.visitor_id, track)
    card, layout = visit.studio.card(visit.visitor_id, found), from_design(found.design).layout
    has_model = not why_no_model(find_program(visit.library.torcs_dir))
    return visit.page("track", card=card, layout=layout, population=population, has_model=has_model)


@router.post("/tracks/{track}/vote", status_code=204)
def vote(
    visit: ThisVisit,
    track: Id,
    score: Annotated[int, Form()],
    at: Annotated[float | None, Form(gt=0)] = None,
) -> Response:
    visit.limit("votes", visit.visitor_id or visit.address)
    visit.studio.vote(visit.visitor_id, track, score, at)
    return Response(status_code=204)


@router.post("/tracks/{track}/more-like")
def more_like(visit: ThisVisit, track: Id, once: Once = None) -> Response:
    visit.admit(once)
    population = visit.studio.more_like(visit.orderer(), track, receipt_of(once, track))
    return visit.go_to(f"/populations/{population}")


def _chosen(visit: Visit, track_id: int, name: str | None) -> Track:
    visit.limit("downloads", visit.address)
    found, title = visit.studio.track(visit.visitor_id, track_id)[0], name or track_name(track_id)
    return from_design(found.design).layout.track(file_stem(title), title)


def _attachment(title: str, plain_name: str) -> str:
    """The games need ASCII inside a download, but the file itself can be named in any script."""
    header = f'attachment; filename="{plain_name}"'
    if title.isascii():
        return header
    own = re.sub(r'[\\/:*?"<>|]', "-", title).strip(". ") + Path(plain_name).suffix
    return f"{header}; filename*=UTF-8''{quote(own, safe='')}"


def _packed(track: Track, track_format: str, torcs_dir: StrPath | None) -> Response:
    with TemporaryDirectory() as root:
        path, _ = write_track(track, track.title, track.name, track_format, Path(root), torcs_dir)
        if path.is_file():
            content, name, kind = path.read_bytes(), path.name, "text/csv"
        else:
            with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
                for file in sorted(filter(Path.is_file, path.rglob("*"))):
                    archive.write(file, file.relative_to(path.parent))
            content, name, kind = packed.getvalue(), f"{path.name}.zip", "application/zip"
    return Response(content, 200, {"Content-Disposition": _attachment(track.title, name)}, kind)


@router.get("/tracks/{track}/download")
async def download(visit: ThisVisit, track: Id, how: Annotated[_Download, Query()]) -> Response:
    """Send a track's files. A model takes a second, so downloads queue apart from votes."""
    chosen = await run_in_threadpool(_chosen, visit, track, how.name)
    queue = visit.request.app.state.downloads
    return await queue.run(_packed, chosen, how.format, visit.library.torcs_dir)
