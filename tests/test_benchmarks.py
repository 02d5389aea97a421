"""The manual's figures are those that the benchmarks measured."""

import json
import re
import shutil
import sys

import pytest
from pages import PAGES

from benchmarks import __main__ as command
from benchmarks import catalogue, manual


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_holds_the_kept_results(page):
    text = page.read_text("utf-8")
    assert manual.rewritten(text) == text, "run `python -m benchmarks --write`"


def test_the_pages_and_the_benchmarks_name_each_other():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    named = set(re.findall(r'(?:<!-- measured: |data-figure=")([\w-]+)\.', text))
    assert named == set(catalogue.NAMES) - {"overtaking-film"}


@pytest.fixture
def page(tmp_path, monkeypatch):
    """A page and a folder of results in place of the project's."""
    page = tmp_path / "page.md"
    block = "<!-- measured: gap.table -->\ntyped\n<!-- end -->"
    page.write_text(f'Before.\n\n{block}\n\nOf all, <span data-figure="gap.within">9</span>.\n')
    shutil.copytree(catalogue.RESULTS, tmp_path / "results")
    monkeypatch.setattr(catalogue, "RESULTS", tmp_path / "results")
    monkeypatch.setattr(manual, "PAGES", [page])
    monkeypatch.setattr(command, "ROOT", tmp_path)
    return page


def run(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["benchmarks", *words])
    command.main()


@pytest.mark.slow
def test_one_command_measures_a_table_and_writes_it(game, page, monkeypatch):
    monkeypatch.setattr(catalogue.load("gap"), "stock_tracks", lambda: ["a-speedway"])
    run(monkeypatch, "gap")
    text, kept = page.read_text(), json.loads((catalogue.RESULTS / "gap.json").read_text())
    assert len(kept["data"]["pairs"]) == 4
    assert re.search(r"\| `brisk`, on the road \| 1 \| 0\.\d\d% \| 1 \| 1 \|", text)
    assert f"`python -m benchmarks gap` on {kept['machine']}" in text
    assert "TORCS 1.3.7" in kept["machine"]
    assert re.fullmatch(r"Before\.\n\n<!--.*-->\n\nOf all, <[^>]*>\d of \d</span>\.\n", text, re.S)
    assert "typed" not in text


@pytest.mark.slow
def test_a_table_of_other_tracks_is_only_printed(game, page, monkeypatch, capsys):
    before = page.read_text(), (catalogue.RESULTS / "gap.json").read_text()
    run(monkeypatch, "gap", "--track", "hotlap-oval")
    assert "| All on the road |" in capsys.readouterr().out
    assert (page.read_text(), (catalogue.RESULTS / "gap.json").read_text()) == before


@pytest.mark.parametrize("words", [["gaps"], ["wrecks", "--car", "car1-ow1"]])
def test_a_wrong_name_or_choice_is_refused(words, monkeypatch):
    with pytest.raises(SystemExit, match="2"):
        run(monkeypatch, *words)
