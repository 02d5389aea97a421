"""The studio's pages: one's own populations and the shared one, single tracks, and logging in."""

import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Form, Query, Response
from fastapi.concurrency import run_in_threadpool

from hotlap.engines.torcs.program import find_program
from hotlap.engines.torcs.trackgen import why_no_model
from hotlap.errors import InputError, LimitError
from hotlap.exports.track import TrackFormat, file_stem, write_track
from hotlap.storage import StrPath
from hotlap.validation import Model, Name
from hotlap.web.guard import status_of
from hotlap.web.studio.accounts import MAX_PASSWORD, MIN_PASSWORD, folded
from hotlap.web.studio.cards import Card, track_name
from hotlap.web.studio.populations import FAVOURITES_PER_PAGE, MAX_SIZE, MIN_SIZE, Choices
from hotlap.web.studio.tables import EVOLVED, RANDOM, BredGeneration, from_design
from hotlap.web.visit import Id, ThisVisit, Visit
from hotlap.world.tracks.track import Track

router = APIRouter()
After = Annotated[int | None, Form()]
_SHOWCASE = 3

MAX_WAITING_DOWNLOADS = 20

Text = Annotated[str, Form()]


def _state(latest: BredGeneration) -> dict[str, Any]:
    return {"generation": latest.number, "state": latest.state, "begun": latest.attempts > 0}


@router.get("/")
def home(visit: ThisVisit) -> Response:
    studio = visit.studio
    own = studio.private.listed(visit.visitor_id)
    showcase = studio.shared.sheet(visit.visitor_id).cards[:_SHOWCASE]
    sizes = MIN_SIZE, MAX_SIZE
    return visit.page("home", populations=own, showcase=showcase, usual=Choices(), sizes=sizes)


@router.post("/populations")
def create(visit: ThisVisit, choices: Annotated[Choices, Form()]) -> Response:
    visit.admit()
    return visit.go_to(f"/populations/{visit.studio.private.create(visit.orderer(), choices)}")


@router.get("/populations/{population}")
def newest_generation(visit: ThisVisit, population: Id) -> Response:
    return visit.page("population", sheet=visit.studio.private.sheet(visit.visitor_id, population))


@router.get("/populations/{population}/generations/{number}")
def generation(visit: ThisVisit, population: Id, number: Id) -> Response:
    sheet = visit.studio.private.sheet(visit.visitor_id, population, number)
    return visit.page("population", sheet=sheet)


@router.get("/populations/{population}/generations")
def generations(visit: ThisVisit, population: Id) -> Response:
    found, summaries = visit.studio.private.history(visit.visitor_id, population)
    return visit.page("generations", population=found, summaries=summaries)


@router.get("/populations/{population}/status")
def status(visit: ThisVisit, population: Id) -> dict[str, Any]:
    return _state(visit.studio.private.latest(visit.visitor_id, population))


@router.post("/populations/{population}/evolve")
def evolve(visit: ThisVisit, population: Id, after: After = None) -> Response:
    visit.studio.private.order_next(visit.orderer(), population, after, EVOLVED)
    return visit.go_to(f"/populations/{population}")


@router.post("/populations/{population}/reset")
def reset(visit: ThisVisit, population: Id, after: After = None) -> Response:
    visit.studio.private.order_next(visit.orderer(), population, after, RANDOM)
    return visit.go_to(f"/populations/{population}")


@router.post("/populations/{population}/rename")
def rename(visit: ThisVisit, population: Id, name: Annotated[str, Form()]) -> Response:
    visit.studio.private.rename(visit.visitor_id, population, name)
    return visit.go_to(f"/populations/{population}")


@router.post("/populations/{population}/delete")
def delete(visit: ThisVisit, population: Id) -> Response:
    visit.studio.private.delete(visit.visitor_id, population)
    return visit.go_to("/")


@router.get("/favourites")
def favourites(visit: ThisVisit, page: Annotated[int, Query(ge=1, le=1_000_000)] = 1) -> Response:
    cards = visit.studio.private.favourites(visit.visitor_id, page)
    is_full = len(cards) == FAVOURITES_PER_PAGE
    return visit.page("favourites", cards=cards, page=page, is_full=is_full)


@router.get("/shared")
def shared(visit: ThisVisit) -> Response:
    population = visit.studio.shared
    sheet = population.sheet(visit.admit())
    votes = population.votes_in(sheet.shown.id) if sheet.shown else 0
    return visit.page("shared", sheet=sheet, votes=votes, needed=population.votes_needed)


@router.get("/shared/status")
def shared_status(visit: ThisVisit) -> dict[str, Any]:
    latest = visit.studio.shared.latest()
    return _state(latest) | {"votes": visit.studio.shared.votes_in(latest.id)}


@router.get("/hall-of-fame")
def hall_of_fame(visit: ThisVisit) -> Response:
    return visit.page("hall", cards=visit.studio.shared.hall_of_fame())


class _Download(Model, defer_build=False):
    format: TrackFormat = "torcs"
    name: Name | None = None


@router.get("/tracks/{track}")
def track_page(visit: ThisVisit, track: Id) -> Response:
    found, population = visit.studio.track(visit.visitor_id, track)
    card, layout = Card(found), from_design(found.design).layout
    has_model = not why_no_model(find_program(visit.library.torcs_dir))
    return visit.page("track", card=card, layout=layout, population=population, has_model=has_model)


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
                for file in sorted(filter(Path.is_file, path.rglob("*"))):
                    archive.write(file, file.relative_to(path.parent))
            content, name, kind = packed.getvalue(), f"{path.name}.zip", "application/zip"
    return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, kind)


@router.get("/tracks/{track}/download")
async def download(visit: ThisVisit, track: Id, how: Annotated[_Download, Query()]) -> Response:
    """Send a track's files. A model takes a second, so downloads queue apart from votes."""
    chosen = await run_in_threadpool(_chosen, visit, track, how.name)
    queue, torcs_dir = visit.request.app.state.packing, visit.library.torcs_dir
    if queue.statistics().tasks_waiting >= MAX_WAITING_DOWNLOADS:
        raise LimitError("Many downloads are waiting. Try again in a minute.")
    return await to_thread.run_sync(_packed, chosen, how.format, torcs_dir, limiter=queue)


def _form(visit: Visit, name: str = "", error: InputError | None = None) -> Response:
    status, lengths = status_of(error) if error else 200, (MIN_PASSWORD, MAX_PASSWORD)
    return visit.page("account", status, name=name, error=error, lengths=lengths)


@router.get("/login")
@router.get("/register")
def form(visit: ThisVisit) -> Response:
    return _form(visit)


@router.post("/register")
def register(visit: ThisVisit, name: Text = "", password: Text = "") -> Response:
    try:
        visit.limit("logins", visit.address)
        return visit.go_to("/", visit.studio.accounts.register(visit.identity, name, password))
    except InputError as error:
        return _form(visit, name, error)


@router.post("/login")
def log_in(visit: ThisVisit, name: Text = "", password: Text = "") -> Response:
    try:
        visit.limit("logins", visit.address)
        visit.limit("tries at this name", visit.address, folded(name))
        visit.limit("logins to this name", folded(name))
        return visit.go_to("/", visit.studio.accounts.log_in(visit.identity, name, password))
    except InputError as error:
        return _form(visit, name, error)


@router.post("/logout")
def log_out(visit: ThisVisit) -> Response:
    visit.studio.accounts.log_out(visit.token)
    return visit.go_to("/", token="")
