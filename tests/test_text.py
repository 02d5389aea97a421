import sys

import pytest

from hotlap.errors import extra_hint
from hotlap.text import shell_line


@pytest.mark.parametrize(
    ("word", "on_windows", "elsewhere"),
    [
        (r"runs\hotlap-fast-1", r"runs\hotlap-fast-1", r"'runs\hotlap-fast-1'"),
        ("my runs", '"my runs"', "'my runs'"),
        ("R&D", '"R&D"', "'R&D'"),
        ("scr:bot:{port}", '"scr:bot:{port}"', "'scr:bot:{port}'"),
        ('scr:"my bot" 1', r'"scr:\"my bot\" 1"', "'scr:\"my bot\" 1'"),
    ],
)
def test_a_suggested_command_is_quoted_for_the_systems_shell(
    word, on_windows, elsewhere, monkeypatch
):
    for system, expected in (("win32", on_windows), ("linux", elsewhere)):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", system)
            assert shell_line(["hotlap", word]) == f"hotlap {expected}"


def test_an_environment_with_no_pip_is_told_to_use_uv(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/my tools/python")
    monkeypatch.setitem(sys.modules, "pip", None)
    expected = 'uv pip install --python "/my tools/python" "hotlap[web]"'
    assert extra_hint("web") == f"run `{expected}`"
