"""The order of play. Each stage's runs, on all tracks, are held side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hotlap.championships.folder import ChampionshipFolder
from hotlap.championships.runs import DRIVER, FILES, REPLAY, Fixture, RunRecord, Starter, hold
from hotlap.championships.scoring import (
    Incident,
    Qualifier,
    ScoredRace,
    incidents_of,
    qualifier,
    qualifying_order,
    scored,
)
from hotlap.championships.settings import Rules
from hotlap.engines.scr.messages import QUALIFYING, RACE, WARM_UP
from hotlap.errors import warn_input
from hotlap.fingerprint import digest
from hotlap.policies.catalogue import load_stored_driver
from hotlap.rollout.scenario import Scenario
from hotlap.storage import checksum
from hotlap.text import counted, file_word
from hotlap.workers import OnProgress, Workers


class _Slot(NamedTuple):
    """A run's place in the order of play."""

    round: int  # The track's index.
    stage: str
    number: int  # The entry's index, or for a race its number from 1.


@dataclass
class Season:
    scenarios: Sequence[Scenario]
    starters: Sequence[Starter]
    rules: Rules
    has_fuel: bool
    folder: ChampionshipFolder
    workers: Workers
    scratch: Path | None
    progress: OnProgress | None

    def __post_init__(self) -> None:
        # By track, with what each has learnt there.
        self._fields = [list(self.starters) for _ in self.scenarios]
        self._records: dict[_Slot, RunRecord] = {}

    def _stem(self, slot: _Slot) -> str:
        folder = f"{slot.round + 1}-{file_word(self.scenarios[slot.round].track_name)}"
        if slot.stage == RACE:
            return f"{folder}/race-{slot.number}"
        return f"{folder}/{self.starters[slot.number].slug}/{slot.stage}"

    def _file(self, slot: _Slot, ending: str) -> Path | None:
        is_there = ending in self._records[slot].files
        return self.folder.file(self._stem(slot), ending) if is_there else None

    def _fixture(self, slot: _Slot, grid: Sequence[Starter]) -> Fixture:
        # All the entries meet the same noise in one stage.
        number, rules = slot.number if slot.stage == RACE else 0, self.rules
        seed = int(digest(rules.seed, slot.round, slot.stage, number)[:8], 16)
        scenario = replace(self.scenarios[slot.round], noise_seed=seed if rules.noisy else None)
        return Fixture(slot.stage, scenario, grid, rules, self.has_fuel, self.scratch)

    def _hold(self, stage: str, grids: dict[_Slot, list[Starter]]) -> None:
        """Hold the runs that the folder lacks, or has from before a change to an entry."""
        keys = {slot: digest([each.entry.digest for each in grid]) for slot, grid in grids.items()}
        waiting, stale = [], 0
        for slot, key in keys.items():
            stem = self._stem(slot)
            record = self.folder.record(stem)
            memories = [x for x in (DRIVER, FILES) if record and x in record.files]
            if (
                record
                and record.key == key
                and all(self.folder.file(stem, x).exists() for x in memories)
            ):
                self._records[slot] = record
            else:
                waiting.append(slot)
                stale += bool(record)
        if stale:
            warn_input(
                f"{stage}: an entry has changed, so {counted(stale, 'run')} will be repeated"
            )
        # Users' drivers are the slowest, and no core should be left with one at the end.
        waiting.sort(key=lambda slot: -sum(bool(each.entry.files) for each in grids[slot]))
        report = partial(self.progress if self.progress and grids else lambda *_: None, stage)
        report(done := len(grids) - len(waiting), len(grids))
        works = [partial(hold, self._fixture(slot, grids[slot])) for slot in waiting]
        for index, run in self.workers.do(works) if works else ():
            slot = waiting[index]
            self._records[slot] = self.folder.keep(self._stem(slot), keys[slot], run)
            report(done := done + 1, len(grids))

    def _remembering(self, slot: _Slot, starter: Starter) -> Starter:
        """The starter with what it kept from a run."""
        entry, files, driver = starter.entry, self._file(slot, FILES), self._file(slot, DRIVER)
        if kept := files or driver:
            content = kept.read_bytes()
            entry = entry._replace(digest=digest(entry.digest, checksum(content)))
        if files:
            entry = entry._replace(files=content)
        if driver:
            entry = entry._replace(driver=load_stored_driver(driver))
        return starter._replace(entry=entry)

    def _hold_alone(self, stage: str, entries: Sequence[int]) -> None:
        slots = [_Slot(at, stage, entry) for at in range(len(self._fields)) for entry in entries]
        self._hold(stage, {slot: [self._fields[slot.round][slot.number]] for slot in slots})
        for slot in slots:
            field = self._fields[slot.round]
            field[slot.number] = self._remembering(slot, field[slot.number])

    def _qualifiers(self, at: int) -> dict[int, Qualifier]:
        """By the entries' indices, in their order of merit."""
        slots = [_Slot(at, QUALIFYING, entry) for entry in range(len(self.starters))]
        runs, track = [self._records[slot] for slot in slots], self.scenarios[at].track_name
        return {
            entry: qualifier(
                *(track, position, runs[entry], self._records.get(_Slot(at, WARM_UP, entry))),
                *(self.rules, self._file(slots[entry], REPLAY)),
            )
            for position, entry in enumerate(qualifying_order(runs), 1)
        }

    def play(self) -> tuple[list[Qualifier], list[ScoredRace], list[Incident]]:
        rules, everyone = self.rules, range(len(self.starters))
        learners = [k for k in everyone if rules.warm_up and self.starters[k].entry.remembers]
        self._hold_alone(WARM_UP, learners)
        self._hold_alone(QUALIFYING, everyone)
        qualifying, grids = list[Qualifier](), dict[_Slot, list[Starter]]()
        for at, field in enumerate(self._fields):
            order = self._qualifiers(at)
            qualifying += order.values()
            grid = [field[entry] for entry, each in order.items() if each.qualified]
            for number in range(1, rules.races + 1 if grid else 0):
                grids[_Slot(at, RACE, number)], grid = grid, [*grid[1:], grid[0]]
        self._hold(RACE, grids)
        return qualifying, list(map(self._race, grids)), self._incidents()

    def _race(self, slot: _Slot) -> ScoredRace:
        track = self.scenarios[slot.round].track
        assert track
        slugs = {each.entry.name: each.slug for each in self.starters}
        finishes = scored(track, self._records[slot], self.rules)
        logged = (replace(f, log=self._file(slot, f".{slugs[f.driver]}.log")) for f in finishes)
        return ScoredRace(track.name, slot.number, tuple(logged), self._file(slot, REPLAY))

    def _incidents(self) -> list[Incident]:
        stages, found = [WARM_UP, QUALIFYING, RACE], list[Incident]()
        for slot in sorted(self._records, key=lambda x: (x.round, stages.index(x.stage), x.number)):
            track, race = self.scenarios[slot.round].track_name, slot.stage == RACE and slot.number
            found += incidents_of(self._records[slot], track, slot.stage, race or None)
        return found
