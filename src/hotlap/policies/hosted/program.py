"""An SCR client in any language as a driver. Hotlap starts it, serves it and ends it."""

import os
import re
import shlex
import shutil
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from hotlap.engines.engine import Engine, TrackEngine
from hotlap.engines.scr.instruments import Instruments
from hotlap.engines.scr.messages import (
    LOOPBACK,
    QUALIFYING,
    SHUTDOWN,
    STAGES,
    USUAL_BEAMS_DEG,
    WARM_UP,
)
from hotlap.engines.scr.ports import ClientPort, has_spoken, wait_until
from hotlap.engines.scr.requests import CAR_CONTROLS
from hotlap.engines.sensors.noise import SCR_RANGE_M
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.engines.sensors.state import (
    DRIVER_CRASHED,
    DRIVER_ENDED,
    DRIVER_RESTARTED,
    DRIVER_SILENT,
)
from hotlap.errors import InputError
from hotlap.policies.hosted.base import HostedPolicy
from hotlap.policies.hosted.process import KeptProcess, new_log
from hotlap.policies.policy import Fit, Pilot
from hotlap.text import file_word, shell_line

PROGRAM_PREFIX = "scr:"
START_S, SILENCE_S = 30.0, 10.0
# For a client to save its work after `SHUTDOWN`: usually, and if another stage follows.
_FAREWELL_S, _SAVING_S = 1.0, 10.0
_GIVEN = "port", "stage", "track", "folder"  # The blanks that Hotlap fills.
# `{name}`, `{name=0.5}` with a value, or `{name:d}` for a whole number. `${NAME}` is a shell's.
_BLANK = re.compile(r"(?<!\$)\{([A-Za-z_]\w*)(:d)?(?:=([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))?\}")
_INTERPRETER = re.compile(r"(py|python|pypy|java|node|ruby|perl|julia|dotnet|mono|sh|bash)[\d.]*")

# A car keeps its log through the thousands of starts of a search.
_logs: WeakKeyDictionary[Engine, dict[tuple[int, str], Path]] = WeakKeyDictionary()


