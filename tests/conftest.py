import gc
import os
import shutil
import signal
import subprocess
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from places import ROOT, SHARED
from searches import adapt, search
from services import fresh_database, postgres_server, redis_server

import hotlap
from hotlap.engines.torcs.program import require_program
from hotlap.training import trainer
from hotlap.world.torcs_files.install import VARIABLE, find_torcs

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=900)
settings.load_profile("seeded")
# A shell starts background jobs deaf to Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(50_000)  # As the command does, to compile sooner.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI may not skip: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def logs(tmp_path_factory):
    """Programs' logs stay out of the user's own folder."""
    with mock.patch.dict(os.environ, HOTLAP_LOG_DIR=str(tmp_path_factory.mktemp("logs"))):
        yield


@pytest.fixture
def own_drivers(scratch):
    """A working folder with a function, `mine.py:drive`, and two SCR clients in it."""
    return shutil.copytree(ROOT / "tests/own_drivers", scratch, dirs_exist_ok=True)


@pytest.fixture(scope="session")
def torcs():
    installation = find_torcs()
    if installation is None:
        pytest.skip("TORCS is not installed")
    return installation


@pytest.fixture(scope="session")
def game():
    try:
        return require_program(None)
    except hotlap.InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def display(game, monkeypatch):
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1024x640x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        monkeypatch.setenv("ALSOFT_DRIVERS", "null")
        yield os.environ["DISPLAY"]
        server.terminate()


@pytest.fixture
def private_game(game, tmp_path, monkeypatch):
    """A TORCS with no tracks, into which one may be installed."""
    folder = tmp_path / "game"
    (folder / "tracks").mkdir(parents=True)
    for part in (*game.data.iterdir(), *game.libraries.iterdir()):
        if not (folder / part.name).exists():
            (folder / part.name).symlink_to(part)
    monkeypatch.setenv(VARIABLE, str(folder))


@pytest.fixture(scope="session")
def bullet():
    pytest.importorskip("panda3d", reason="the extra `bullet` is not installed")


@pytest.fixture(params=["sim", "torcs"])
def engine(request):
    if request.param != "sim":
        request.getfixturevalue({"torcs": "game", "bullet": "bullet"}[request.param])
    return request.param


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("../shared/data, with other people's files and TORCS's traces, is absent")
    return SHARED


@pytest.fixture
def saving_every_step(monkeypatch):
    """Checkpoints and progress go by the clock, on which no test should depend."""
    for name, value in {"CHECKPOINT_S": 0, "_PROGRESS_S": 0, "_CHECKPOINT_SHARE": 1e9}.items():
        monkeypatch.setattr(trainer, name, value)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def no_torcs(monkeypatch):
    monkeypatch.setenv(VARIABLE, "none")


@pytest.fixture(scope="session")
def oval_run(tmp_path_factory):
    return hotlap.evolve("hotlap-oval", laps=150, seed=1, out=tmp_path_factory.mktemp("oval"))


@pytest.fixture(scope="session")
def line_run(tmp_path_factory):
    return search("hotlap-hills", 12, out=tmp_path_factory.mktemp("line"))


@pytest.fixture(scope="session")
def adapted_run(tmp_path_factory):
    return adapt("hotlap-hills", 30, out=tmp_path_factory.mktemp("adapted"))


@pytest.fixture(scope="session")
def champion(oval_run):
    return hotlap.load_driver(oval_run.champion)


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as url:
        yield url


@pytest.fixture
def redis(tmp_path):
    with redis_server(tmp_path) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """The URL of an empty one, or None for the default."""
    if request.param == "postgresql":
        return fresh_database(request.getfixturevalue("postgres"))
    return None
