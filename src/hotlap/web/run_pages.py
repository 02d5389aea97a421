"""Run folders, and replays."""

from typing import Annotated, Literal, Self
from urllib.parse import urlencode

from fastapi import Query, Response
from fastapi.responses import FileResponse
from pydantic import Field, model_validator

from hotlap.engines.catalogue import LocalEngineName, installed_engines
from hotlap.errors import NotFoundError
from hotlap.policies.catalogue import load_stored_driver
from hotlap.rollout.replay import Replay
from hotlap.validation import Model
from hotlap.web.live.championships import summarise_championship
from hotlap.web.live.library import RUN_PREFIX, Library, summarise
from hotlap.web.live.recordings import record_drive, record_lap, repeatable_laps_s
from hotlap.web.visit import PageNumber, ThisVisit, page_router

router = page_router()
RUNS_PER_PAGE = 50
_GHOST = "brisk"


class _Source(Model, defer_build=False):
    """A replay file; a lap of a run; or its champion, or another driver, on the run's track."""

    file: str | None = None
    championship: str | None = None  # In whose folder the file is.
    run: str | None = None
    lap: Annotated[int, Field(ge=1)] | None = None
    driver: str | None = None
    engine: LocalEngineName = "sim"

    @model_validator(mode="after")
    def _one(self) -> Self:
        if self.file and self.run:
            raise ValueError("give a file or a run, not both")
        return self


@router.get("/runs")
def runs_page(visit: ThisVisit, page: PageNumber = 1) -> Response:
    library = visit.library
    runs = list(library.runs().items())
    if page > (last := max(-(-len(runs) // RUNS_PER_PAGE), 1)):
        return visit.go_to(f"/runs?page={last}")
    runs = runs[(page - 1) * RUNS_PER_PAGE :]
    return visit.page(
        "runs",
        runs=[summarise(*each) for each in runs[:RUNS_PER_PAGE]],
        last=last,
        page=page,
        replays=library.replays(),
        championships=[summarise_championship(*each) for each in library.championships().items()],
        comparisons=library.comparisons(),
        has_folders=library.can_keep,
    )


@router.get("/runs/{name}")
def run_page(visit: ThisVisit, name: str) -> Response:
    folder = visit.library.run(name)
    run = summarise(name, folder.path)
    laps_s = repeatable_laps_s(run.settings, folder).tolist() if run.settings else []
    ground = visit.library.home_ground(name) if run.has_champion else {}
    return visit.page(
        "run",
        path="/runs",
        run=run,
        laps_s=laps_s,
        has_picture=folder.picture.is_file(),
        engines=installed_engines(visit.library.torcs_dir),
        race={"opponent": RUN_PREFIX + name} | ground,
    )


@router.get("/runs/{name}/{file}")
def run_file(visit: ThisVisit, name: str, file: Literal["champion.json", "run.png"]) -> Response:
    if not (path := visit.library.run(name).path / file).is_file():
        raise NotFoundError("file")
    return FileResponse(path)


@router.get("/replay")
def replay_page(visit: ThisVisit, source: Annotated[_Source, Query()]) -> Response:
    library, ghosts = visit.library, dict[str, dict[str, str]]()
    if source.run:
        own = summarise(source.run, library.run(source.run).path)
        for engine in installed_engines(library.torcs_dir) if own.has_champion else []:
            ghosts[f"The champion on {engine}"] = champion = {"run": source.run, "engine": engine}
            ghosts[f"{_GHOST} on {engine}"] = champion | {"driver": _GHOST}
    ghosts |= {f"Run {name}": {"run": name} for name in library.champions()[:RUNS_PER_PAGE]}
    ghosts |= {f"File {name}": {"file": name} for name in list(library.replays())[:RUNS_PER_PAGE]}
    query = urlencode(source.model_dump(exclude_defaults=True))
    address = f"/recording?{query}" if source.file or source.run else ""
    links = {label: f"/recording?{urlencode(each)}" for label, each in ghosts.items()}
    return visit.page("replay", source=source, address=address, ghosts=links, path="/runs")


def _recorded(library: Library, source: _Source) -> str:
    if source.championship or source.run is None:
        return Replay.load(library.replay(source.file or "", source.championship)).model_dump_json()
    folder = library.run(source.run)
    if source.lap:
        return record_lap(folder, source.lap).model_dump_json()
    champion = load_stored_driver(folder.champion)
    driver = library.driver(source.driver) if source.driver else champion
    how = source.driver or source.run, champion, source.engine, library.torcs_dir
    return record_drive(driver, *how).model_dump_json()


@router.get("/recording")
async def recording(visit: ThisVisit, source: Annotated[_Source, Query()]) -> Response:
    """One may take seconds to drive. They queue apart, so that they hold up no page."""
    visit.limit("replays", visit.address)
    text = await visit.request.app.state.replays.run(_recorded, visit.library, source)
    return Response(text, media_type="application/json")
