import pytest
from starlette.testclient import TestClient

from hotlap.web.server import WebSettings, make_app
from hotlap.web.studio.orders import Orders
from hotlap.web.studio.studio import Studio
from hotlap.web.studio.worker import fill_order


class Site:
    """The application in this process, with a worker that runs only when it is told to."""

    def __init__(self, settings):
        self.studio = Studio(settings)
        self.database, self.app = self.studio.database, make_app(self.studio, settings)
        self._queue = Orders(settings, self.database, lambda k: fill_order(self.database, k)).queue
        self.work()

    def work(self):
        while task := self._queue.dequeue():
            self._queue.execute(task)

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


@pytest.fixture
def site(open_site, database):
    return open_site(database=database)
