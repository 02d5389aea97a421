"""Build the manual as a site that needs no network. Any warning is an error.

Run: python scripts/manual/build.py [FOLDER]
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from reference import command_line, python_names

HERE = Path(__file__).absolute().parent
ROOT = HERE.parents[1]
REFERENCE = {"command-line.md": command_line, "python.md": python_names}
MARK = "<!-- The site has the reference here. -->"


def stage(folder):
    """Lay the pages out as they are in the project, so that their links hold in both places."""
    pages = folder / "pages"
    shutil.copytree(ROOT / "docs", pages / "docs")
    for path in (*ROOT.glob("*.md"), HERE / "iframe-worker.js", HERE / "manual.css"):
        shutil.copy(path, pages)
    for name, write in REFERENCE.items():
        introduction, _ = (pages / "docs" / name).read_text("utf-8").split(MARK)
        (pages / "docs" / name).write_text(introduction + write(), "utf-8")
    for path in (HERE / "zensical.toml", HERE / "field_comments.py"):
        shutil.copy(path, folder)


def build(site):
    with TemporaryDirectory(prefix="hotlap-") as scratch:
        stage(Path(scratch))
        command = [sys.executable, "-m", "zensical", "build", "--strict"]
        said = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=scratch, **said)
        # Its strict mode does not count what the reader of docstrings warns of.
        if done.returncode or any(word in done.stdout.lower() for word in ("warning", "griffe")):
            sys.exit(done.stdout)
        shutil.copytree(Path(scratch, "site"), site, dirs_exist_ok=True)
    print(f"Open {site / 'index.html'}")


if __name__ == "__main__":
    build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "build/site")
