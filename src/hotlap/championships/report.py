"""A championship as one HTML page, which needs no other file and runs no script."""

import colorsys
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from hotlap.championships.charts import lap_chart, learning_curve, track_map
from hotlap.championships.markup import table, tag
from hotlap.championships.scoring import (
    ChampionshipResult,
    Incident,
    Qualifier,
    ScoredFinish,
    ScoredRace,
)
from hotlap.championships.settings import Rules
from hotlap.engines.scr.messages import QUALIFYING, RACE
from hotlap.text import counted
from hotlap.world.tracks.track import Track

REPORT = "report.html"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_COLOURS = [
    "#d6372b",
    "#2a76d2",
    "#1f9d55",
    "#e8930c",
    "#8e54c9",
    "#11a5b5",
    "#d8519d",
    "#8a6a45",
    "#7d8794",
    "#9aab17",
]


def _colour(index: int) -> str:
    """Beyond the usual ones, hues go round by the golden angle."""
    if index < len(_COLOURS):
        return _COLOURS[index]
    return "#" + bytes(int(255 * x) for x in colorsys.hls_to_rgb(0.382 * index % 1, 0.5, 0.5)).hex()


def _seconds(time_s: float | None) -> str | None:
    return None if time_s is None else f"{time_s:.2f}"


def _format(result: ChampionshipResult, rules: Rules) -> str:
    """The rules, in sentences."""
    warm_up = f"a warm-up of {counted(rules.warm_up, 'tick')}, " if rules.warm_up else ""
    text = (
        f"Each track had {warm_up}a qualifying run of {counted(rules.qualifying, 'tick')}, and "
        f"{counted(rules.races, 'race')} of {counted(rules.laps, 'lap')} for the best "
        f"{min(rules.finalists, len(result.standings))}. Places score "
        f"{', '.join(map(str, rules.points))}, with {rules.fastest_lap_points} more for the "
        f"fastest lap and {rules.least_damage_points} for the least damage. The car was "
        f"{result.car}, on engine {result.engine}, with {'noisy' if rules.noisy else 'exact'} "
        "sensors."
    )
    return text + (f" Drivers had {1000 * rules.timeout:g} ms to answer." if rules.timeout else "")


