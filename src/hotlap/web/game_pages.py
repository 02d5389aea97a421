"""The live games' pages, and starting a game from a page's choices."""

import json
import secrets
from typing import Annotated, Any

from fastapi import Query, Response

from hotlap.errors import NotFoundError
from hotlap.exports.track import file_stem
from hotlap.optimise.online.strategies import STRATEGIES
from hotlap.peons.world import SCENARIOS
from hotlap.policies.catalogue import list_drivers
from hotlap.rollout.scenario import choose_scenario
from hotlap.storage import checksum, replacing
from hotlap.validation import validated
from hotlap.web.live import opponents
from hotlap.web.live.game import LiveGame
from hotlap.web.live.learner import LEARNER, MAX_WATCHED_LAPS, PACER, Watch, WatchStart
from hotlap.web.live.library import RUN_PREFIX
from hotlap.web.live.peons import LivePeons, PeonStart
from hotlap.web.live.race import LiveRace
from hotlap.web.studio.cards import track_name
from hotlap.web.studio.tables import from_design
from hotlap.web.visit import ThisVisit, Visit, page_router
from hotlap.world.torcs_files.param_xml import write_params
from hotlap.world.tracks.catalogue import DEFAULT_TRACK, load_track
from hotlap.world.tracks.torcs_folder import track_params
from hotlap.world.tracks.track import Track

router = page_router()
PLAYER_COOKIE = "hotlap-player"  # It tells browsers apart, and needs no database.
_BRED, _UPLOADED = "studio:", "own:"
_Choice = Annotated[str, Query(max_length=300)]


def _number_after(prefix: str, name: str) -> int | None:
    if not name.startswith(prefix):
        return None
    number = name.removeprefix(prefix)
    if not (number.isdecimal() and len(number) < 10):
        raise NotFoundError("track")
    return int(number)


def _track(visit: Visit, name: str) -> Track:
    """The track of this name. A bred one gets a file, by which a kept run finds it again."""
    if (circuit_id := _number_after(_UPLOADED, name)) is not None:
        return visit.studio.circuits.track(visit.visitor_id, circuit_id)
    if (track_id := _number_after(_BRED, name)) is None:
        return visit.library.track(name)
    design, title = visit.studio.track(visit.visitor_id, track_id)[0].design, track_name(track_id)
    # A deleted track's number may be given again.
    digest, stem = checksum(json.dumps(design).encode()), file_stem(title)
    path = visit.request.app.state.settings.file("tracks") / digest / f"{stem}.xml"
    if not path.exists():
        with replacing(path) as draft:
            write_params(track_params(from_design(design).layout.track(stem, title)), draft, stem)
    return load_track(path, torcs_dir=visit.library.torcs_dir)


def _choices(visit: Visit) -> dict[str, Any]:
    """A form's fields, without the blank ones."""
    given = visit.request.query_params.items()
    return {name: value for name, value in given if value and name != "game"}


def _start_peons(visit: Visit) -> LiveGame:
    return LivePeons(validated(PeonStart, _choices(visit)))


def _track_and_car(visit: Visit, choices: dict[str, Any]) -> tuple[Track, str | None]:
    track = _track(visit, choices.pop("track", DEFAULT_TRACK))
    return track, visit.library.car(choices.pop("car", None))


def _start_watching(visit: Visit) -> LiveGame:
    track, car = _track_and_car(visit, choices := _choices(visit))
    return Watch(validated(WatchStart, choices), track, car, visit.library)


def _start_race(visit: Visit) -> LiveGame:
    track, car = _track_and_car(visit, choices := _choices(visit))
    library, listed = visit.library, filter(None, visit.request.query_params.getlist("opponent"))
    start = validated(opponents.RaceStart, choices | {"opponent": list(listed)})
    scenario = choose_scenario(track=track, car=car, torcs_dir=library.torcs_dir)
    return LiveRace(scenario, opponents.field_of(start, scenario, library), start.laps, library)


STARTERS = {"peons": _start_peons, "watch": _start_watching, "race": _start_race}


def _of_run(visit: Visit, name: str, noun: str) -> dict[str, str]:
    """The entry for a run's own track or car, if that is what was chosen."""
    run = name.removeprefix(RUN_PREFIX)
    is_there = run != name and noun in visit.library.home_ground(run)
    return {name: f"That of {run}"} if is_there else {}


def _venues(visit: Visit, track: str, car: str) -> dict[str, Any]:
    """The tracks and cars to choose from, which must hold those that the address names."""
    studio, library, visitor_id = visit.studio, visit.library, visit.visitor_id
    favourites, _ = studio.private.favourites(visitor_id, 1)
    hall = (each.card for each in studio.shared.hall_of_fame())
    ids = [card.track.id for card in (*favourites, *hall)]
    if (chosen_id := _number_after(_BRED, track)) is not None:
        ids.insert(0, studio.track(visitor_id, chosen_id)[0].id)
    circuits = studio.circuits.listed(visitor_id)
    tracks = {
        "From a run": _of_run(visit, track, "track"),
        "Your circuits": {f"{_UPLOADED}{each.id}": each.name for each in circuits},
        "From the studio": {f"{_BRED}{each}": track_name(each) for each in ids},
        "Installed": {name: name for name in library.track_names()},
    }
    cars = {"": "The usual"} | _of_run(visit, car, "car") | {x: x for x in library.car_names()}
    if not any(track in group for group in tracks.values()):
        raise NotFoundError("track")
    if car not in cars:
        raise NotFoundError("car")
    return {"tracks": tracks, "track": track, "cars": cars}


def _game_page(visit: Visit, template: str, **values: Any) -> Response:
    page = visit.page(template, **values)
    if PLAYER_COOKIE not in visit.request.cookies:
        visit.set_cookie(page, PLAYER_COOKIE, secrets.token_urlsafe(), None)
    return page


@router.get("/peons")
def peons_page(visit: ThisVisit) -> Response:
    return _game_page(visit, "peons", scenarios=SCENARIOS)


@router.get("/watch")
def watch_page(visit: ThisVisit, track: _Choice = DEFAULT_TRACK, car: _Choice = "") -> Response:
    venues = _venues(visit, track, car)
    return _game_page(visit, "watch", **venues, strategies=STRATEGIES, max_laps=MAX_WATCHED_LAPS)


@router.get("/race")
def race_page(
    visit: ThisVisit,
    track: _Choice = DEFAULT_TRACK,
    car: _Choice = "",
    opponent: Annotated[list[str] | None, Query()] = None,
) -> Response:
    drivers = {f"{RUN_PREFIX}{name}": name for name in visit.library.champions()}
    drivers |= {name: name for name in list_drivers() if name != opponents.ACE}
    known = {*drivers, opponents.ACE, LEARNER, PACER, ""}
    if not known.issuperset(opponent or ()):
        raise NotFoundError("opponent")
    limits = {"max_laps": opponents.MAX_LAPS, "max_opponents": opponents.MAX_OPPONENTS}
    venues = _venues(visit, track, car)
    return _game_page(visit, "race", **venues, drivers=drivers, skills=opponents.SKILLS, **limits)
