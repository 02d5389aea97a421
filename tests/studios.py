"""Real studio servers on loopback, and visitors to them."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import httpx
from processes import wait_for

HOTLAP = [sys.executable, "-m", "hotlap"]


@contextmanager
def running(*arguments):
    """A command, once it has said that it is ready, with the line that says so."""
    command = [*HOTLAP, *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = []
            for line in process.stderr:
                if "Ctrl-C" in line:
                    break
                lines.append(line)
            else:
                raise AssertionError("".join(lines))
            yield process, line
        finally:
            process.kill()


@contextmanager
def serving(*options, port=0):
    with running("web", "--port", port, *options) as (process, line):
        process.url = re.search(r"http://\S+", line)[0]
        yield process


def sql(data, statement, *values):
    """Run a statement on the database of the studio in this folder, and return its rows."""
    with closing(sqlite3.connect(data / "studio.db", timeout=30)) as database, database:
        return database.execute(statement, values).fetchall()


def tracks_on(page):
    return [int(number) for number in re.findall(r'data-track="(\d+)"', page.text)]


def scores_on(page):
    return {
        int(k): int(s) for k, s in re.findall(r'data-track="(\d+)" data-score="(\d)', page.text)
    }


class Visitor(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, trust_env=False, verify=False, timeout=60, **options)

    @property
    def token(self):
        return self.cookies["hotlap"]

    def ready(self, path, generation=1):
        """The page of a population, once that generation is there."""
        wanted = {"generation": generation, "state": "ready"}.items()
        wait_for(lambda: wanted <= self.get(f"{path}/status").json().items(), 240)
        return self.get(path)

    def start(self, **choices):
        return self.post("/populations", data=choices).headers["location"]

    def vote(self, track, score=5):
        return self.post(f"/tracks/{track}/vote", data={"score": score}).status_code