class _Page:
    def __init__(self, result: ChampionshipResult, rules: Rules) -> None:
        self._result, self._rules = result, rules
        self._colours = {each.driver: _colour(k) for k, each in enumerate(result.standings)}
        self._mishaps: dict[tuple[str, str, int | None], list[Incident]] = {}
        for each in (each for each in result.incidents if not each.is_serious):
            self._mishaps.setdefault((each.track, each.stage, each.race), []).append(each)

    def _driver(self, name: str | None) -> Element | None:
        if name is None:
            return None
        dot = tag("i", style=f"background:{self._colours[name]}")
        return tag("span", dot, tag("bdi", name), kind="driver")

    def standings(self) -> Element:
        standings, is_timed = self._result.standings, bool(self._rules.timeout)
        tracks = list(standings[0].points_by_track)
        tracks = tracks if len(tracks) > 1 else []
        heads = ["", "<Driver", "Points", "Wins", *(f"On {track}" for track in tracks)]
        heads += [
            "Fastest laps",
            "Least damage",
            "Races",
            "Unfinished",
            *["Missed ticks"] * is_timed,
        ]
        rows = (
            [
                *(each.position, self._driver(each.driver), tag("b", str(each.points)), each.wins),
                *(each.points_by_track[track] for track in tracks),
                *(each.fastest_laps, each.least_damage, each.races, each.unfinished),
                *[f"{each.missed_ticks:,}"] * is_timed,
            ]
            for each in standings
        )
        return table(heads, rows)

    def _qualifying(self, runs: Sequence[Qualifier]) -> Element:
        def row(each: Qualifier) -> list[object]:
            behind_m = runs[0].distance_m - each.distance_m
            note = ", ".join(filter(None, [each.stopped, "" if each.qualified else "out"]))
            return [
                *(each.position, self._driver(each.driver), f"{each.distance_m:,.1f}"),
                *(f"{behind_m:,.1f}" if each.position > 1 else None, _seconds(each.best_lap_s)),
                f"{each.damage:,.0f}",
                learning_curve(each.warm_up_lap_times_s, self._colours[each.driver]),
                tag("span", note, kind="what"),
            ]

        heads = ["", "<Driver", "Distance, m", "Behind, m", "Best lap, s", "Damage"]
        return table(
            [*heads, "<Warm-up lap times" if self._rules.warm_up else "", "<"], map(row, runs)
        )

    def _finish(self, each: ScoredFinish) -> list[object]:
        bonuses = ["fastest lap"] * each.fastest_lap + ["least damage"] * each.least_damage
        notes = [f"{each.stopped} after {counted(each.laps, 'lap')}"] * bool(each.stopped)
        notes += [f"{each.penalty_s:.2f} s added for cuts"] * (each.penalty_s >= 0.005)
        return [
            *(
                each.position,
                self._driver(each.driver),
                tag("b", str(each.points)),
                each.grid_place,
            ),
            *(_seconds(each.time_s), _seconds(each.best_lap_s), f"{each.damage:,.0f}"),
            ", ".join(bonuses + notes),
        ]

    def _mishap_table(self, found: Sequence[Incident]) -> Element | None:
        rows = [
            [
                *(self._driver(each.driver), tag("span", each.what, kind="what"), each.lap),
                *(f"{each.station_m:,.0f}", each.damage and f"{each.damage:,.0f}"),
            ]
            for each in found
        ]
        return table(["<Driver", "<Incident", "Lap", "At, m", "Damage"], rows) if rows else None

    def _race(self, race: ScoredRace) -> Element:
        title = tag("h4", f"Race {race.number}")
        if not race.finishes:
            return tag("article", title, tag("p", "The game failed in this race, so it is void."))
        found = self._mishaps.get((race.track, RACE, race.number), [])
        heads = ["", "<Driver", "Points", "Grid", "Time, s", "Best lap, s", "Damage", "<"]
        replay = race.replay and race.replay.relative_to(self._result.folder).as_posix()
        details = tag(
            "details",
            tag("summary", f"Results, and {counted(len(found), 'incident')}"),
            table(heads, map(self._finish, race.finishes)),
            self._mishap_table(found),
            tag("p", f"The replay is {replay}.") if replay else None,
        )
        return tag("article", title, lap_chart(race, self._rules.laps, self._colours), details)

    def round(self, number: int, track: Track) -> Iterator[Element]:
        name = tag(
            "div", tag("h2", track.name), tag("p", f"Round {number}, {track.length_m:,.0f} m")
        )
        yield tag("header", name, track_map(track), id=f"round-{number}")
        yield tag("h3", "Qualifying")
        yield self._qualifying(
            [each for each in self._result.qualifying if each.track == track.name]
        )
        if found := self._mishaps.get((track.name, QUALIFYING, None)):
            summary = tag("summary", f"{counted(len(found), 'incident')} in qualifying")
            yield tag("details", summary, self._mishap_table(found))
        if races := [race for race in self._result.races if race.track == track.name]:
            yield tag("h3", "Races, lap by lap")
            yield tag("div", *map(self._race, races), kind="races")

    def incidents(self) -> Element:
        rows = [
            [
                *(self._driver(each.driver), tag("span", each.what, kind="what"), each.track),
                *(f"{each.stage} {each.race or ''}", each.lap),
            ]
            for each in self._result.incidents
            if each.is_serious
        ]
        if not rows:
            return tag("p", "No car retired, and no driver failed.")
        return table(["<Driver", "<Incident", "<Track", "<Run", "Lap"], rows)


def report_page(result: ChampionshipResult, rules: Rules, tracks: Sequence[Track]) -> str:
    page, rounds = _Page(result, rules), list(enumerate(tracks, 1))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", result.title),
        tag("style", Path(__file__).with_suffix(".css").read_text("utf-8")),
    )
    links = [tag("a", track.name, href=f"#round-{number}") for number, track in rounds]
    body = tag(
        "body",
        tag("h1", result.title),
        tag("p", _format(result, rules)),
        tag("nav", *links, tag("a", "Incidents", href="#incidents")),
        tag("h2", "Standings"),
        page.standings(),
        *(part for each in rounds for part in page.round(*each)),
        tag("header", tag("h2", "Incidents"), id="incidents"),
        tag("p", "These are the retirements and failures. Each race lists its lesser incidents."),
        page.incidents(),
        tag("p", tag("small", f"Made by Hotlap {version('hotlap')}, with seed {rules.seed}.")),
    )
    markup = tostring(tag("html", head, body, lang="en"), "unicode", method="html")
    return f"<!doctype html>\n{markup}\n"
