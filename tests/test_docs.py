import re
import runpy

import pytest
from places import ROOT

import hotlap
from hotlap.serving.settings import ServeSettings
from hotlap.training.settings import EvolveSettings
from hotlap.web.server import WebSettings

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language):
    pattern = re.compile(f"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [
        pytest.param(code, id=page.name)
        for page in PAGES
        for code in pattern.findall(page.read_text())
    ]


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "example.py").write_text(code)
    names = runpy.run_path("example.py", run_name="__main__")
    assert [name for name in names if not name.startswith("__")]


@pytest.mark.parametrize("text", examples("toml"))
def test_settings_examples_run(text, tmp_path):
    (tmp_path / "c.toml").write_text(text)
    if "[grid]" in text:
        assert hotlap.experiment(tmp_path / "c.toml", out=tmp_path / "grid").report.exists()
    else:
        assert hotlap.evolve(config=tmp_path / "c.toml", out=tmp_path / "run").champion.exists()


def test_every_setting_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    for model in (EvolveSettings, hotlap.NeatSettings, hotlap.SelectionSettings, ServeSettings):
        assert [name for name in model.model_fields if f"`{name}`" not in text] == []
    flags = [f"`--{name.replace('_', '-')}`" for name in WebSettings.model_fields]
    assert [flag for flag in flags if flag not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
