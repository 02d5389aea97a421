"""The command line: a thin adapter over the public functions, which it loads only when called."""

import gc
import io
import sys
import warnings
from itertools import chain, pairwise
from typing import Annotated, Any

import typer

from hotlap.cli import (
    championship,
    drivers,
    driving,
    experimenting,
    peons,
    serving,
    training,
    tuning,
    world,
)
from hotlap.cli.output import say
from hotlap.errors import InputError, InputWarning

_NAMED_THINGS = "TRACK", "CAR", "DRIVER", "FILE"

app = typer.Typer(
    help="Evolve racing drivers for TORCS in seconds.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(training.evolve)
app.command()(training.resume)
app.command()(driving.drive)
app.command()(driving.race)
app.command()(championship.championship)
app.command()(driving.overtake)
app.command()(tuning.tune)
app.command()(tuning.compare)
app.command()(driving.replay)
app.command()(peons.peons)
app.command()(experimenting.experiment)
app.command()(serving.web)
app.command()(serving.worker)
app.command()(serving.reset_password)
app.command()(experimenting.bench)
app.command()(experimenting.doctor)
app.add_typer(world.car_app, name="car")
app.add_typer(drivers.driver_app, name="driver")
app.add_typer(serving.scr_app, name="scr")
app.add_typer(world.track_app, name="track")


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        from importlib import metadata

        print(f"hotlap {metadata.version('hotlap')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def _refuse_repeats(command: Any, arguments: list[str]) -> None:
    """Refuse a repeated flag: the parser would keep the last, and drop a track or file unsaid."""
    words = list(arguments)
    while words and words[0] in getattr(command, "commands", ()):
        command = command.commands[words.pop(0)]
    parts = (word.split("=", 1) if word[:2] == "--" else [word] for word in words)
    words = list(chain.from_iterable(parts))
    for option in command.params:
        given = {value for flag, value in pairwise(words) if flag in option.opts}
        if len(given) > 1 and option.metavar in _NAMED_THINGS and not option.multiple:
            flag = option.opts[0]
            raise InputError(f"{flag} is given {len(given)} times; this command takes one")


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status: 0 done, 2 bad input, 1 anything else."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", InputWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            command = typer.main.get_command(app)
            _refuse_repeats(command, arguments)
            return 1 if command(arguments, prog_name="hotlap", standalone_mode=False) else 0
        except InputError as error:
            status, message = 2, str(error)
        except typer.TyperException as error:
            status, message = 2, getattr(error, "format_message", error.__str__)()
        except OSError as error:
            named = error.filename and error.strerror
            status, message = 1, f"{error.filename}: {error.strerror}" if named else str(error)
    say(f"error: {message}")
    return status


def main() -> None:
    # Numba makes millions of lasting objects as it loads and compiles, which need no collecting.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows has a code page, which lacks most of the letters in users' names.
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    gc.freeze()  # Or Python would search them all on its way out.
    sys.exit(status)
