"""Real servers and workers: on SQLite alone, and on PostgreSQL with Redis."""

import os
import signal

import pytest
from processes import children_of, is_running, wait_for
from services import fresh_database
from sqlalchemy import func, select
from studios import Visitor, running, scores_on, serving, tracks_on

from hotlap.web.studio.database import Database, StudioSettings
from hotlap.web.studio.tables import BredGeneration, BredTrack

SIZE = 40
SHARED = "--shared-size", SIZE, "--shared-votes", 5


def vote_until_breeding(visitor, generation):
    tracks = tracks_on(visitor.ready("/shared", generation))[:5]
    assert [visitor.vote(track) for track in tracks] == [204] * 5
    wanted = {"generation": generation + 1, "begun": True}.items()
    wait_for(lambda: wanted <= visitor.get("/shared/status").json().items())
    return dict.fromkeys(tracks, 5)


def sizes(**settings):
    database = Database(StudioSettings(**settings))
    counted = (
        select(func.count()).select_from(BredTrack).join(BredGeneration).group_by(BredGeneration.id)
    )
    with database.reading() as session:
        found = session.scalars(counted).all()
    database.close()
    return found


@pytest.mark.slow
def test_a_killed_server_or_worker_loses_nothing(tmp_path):
    options = "--data", tmp_path, *SHARED
    with serving(*options) as server, Visitor(server.url) as visitor:
        votes = vote_until_breeding(visitor, 1)
        (worker,) = children_of(server.pid)
        server.kill()
    wait_for(lambda: not is_running(worker))
    with serving(*options) as server, Visitor(server.url, cookies=visitor.cookies) as visitor:
        votes |= vote_until_breeding(visitor, 2)
        os.kill(*children_of(server.pid), signal.SIGKILL)
        visitor.ready("/shared", 3)
        assert set(tracks_on(visitor.get("/favourites"))) == set(votes)
        server.send_signal(signal.SIGINT)
        assert (server.wait(), server.stderr.read()) == (0, "")
    assert sizes(data=str(tmp_path)) == [SIZE] * 3


@pytest.mark.slow
def test_workers_elsewhere_take_over_from_a_killed_one(postgres, redis):
    places = "--database", (database := fresh_database(postgres)), "--queue", redis
    with serving(*places, *SHARED) as server, Visitor(server.url) as visitor:
        assert visitor.get("/shared/status").json()["begun"] is False
        with running("worker", *places):
            votes = vote_until_breeding(visitor, 1)
        assert scores_on(visitor.get("/favourites")) == votes
        with running("worker", *places):
            visitor.ready("/shared", 2)
    assert sizes(database=database) == [SIZE] * 2
