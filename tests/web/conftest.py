import numpy as np
import pytest
from browsers import pages_of
from starlette.testclient import TestClient
from studios import Visitor, serving

from hotlap.web.server import WebSettings, make_app
from hotlap.web.studio.breeding import fill_order
from hotlap.web.studio.studio import Studio


class Site:
    """The application in this process, with a worker that runs only when it is told to."""

    def __init__(self, settings):
        self.studio = Studio(settings)
        self.database, self.app = self.studio.database, make_app(self.studio, settings)
        self.work()

    def work(self):
        while order := self.studio.orders.take("the test's"):
            fill_order(self.database, order)
        self.studio.orders.release("the test's")

    def visitor(self, url="http://localhost"):
        return TestClient(self.app, base_url=url)

    def start(self, visitor, **choices):
        path = visitor.post("/populations", data={"size": 4} | choices).url.path
        self.work()
        return path


@pytest.fixture
def open_site(tmp_path):
    sites = []

    def opened(**settings):
        usual = {"data": str(tmp_path), "shared_size": 4, "shared_votes": 12, "torcs_dir": "none"}
        sites.append(Site(WebSettings(**usual | settings)))
        return sites[-1]

    yield opened
    for site in sites:
        site.database.close()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real one for many tests, each with visitors of its own. Its shared generation stays."""
    data, runs = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("runs")
    angles_rad = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    ring = np.column_stack([30 * np.cos(angles_rad), 30 * np.sin(angles_rad), np.full((60, 2), 8)])
    np.savetxt(data / "ring.csv", ring, delimiter=",")
    options = "--runs", runs, "--shared-votes", 100_000, "--track", data / "ring.csv"
    with serving("--data", data, *options) as process:
        process.data, process.runs = data, runs
        Visitor(process.url).ready("/shared")
        yield process


@pytest.fixture
def open_page(server):
    with pages_of(server.url) as opened:
        yield opened


@pytest.fixture
def visitor(server):
    with Visitor(server.url) as client:
        client.get("/shared")
        yield client


@pytest.fixture
def site(open_site, database):
    return open_site(database=database)
