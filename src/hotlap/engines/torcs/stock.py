"""TORCS's own robots."""

from dataclasses import dataclass

from hotlap.engines.torcs.program import Program
from hotlap.errors import InputError, did_you_mean
from hotlap.world.torcs_files.reader import read_params

PREFIX = "torcs:"


@dataclass(frozen=True)
class StockRobot:
    """It brings its own car and setup."""

    module: str
    index: int

    @property
    def name(self) -> str:
        return f"{PREFIX}{self.module}/{self.index}"


def find_robot(name: str, program: Program) -> StockRobot:
    """The robot with a name such as `torcs:inferno/3`."""
    module, _, index = name.strip().lower().removeprefix(PREFIX).partition("/")
    modules = [
        path.stem for path in program.libraries.glob("drivers/*/*.so") if path.stem != "human"
    ]
    if module not in modules:
        raise InputError(f"unknown TORCS robot {module!r:.60}{did_you_mean(module, modules)}")
    description = read_params(program.data / "drivers" / module / f"{module}.xml", program.data)
    known = [section.name for section in description["Robots"]["index"].children]
    if index not in known:
        raise InputError(
            f"{name!r:.60}: write {PREFIX}{module}/N, with N one of {', '.join(known)}"
        )
    return StockRobot(module, int(index))
