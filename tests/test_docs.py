import inspect
import re
import runpy
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from pages import GUIDES, PAGES, blocks
from places import ROOT

import hotlap
import hotlap.types
from hotlap.optimise.neat.settings import NeatSettings
from hotlap.optimise.online.strategies import SelectionSettings
from hotlap.scr_server.settings import ServeSettings
from hotlap.training.settings import METHODS
from hotlap.web.server import WebSettings


def examples(language):
    return [pytest.param(code, id=page.name) for page in GUIDES for code in blocks(page, language)]


def laps_within(result, low_s, high_s):
    return result.completed and all(low_s < lap_s < high_s for lap_s in result.lap_times_s)


def gain_s(driver, track):
    before, after = (hotlap.drive(each, track=track) for each in (driver, "better.json"))
    assert (after.ticks_off_track, after.damage) == (0, 0)
    return before.lap_times_s[1] - after.lap_times_s[1]


def has_learnt_or_stepped(n):
    if "model" in vars(n):
        results = hotlap.evaluate(n.driver, track=n.tracks, laps=2)
        raced = {finish.driver for race in n.result.races for finish in race.finishes}
        return results.completed.all() and (n.result.engine, raced) == ("torcs", {"ppo", "brisk"})
    if "env" not in vars(n):
        return len(n.rewards) == 4 and min(n.rewards.values()) > 0
    pairs = (n.env, n.observation), (n.envs, n.observations)
    return all(env.observation_space.contains(seen) for env, seen in pairs)


def python_example(page, code):
    return pytest.param(page.name, code, id=page.name, marks=[pytest.mark.slow] * ("PPO" in code))


# What each page's examples must have done, by the names that they leave behind.
OUTCOMES = {
    "ace.md": lambda n: hotlap.drive(n.run.champion).lap_times_s[1] == pytest.approx(50, rel=0.01),
    "breeding.md": lambda n: (
        abs(hotlap.load_track("tracks/circuit-7.csv").length_m / n.track.length_m - 1) < 0.01
    ),
    "evaluating.md": lambda n: (
        gain_s(n.driver, n.track) > 0.5 if "cma" in vars(n) else gain_s("brisk", "hotlap-hills") > 0
    ),
    "evolving.md": lambda n: (
        n.run.clean and laps_within(hotlap.drive(n.run.champion), 20, 35)
        if "run" in vars(n)
        else laps_within(hotlap.drive("runs/hotlap-oval-1"), 20, 40)
    ),
    "fastest.md": lambda n: (
        hotlap.driver_info(n.run.champion)["kind"] == "line"
        and n.run.picture.stat().st_size > 10_000
    ),
    "gymnasium.md": has_learnt_or_stepped,
    "learner.md": lambda n: (
        (hotlap.Network(n.learner.champion).evaluate(n.cases)[:, 0].round() == n.answers).all()
        if "cases" in vars(n)
        else n.network.genome == n.learner.champion and "brain_step" in Path("brain.c").read_text()
    ),
    "own-game.md": lambda n: (
        sum(n.scores[-100:]) > sum(n.scores[:100])
        if "scores" in vars(n)
        else n.run.lap_time_s <= n.copied.lap_times_s[1]
    ),
    "peons.md": lambda n: n.result.survival_rate > 0.3 and len(n.result.survival_by_second) == 28,
    "racing.md": lambda n: (n.result.standings[0].driver, len(n.result.races)) == ("brisk", 4),
    "tracks-and-cars.md": lambda n: (n.car.rear.wing.angle_rad, n.car.fuel_l) == (0.3, 20),
    "your-driver.md": lambda n: (
        Path("example.py").read_text() == (ROOT / "tests/own_drivers/mine.py").read_text()
        and laps_within(hotlap.drive(n.drive, track="hotlap-oval"), 56, 62)
    ),
}


@pytest.mark.parametrize(
    ("page", "code"),
    [python_example(page, code) for page in GUIDES for code in blocks(page, "python")],
)
def test_python_examples_do_what_their_pages_say(page, code, scratch, request):
    if "HotlapParallelEnv" in code:
        pytest.importorskip("pettingzoo")
    if "PPO" in code:
        pytest.importorskip("stable_baselines3")
        request.getfixturevalue("game")
    (scratch / "example.py").write_text(code)
    assert OUTCOMES[page](SimpleNamespace(**runpy.run_path("example.py", run_name="__main__")))


@pytest.mark.parametrize("text", examples("toml"))
def test_settings_examples_run(text, tmp_path):
    (tmp_path / "c.toml").write_text(text)
    if "[grid]" in text:
        assert hotlap.experiment(tmp_path / "c.toml", out=tmp_path / "grid").report.exists()
    elif "[entries]" in text:
        shutil.copytree(ROOT / "tests/own_drivers", tmp_path / "blue")
        shutil.copy(tmp_path / "blue/mine.py", tmp_path)
        short = {"warm_up": 10, "qualifying": 100, "races": 0, "workers": 1}
        result = hotlap.championship(tmp_path / "c.toml", **short, out=tmp_path / "cup")
        assert (len(result.qualifying), result.incidents) == (6, ())
    elif "inputs" in text:
        assert hotlap.evolve(senses=tmp_path / "c.toml", laps=20, out=tmp_path / "run").lap_time_s
    else:
        assert hotlap.evolve(config=tmp_path / "c.toml", out=tmp_path / "run").champion.exists()


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
@pytest.mark.parametrize("code", examples("c"))
def test_c_examples_run(code, tmp_path):
    hotlap.export_driver("mix", tmp_path / "bot.c")
    (tmp_path / "game.c").write_text(code)
    subprocess.run(["cc", "-std=c99", "game.c", "-lm"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out")


def test_every_public_name_is_documented():
    text = (ROOT / "docs/commands.md").read_text("utf-8")
    names = [*hotlap.__all__, *hotlap.types.__all__]
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []


def test_every_source_file_that_a_page_names_exists():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    named = set(re.findall(r"[`\s]((?:\w+/)+\w+\.py)\b", text))
    assert [
        n for n in named if not ((ROOT / n).exists() or (ROOT / "src/hotlap" / n).exists())
    ] == []


def test_every_setting_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    for model in (*METHODS.values(), NeatSettings, SelectionSettings, ServeSettings):
        assert [name for name in model.model_fields if f"`{name}`" not in text] == []
    flags = [f"`--{name.replace('_', '-')}`" for name in WebSettings.model_fields]
    assert [flag for flag in flags if flag not in text] == []


def test_the_readme_and_the_site_list_every_page():
    listings = (ROOT / name for name in ("README.md", "scripts/manual/zensical.toml"))
    pages = {page.relative_to(ROOT).as_posix() for page in PAGES} - {"README.md"}
    for listing in listings:
        assert pages - set(re.findall(r"[\w/-]+\.md", listing.read_text("utf-8"))) == set()


def test_docstrings_describe_only_arguments_that_exist():
    for name in hotlap.__all__:
        thing = getattr(hotlap, name)
        if found := re.search(r"^Args:\n((?: .*\n)+)", inspect.getdoc(thing), re.MULTILINE):
            entries = re.findall(r"^    (\w[\w, ]*):", found[1], re.MULTILINE)
            assert set(", ".join(entries).split(", ")) <= set(inspect.signature(thing).parameters)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
