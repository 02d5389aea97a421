"""The pages of the live games, and starting a game from a page's choices."""

import hashlib
import json
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from hotlap.errors import NotFoundError
from hotlap.exports.track import file_stem
from hotlap.optimise.online.strategies import STRATEGIES
from hotlap.peons.world import SCENARIOS
from hotlap.policies.catalogue import list_drivers
from hotlap.racing.entrants import distinct
from hotlap.rollout.scenario import choose_scenario
from hotlap.storage import replacing
from hotlap.validation import validated
from hotlap.web.live import race, watch
from hotlap.web.live.game import LiveGame
from hotlap.web.live.library import RUN_PREFIX
from hotlap.web.live.opponents import LEARNER, PACER
from hotlap.web.live.peons import LivePeons, PeonStart
from hotlap.web.studio.cards import track_name
from hotlap.web.studio.tables import from_design
from hotlap.web.visit import ThisVisit, Visit
from hotlap.world.torcs_files.writer import write_params
from hotlap.world.tracks.catalogue import DEFAULT_TRACK, load_track
from hotlap.world.tracks.torcs_folder import track_params
from hotlap.world.tracks.track import Track

router = APIRouter()
_STUDIO_PREFIX = "studio:"
_Track = Annotated[str, Query(max_length=300)]


def _studio_id(name: str) -> int | None:
    if not name.startswith(_STUDIO_PREFIX):
        return None
    number = name.removeprefix(_STUDIO_PREFIX)
    if not (number.isdecimal() and len(number) < 10):
        raise NotFoundError("track")
    return int(number)


def _track(visit: Visit, name: str) -> Track:
    """The track of this name. A bred one gets a file, by which a kept run finds it again."""
    if (track_id := _studio_id(name)) is None:
        return visit.library.track(name)
    design, title = visit.studio.track(visit.visitor_id, track_id)[0].design, track_name(track_id)
    # A deleted track's number may be given again.
    digest, stem = hashlib.sha256(json.dumps(design).encode()).hexdigest()[:16], file_stem(title)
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
    return watch.Watch(validated(watch.WatchStart, choices), track, car, visit.library)


def _start_race(visit: Visit) -> LiveGame:
    track, car = _track_and_car(visit, choices := _choices(visit))
    library, listed = visit.library, visit.request.query_params.getlist("opponent")
    start = validated(race.RaceStart, choices | {"opponent": list(dict.fromkeys(listed))})
    # The learners keep their names, and the person's comes first.
    opponents = sorted(start.opponent, key=lambda name: name not in (LEARNER, PACER))
    names = distinct([race.PLAYER, *(name.removeprefix(RUN_PREFIX) for name in opponents)])[1:]
    drivers = [None if name in (LEARNER, PACER) else library.driver(name) for name in opponents]
    scenario = choose_scenario(track=track, car=car, torcs_dir=library.torcs_dir)
    return race.LiveRace(scenario, dict(zip(names, drivers, strict=True)), start.laps, library)


STARTERS: dict[str, Callable[[Visit], LiveGame]] = {
    "peons": _start_peons,
    "watch": _start_watching,
    "race": _start_race,
}


def _scenarios(visit: Visit, chosen: str) -> dict[str, Any]:
    studio, visitor_id = visit.studio, visit.visitor_id
    cards = [*studio.private.favourites(visitor_id, 1), *studio.shared.hall_of_fame()]
    ids = [card.track.id for card in cards]
    if (chosen_id := _studio_id(chosen)) is not None:
        ids.insert(0, studio.track(visitor_id, chosen_id)[0].id)
    groups = {
        "From the studio": {f"{_STUDIO_PREFIX}{each}": track_name(each) for each in ids},
        "Installed": {name: name for name in visit.library.track_names()},
    }
    if not any(chosen in group for group in groups.values()):
        raise NotFoundError("track")
    return {"tracks": groups, "track": chosen, "cars": visit.library.car_names()}


@router.get("/peons")
def peons_page(visit: ThisVisit) -> Response:
    return visit.page("peons", scenarios=SCENARIOS)


@router.get("/watch")
def watch_page(visit: ThisVisit, track: _Track = DEFAULT_TRACK) -> Response:
    scenarios = _scenarios(visit, track)
    return visit.page("watch", **scenarios, strategies=STRATEGIES, max_laps=watch.MAX_LAPS)


@router.get("/race")
def race_page(
    visit: ThisVisit, track: _Track = DEFAULT_TRACK, opponent: _Track = PACER
) -> Response:
    drivers = {f"{RUN_PREFIX}{name}": name for name in visit.library.champions()}
    drivers |= {name: name for name in list_drivers()}
    limits = {"max_laps": race.MAX_LAPS, "max_opponents": race.MAX_OPPONENTS}
    return visit.page(
        "race", **_scenarios(visit, track), drivers=drivers, opponent=opponent, **limits
    )
