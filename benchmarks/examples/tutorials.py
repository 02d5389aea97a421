"""Each tutorial, word for word in a new environment: what its commands print, and its pictures."""

import shutil
import time

from pages import TUTORIALS
from tutorials import follow

from benchmarks.markdown import number, paragraphs, table
from benchmarks.papers._study import save_figure

# For each tutorial, the files that its page shows, by their names there.
PICTURES = {
    "first-driver": {"run": "my-driver/run.png", "compare": "compare.png"},
    "league-entry": {"compare": "compare.png"},
    "experiment": {"curves": "curves.png", "report": "results/grid.html"},
    "opponents": {"level": "level.png", "compare": "opponents.png"},
}


def followed(name, place):
    start_s, folder = time.monotonic(), place.scratch / f"tutorial-{name}"
    own, printed = follow(TUTORIALS[name], folder, HOTLAP_CACHE_DIR=str(folder / "cache"))
    seconds = time.monotonic() - start_s
    for word, file in PICTURES[name].items():
        keep = save_figure if file.endswith(".html") else shutil.copy
        keep(own / file, place.pictures / f"tutorials/{name}-{word}.png")
    # A log's path is of this machine alone.
    lines = ([line for line in text.splitlines() if str(folder) not in line] for text in printed)
    return {"seconds": seconds, "printed": list(map("\n".join, lines))}


def measure(place):
    return {name: followed(name, place) for name in PICTURES}


def present(data):
    def title(name):
        heading = TUTORIALS[name].read_text("utf-8").partition("\n")[0]
        return f"[{heading.removeprefix('# ')}](tutorials/{name}.md)"

    rows = [[title(name), number(each["seconds"] / 60, 1)] for name, each in data.items()]
    method = "This is the time that each tutorial's commands take, with installing and compiling."
    return {"table": paragraphs(method, table(["Tutorial", "Minutes"], rows))} | {
        f"{name}-{count}": f"```text\n{text}\n```"
        for name, each in data.items()
        for count, text in enumerate(each["printed"], 1)
    }
