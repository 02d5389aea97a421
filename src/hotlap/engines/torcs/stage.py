"""The private folders of one race: links to the installed TORCS, the files that differ, and what
the 3D game needs beyond a headless race."""

import shutil
from collections.abc import Container, Sequence
from pathlib import Path
from xml.etree import ElementTree

from hotlap.engines.torcs.program import ROBOT, Binary, StockRobot
from hotlap.engines.torcs.screen import HEIGHT_PX, WIDTH_PX
from hotlap.engines.torcs.trackgen import build_model
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import TORCS_CAR, car_params, list_cars
from hotlap.world.cars.setups import LOOKS
from hotlap.world.torcs_files.param_xml import read_params, write_params
from hotlap.world.torcs_files.params import Section
from hotlap.world.tracks.torcs_folder import folder_contents, source_file
from hotlap.world.tracks.track import Grid, Track

MODULE = "hotlap"
OWN_CATEGORY, OWN_TRACK = "hotlap", "circuit"

Entrant = Car | StockRobot

_SIZE = {"x": str(WIDTH_PX), "y": str(HEIGHT_PX)}


def _driver_name(index: int) -> str:
    return f"Hotlap {index + 1}"


def _link_contents(source: Path, target: Path, skip: Container[str] = ()) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for path in source.iterdir():
        if path.name not in skip and not (target / path.name).exists():
            (target / path.name).symlink_to(path)


class Stage:
    """TORCS writes only to `local`, which holds no links."""

    def __init__(self, root: Path, program: Binary) -> None:
        self.program = program
        self.local, self.libraries, self.data = root / "local", root / "lib", root / "data"
        self.race_file = self.local / "race.xml"
        self.own_track = self.data / "tracks" / OWN_CATEGORY / OWN_TRACK / f"{OWN_TRACK}.xml"
        self.lacks_model = False
        config = program.data / "config"
        shutil.copytree(config, self.local / "config", copy_function=shutil.copyfile)
        for folder in ("tracks", "cars"):
            _link_contents(program.data / folder, self.data / folder, [OWN_CATEGORY])
        _link_contents(program.data, self.data)
        _link_contents(program.libraries / "drivers", self.libraries / "drivers", [MODULE])
        _link_contents(program.libraries, self.libraries)
        (self.libraries / "drivers" / MODULE).mkdir()
        (self.libraries / "drivers" / MODULE / f"{MODULE}.so").symlink_to(ROBOT)

    @property
    def command(self) -> list[str | Path]:
        return [self.program.file, "-l", self.local, "-L", self.libraries, "-D", self.data]

    def prepare(self, track: Track, entrants: Sequence[Entrant], laps: int, *, burn: bool) -> None:
        """Write the race, with the entrants in the grid's order."""
        category, name = self._stage_track(track)
        usual = Grid()
        race: dict[str, float | str] = {
            "Header/name": "Hotlap",
            "Tracks/1/name": name,
            "Tracks/1/category": category,
            "Races/1/name": "Race",
            "Race/laps": laps,
            "Race/fuel consumption factor": int(burn),
            "Race/Starting Grid/rows": usual.rows,
            "Race/Starting Grid/distance to start": usual.to_line_m,
            "Race/Starting Grid/distance between columns": usual.column_gap_m,
            "Race/Starting Grid/offset within a column": usual.stagger_m,
            "Race/Starting Grid/initial height": 0.2,
        }
        robots: dict[str, float | str] = {}
        count = 0
        for position, entrant in enumerate(entrants, 1):
            if isinstance(entrant, Car):
                robots[f"Robots/index/{count}/name"] = _driver_name(count)
                robots[f"Robots/index/{count}/team"] = _driver_name(count)
                robots[f"Robots/index/{count}/car name"] = self._stage_car(entrant, count)
                entrant, count = StockRobot(MODULE, count), count + 1
            race[f"Drivers/{position}/module"] = entrant.module
            race[f"Drivers/{position}/idx"] = entrant.index
        write_params(Section.from_flat(race), self.race_file)
        write_params(Section.from_flat(robots), self.local / "drivers" / MODULE / f"{MODULE}.xml")

    def _stage_track(self, track: Track) -> tuple[str, str]:
        """TORCS reads its own tracks itself. Others are written afresh, since it is stricter about
        letter case and entities' paths than Hotlap, and crashes on what it cannot read."""
        data = self.program.data
        file = source_file(track, data)
        if file and file.parents[2:3] == (data / "tracks",) and file.stem == file.parent.name:
            return file.parents[1].name, file.stem
        params, scenery, self.lacks_model = folder_contents(track, OWN_CATEGORY, OWN_TRACK, data)
        write_params(params, self.own_track)
        if scenery:
            # A model built here must not be written through a link to the user's own files.
            built = [path.name for path in scenery.glob(f"{OWN_TRACK}*.ac") if self.lacks_model]
            _link_contents(scenery, self.own_track.parent, built)
        return OWN_CATEGORY, OWN_TRACK

    def _stage_car(self, car: Car, index: int) -> str:
        data = self.program.data
        files = list_cars(torcs_dir=data)
        file = files.get(car.reference.lower(), Path(car.reference))
        params, is_stock = car_params(car, data)
        if is_stock and file.parent.parent == data / "cars":
            return file.stem
        name = f"{MODULE}-{index}"
        # TORCS insists on a category, and takes one that has no file as setting no limits.
        params.update({"Car/category": OWN_CATEGORY})
        if "Graphic Objects" not in params and TORCS_CAR in files:
            file = files[TORCS_CAR]
            looks = read_params(file, data)
            for part in LOOKS:
                params.add(looks[part])
        write_params(params, self.data / "cars" / name / f"{name}.xml")
        if file.stem == file.parent.name:
            _link_contents(file.parent, self.data / "cars" / name)
        return name


def _follow_from_behind(stage: Stage) -> None:
    """Follow the first of Hotlap's cars as a human player's is, and not from the trackside."""
    file = stage.local / "config/graph.xml"
    graphics = ElementTree.parse(file)
    for player in graphics.iterfind("section[@name='Display Mode']/section[@name='Player']"):
        player.set("name", "0")
        ElementTree.SubElement(player, "attstr", name="current driver", val=_driver_name(0))
    graphics.write(file, encoding="UTF-8", xml_declaration=True)


def _size_window(stage: Stage) -> None:
    file = stage.local / "config/screen.xml"
    screen = ElementTree.parse(file)
    for setting in screen.iterfind("section[@name='Screen Properties']/attnum"):
        setting.set("val", _SIZE.get(setting.attrib["name"], setting.attrib["val"]))
    screen.write(file, encoding="UTF-8", xml_declaration=True)


def prepare_window(stage: Stage) -> dict[str, str]:
    """Set up the view and build a missing 3D model. Returns the variables that start the race."""
    _size_window(stage)
    _follow_from_behind(stage)
    if stage.lacks_model:
        build_model(stage.program, stage.own_track)
    # From TORCS's working folder, because LD_PRELOAD cannot hold a path with a space in it.
    robot = f"../{stage.libraries.name}/drivers/{MODULE}/{MODULE}.so"
    return {"LD_PRELOAD": robot, "HOTLAP_RACE": str(stage.race_file)}
