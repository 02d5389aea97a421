import json
import shutil
import signal
import subprocess
import sys

import pytest
from run_folders import StopError, kept
from xml_files import oval, write

from hotlap import InputError, evolve, paper_fitness, resume
from hotlap.training.folder import RunFolder

# The command, which stands still at its first report from a given lap on, until a signal comes.
STANDING_STILL = """
import sys, threading
from hotlap.cli import main, progress

figures, lap = progress._figures, int(sys.argv.pop(1))

def stand_still(now):
    if now.done >= lap:
        print(file=sys.__stdout__, flush=True)
        threading.Event().wait()
    return figures(now)

progress._figures = stand_still
from hotlap.training import trainer
trainer._PROGRESS_S = trainer.CHECKPOINT_S = 0
main()
"""


def stop_at(lap, arguments, how):
    """Run the command as far as a lap, and signal it there."""
    command = [sys.executable, "-c", STANDING_STILL, str(lap), *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        process.stdout.readline()
        process.send_signal(how)
        return process.communicate()[1], process.returncode


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["neat", "rtneat"])
def test_a_run_killed_then_interrupted_ends_as_one_left_alone(tmp_path, algorithm):
    evolve(algorithm=algorithm, seed=7, handover=20, out=tmp_path / "alone")
    folder = tmp_path / "stopped"
    arguments = f"evolve --algorithm {algorithm} --seed 7 --handover 20 --out".split()
    assert stop_at(700, [*arguments, str(folder)], signal.SIGKILL)[1] == -signal.SIGKILL
    # As if the kill had come between the rows and their checkpoint.
    with (folder / "laps.csv").open("a") as file:
        file.write("9999,50.0,1,1,1,1,1\n10000,5")
    message, status = stop_at(1400, ["resume", str(folder)], signal.SIGINT)
    assert (status, "hotlap resume" in message, "Traceback" in message) == (1, True, False)
    assert not (folder / "champion.json").exists()
    resume(folder)
    assert kept(folder) == kept(tmp_path / "alone")


def crashing_after(slots):
    countdown = iter(range(slots, -1, -1))

    def fitness(stint):
        if not next(countdown):
            raise StopError
        return paper_fitness(stint)

    return fitness


@pytest.mark.parametrize("algorithm", ["neat", "rtneat"])
@pytest.mark.parametrize("slots", [0, 1, 17, 60])
def test_resuming_is_exact_from_any_slot(tmp_path, saving_every_step, slots, algorithm):
    options = {"track": "hotlap-hills", "laps": 20, "population": 6, "polish": 2, "seed": 2}
    options |= {"algorithm": algorithm, "handover": 20}
    evolve(out=tmp_path / "alone", **options)
    with pytest.raises(StopError):
        evolve(fitness=crashing_after(slots), out=tmp_path / "stopped", **options)
    with pytest.raises(InputError, match="pass it again as fitness="):
        resume(tmp_path / "stopped")
    resume(tmp_path / "stopped", fitness=paper_fitness)
    assert kept(tmp_path / "stopped") == kept(tmp_path / "alone")


@pytest.fixture
def finished(tmp_path):
    return evolve(
        write(tmp_path / "t.xml", oval()),
        car="hotlap-gt",
        laps=3,
        population=4,
        polish=0,
        out=tmp_path / "run",
    )


def test_resuming_a_finished_run_changes_nothing(finished):
    before = kept(finished.folder)
    assert resume(finished.folder).lap_time_s == finished.lap_time_s
    assert kept(finished.folder) == before


def test_a_folder_that_holds_a_run_or_is_in_use_is_left_alone(finished):
    before = kept(finished.folder)
    with pytest.raises(InputError, match="already holds"):
        evolve(out=finished.folder)
    with RunFolder(finished.folder).held(), pytest.raises(InputError, match="in use"):
        resume(finished.folder)
    assert kept(finished.folder) == before


def edited_with_no_copy(run):
    shutil.rmtree(run / "copies")
    write(run / "../t.xml", oval(straight=300))


def newer(path):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda run: newer(run / "checkpoint.json"), "upgrade"),
        (lambda run: newer(run / "settings.json"), "upgrade"),
        (lambda run: (run / "checkpoint.json").write_text('{"format": 1, "csv'), "cut short"),
        (lambda run: (run / "laps.csv").write_text("lap\n"), "rows are missing"),
        (lambda run: (run / "laps.csv").write_text("1;2\n" * 9), "its columns must be"),
        (lambda run: (run / "settings.json").unlink(), "holds no run"),
        (lambda run: (run / "copies/1.track.json").write_text("{}"), "not a Hotlap kept track"),
        (edited_with_no_copy, "track has changed"),
    ],
)
def test_a_damaged_run_is_refused_by_cause(finished, damage, cause):
    damage(finished.folder)
    with pytest.raises(InputError, match=cause):
        resume(finished.folder)