def _split(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = "" if os.sep == "\\" else lexer.escape
    try:
        words = [os.path.expanduser(word) for word in lexer]  # noqa: PTH111
    except ValueError as error:
        raise InputError(f"{PROGRAM_PREFIX}{command:.100}: {str(error).lower()}") from None
    if not words or "\0" in command:
        raise InputError(f'write the command after it, as in "{PROGRAM_PREFIX}./bot port:{{port}}"')
    if not shutil.which(words[0]):
        hint = "; start a script with its interpreter, and a program that is here with ./"
        hint *= os.path.exists(words[0])  # noqa: PTH110
        raise InputError(f"{words[0]!r:.100} is no program that can be run{hint}")
    return words


def _main_file(words: list[str]) -> str:
    """The script if an interpreter runs one, and otherwise the program."""
    scripts = filter(
        os.path.isfile, words[1:] if _INTERPRETER.fullmatch(Path(words[0]).stem) else []
    )
    return next(scripts, words[0])


def _anchored(words: list[str], folder: Path) -> list[str]:
    """The words, with a whole path for each that names a file or folder in `folder`."""

    def whole(before: str | None, word: str) -> str:
        flag, equals, value = word.partition("=")
        flag, value = (flag + equals, value) if equals and word[0] == "-" else ("", word)
        is_name = before == "-m" or (before is None and Path(word).name == word)
        is_path = value and not is_name and os.path.exists(folder / value)  # noqa: PTH110
        return f"{flag}{folder / value}" if is_path else word

    return list(map(whole, [None, *words], words))


def farewell_s(stage: str) -> float:
    """How long a driver's process may take to end by itself."""
    return _SAVING_S if stage in (WARM_UP, QUALIFYING) else _FAREWELL_S


class ScrProgram(HostedPolicy):
    """A command with `{port}` in it. Hotlap also fills `{stage}`, `{track}` and `{folder}`, and
    the other names in braces are its constants."""

    KIND: ClassVar[str] = "program"
    NATURE: ClassVar[str] = "it is a program"

    def __init__(self, command: str) -> None:
        self.command, self._words, self.folder = command, _split(command), Path.cwd()
        blanks, constants = _BLANK.findall(command), dict[str, Any]()
        for name, is_whole, value in blanks:
            if constants.get(name) is None:
                constants[name] = (round if is_whole else float)(float(value)) if value else None
        if constants.pop("port", 0) is not None:
            raise InputError(
                f"{PROGRAM_PREFIX}{command:.100}: write {{port}} where the client takes its port; "
                "for a client whose port is fixed, use `hotlap scr serve`"
            )
        for name in _GIVEN:
            if constants.pop(name, None) is not None:
                raise InputError(f"{PROGRAM_PREFIX}{command:.100}: Hotlap fills {{{name}}} itself")
        self.file = self.folder / _main_file(self._words)
        self.brings_files = False  # So its command names those in the folder of its `terms`.
        super().__init__(self.file.name, constants, {name for name, d, _ in blanks if d})

    @property
    def observation(self) -> ObservationSpec:
        """Until it names its own beams."""
        return ObservationSpec(USUAL_BEAMS_DEG, SCR_RANGE_M, sees_cars=True)

    def words(self, values: Mapping[str, Any]) -> list[str]:
        """Its command with the blanks filled. In a folder of its own, it still finds the files
        that the command names."""
        is_moved = self.terms.folder and not self.brings_files
        whole = _anchored(self._words, self.folder) if is_moved else self._words
        return [
            _BLANK.sub(lambda blank: str(values[blank[1]]), word) if _BLANK.search(word) else path
            for word, path in zip(self._words, whole, strict=True)
        ]

    def constants_to_paste(self, names: Any) -> str:
        filled = _BLANK.sub(lambda b: str(self._constants.get(b[1], b[0])), self.command)
        return shell_line([PROGRAM_PREFIX + filled])

    def pilot(self, engine: Engine, car: int, fit: Fit, is_automatic: Any) -> Pilot:
        if not isinstance(engine, TrackEngine):
            raise InputError(f"{self.name} is an SCR client, so run it against the server itself")
        logs, is_automatic[0] = _logs.setdefault(engine, {}), 0
        log = self.terms.log or logs.get((car, self.name)) or new_log(self.name)
        logs[car, self.name] = log
        return ProgramPilot(self, fit.params, engine, car, log)


class ProgramPilot(Pilot):
    """If the program crashes, hangs or ends, its car retires."""

    log: Path

    def __init__(
        self,
        program: ScrProgram,
        constants: Mapping[str, Any],
        engine: TrackEngine,
        car: int,
        log: Path,
    ) -> None:
        self._program, self._constants, self._engine, self._car = program, constants, engine, car
        self._controls = [engine.cell(name, car) for name in CAR_CONTROLS]
        self._retired, self._time_ms = engine.cell("retired", car), engine.cell("time_ms", car)
        self._process: KeptProcess | None = None
        self.log = log

    def begin(self) -> None:
        self._port, self._instruments = (
            ClientPort(LOOPBACK, 0),
            Instruments(self._engine, self._car),
        )
        terms, track = self._program.terms, file_word(self._engine.track.name)
        folder = terms.folder or self._program.folder
        given = self._port.number, STAGES.index(terms.stage), track, folder
        words = self._program.words({**self._constants, **dict(zip(_GIVEN, given, strict=True))})
        self._process = KeptProcess(words, folder, self.log)
        self._silence_left_s = START_S

    def act(self) -> None:
        if self._process is None or self._time_ms[0] < 0:
            return
        if self._retired[0]:
            self.close()
        elif reason := self._converse(self._process):
            self._retired[0] = reason
            self.close()

    def _converse(self, process: KeptProcess) -> int | None:
        """Send a state and take the answer. Returns why the car must retire, if it must."""
        port = self._port
        if not port.client:
            wait_until([port], lambda _: port.client or process.status is not None, START_S)
        if port.client:
            if self._instruments.aim(port.angles_deg, port.action.focus):
                self.beam_angles_deg = port.angles_deg
                self._engine.sense()
            port.send_state(self._instruments.message())
            sent_s = time.monotonic()
            self._wait(process)
            self._silence_left_s -= time.monotonic() - sent_s
        if port.answered:
            port.catch_up()
            self._silence_left_s = SILENCE_S
            for cell, value in zip(self._controls, port.action, strict=False):
                cell[0] = value
        if port.action.meta == 1 or port.changed_hands:
            return DRIVER_RESTARTED
        if not port.answered and (status := process.status) is not None:
            return DRIVER_CRASHED if status else DRIVER_ENDED
        return DRIVER_SILENT if not port.client or self._silence_left_s <= 0 else None

    def _wait(self, process: KeptProcess) -> None:
        """For the answer to the state that was just sent."""
        port, timeout_s = self._port, self._program.terms.timeout_s
        if timeout_s is None:
            wait_s = port.patience.wait_s(holds_others_up=False)
            wait_until([port], lambda _: has_spoken(port) or process.status is not None, wait_s)
            return
        # A client that was late may catch up within this tick, and is then not left behind.
        wait_until([port], lambda _: not port.patience.owed, timeout_s)
        self.missed_ticks += not port.answered
        if port.answered:
            port.patience.write_off()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            self._port.send(SHUTDOWN)
            self._port.close()
            process.close(farewell_s(self._program.terms.stage) if self._port.client else 0.0)
