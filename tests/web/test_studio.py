import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text
from studios import scores_on, tracks_on

from hotlap import InputError, load_track
from hotlap.web.studio import populations, worker
from hotlap.web.studio.tables import Base, BredGeneration, BredTrack, Vote

ACCOUNT = {"name": "Visitor One", "password": "long enough"}


def count(site, table):
    with site.database.reading() as session:
        return session.scalar(select(func.count()).select_from(table))


def vote(visitor, track, score=5):
    return visitor.post(f"/tracks/{track}/vote", data={"score": score}).status_code


def test_the_migrations_make_the_tables_and_a_later_database_is_refused(site, open_site, database):
    with site.database.writing() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, Base.metadata) == []
        session.execute(text("update alembic_version set version_num = '9999'"))
    with pytest.raises(InputError, match="upgrade Hotlap"):
        open_site(database=database)


def test_evolve_reset_and_more_like_this_keep_all_history(site):
    visitor = site.visitor()
    path = site.start(visitor, scoring="rank", selection="tournament")
    first = tracks_on(visitor.get(path))
    assert [vote(visitor, first[0], score) for score in (2, 4, 6)] == [204, 204, 400]
    steps = [(f"{path}/evolve", 1), (f"{path}/reset", 2), (f"/tracks/{first[0]}/more-like", 3)]
    for action, after in steps:
        for _ in "double", "click":
            assert "Breeding" in visitor.post(action, data={"after": after}).text
        site.work()
    assert "Breeding" not in visitor.post(f"{path}/evolve", data={"after": 1}).text
    assert "4 generations" in visitor.get(f"{path}/generations").text
    assert scores_on(visitor.get(f"{path}/generations/1")) == {first[0]: 4}
    assert tracks_on(visitor.get("/favourites")) == first[:1]
    model, again = first[0], tracks_on(visitor.get(path))[0]
    with site.database.reading() as session:
        assert session.get(BredTrack, model).design == session.get(BredTrack, again).design
    visitor.post(f"{path}/delete")
    assert (visitor.get(path).status_code, count(site, Vote), count(site, BredTrack)) == (404, 0, 4)


def test_nobody_reads_or_changes_anothers_population(site):
    owner, other = site.visitor(), site.visitor()
    path, _ = site.start(owner, name="Secret"), other.get("/shared")
    track = f"/tracks/{tracks_on(owner.get(path))[0]}"
    pages = [path + end for end in ("", "/status", "/generations", "/generations/1")]
    actions = [f"{path}/{end}" for end in ("evolve", "reset", "rename", "delete")]
    for stranger in (site.visitor(), other):
        answers = [stranger.get(page) for page in (*pages, track, f"{track}/download")]
        for action in (*actions, f"{track}/vote", f"{track}/more-like"):
            answers.append(stranger.post(action, data={"name": "Mine", "score": 5}))
        assert {answer.status_code for answer in answers} == {404}
        assert "Secret" not in stranger.get("/").text


def test_logging_in_brings_a_guests_work_along_and_ends_its_token(site):
    first, second = site.visitor(), site.visitor()
    tracks, _ = (tracks_on(visitor.get("/shared")) for visitor in (first, second))
    vote(first, tracks[0], 1)
    first.post("/register", data=ACCOUNT)
    path, old_token = site.start(second), second.cookies["hotlap"]
    assert [vote(second, track) for track in tracks[:2]] == [204, 204]
    assert "taken" in second.post("/register", data=ACCOUNT | {"name": "VISITOR one"}).text
    assert second.post("/login", data=ACCOUNT | {"password": "not the one"}).status_code == 400
    second.post("/login", data=ACCOUNT | {"name": " visitor one"})
    assert scores_on(first.get("/shared")) == {tracks[0]: 1, tracks[1]: 5}
    assert first.get(path).status_code == 200
    token = second.cookies["hotlap"]
    second.post("/logout")
    assert [site.studio.accounts.identify(each) for each in (old_token, token)] == [None, None]


def test_racing_votes_count_once_and_order_one_generation(site):
    guests = [site.studio.accounts.admit_guest()[0].id for _ in range(6)]
    tracks = [card.track.id for card in site.studio.shared.sheet(guests[0]).cards]
    votes = [(g, track, 5 if track == tracks[0] else 1) for g in guests for track in tracks] * 2
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda each: site.studio.vote(*each), votes))
        order = site.studio.shared.latest()
        list(pool.map(worker.fill_order, [site.database] * 2, [order.id] * 2))
    assert [count(site, table) for table in (Vote, BredGeneration, BredTrack)] == [24, 2, 8]
    visitor = site.visitor()
    assert tracks_on(visitor.get("/hall-of-fame")) == tracks[:1]
    assert "Like " in visitor.post(f"/tracks/{tracks[0]}/more-like").text


def test_each_visitor_votes_only_on_a_sample_of_their_own(open_site):
    site = open_site(shared_size=30)
    visitors = [site.visitor() for _ in range(2)]
    own, others = (tracks_on(visitor.get("/shared")) for visitor in visitors)
    assert own == tracks_on(visitors[0].get("/shared")) != others
    assert len(own) == populations.SAMPLE
    assert vote(visitors[0], min(set(range(1, 31)) - set(own))) == 400
    assert vote(site.visitor(), own[0]) == 404


def test_a_failure_is_shown_and_can_be_tried_again(open_site, monkeypatch):
    site = open_site()
    visitor = site.visitor()
    with monkeypatch.context() as patch:
        patch.setattr(worker, "shake_down", lambda layout: 1 / 0)
        path = site.start(visitor)
    assert "could not be bred" in visitor.get(path).text
    visitor.post(f"{path}/evolve", data={"after": 0})
    site.work()
    assert len(tracks_on(visitor.get(path))) == 4


def test_an_order_that_the_queue_lost_is_placed_again(open_site):
    site = open_site()
    visitor = site.visitor()
    path = visitor.post("/populations", data={"size": 4}).url.path
    site.studio.orders.queue.flush()
    site.studio.orders.ring_again(idle_s=0)
    site.work()
    assert visitor.get(f"{path}/status").json()["state"] == "ready"


def test_a_download_is_a_track_and_its_name_stays_text(open_site, tmp_path):
    name, visitor = '../"<i>A</i>', open_site().visitor()
    answer = visitor.get("/tracks/1/download", params={"name": name})
    assert answer.headers["content-disposition"] == 'attachment; filename="i-a-i.zip"'
    zipfile.ZipFile(io.BytesIO(answer.content)).extractall(tmp_path)
    track = load_track(tmp_path / "i-a-i")
    assert track.title == name
    for kind in ("torcs", "vdrift"):
        packed = visitor.get("/tracks/1/download", params={"format": kind}).content
        (tmp_path / "as-served.zip").write_bytes(packed)
        assert abs(load_track(tmp_path / "as-served.zip").length_m - track.length_m) < 2
    assert any(
        each.endswith("/objects/list.txt")
        for each in zipfile.ZipFile(io.BytesIO(packed)).namelist()
    )
    assert f"{track.length_m / 1000:.2f} km" in visitor.get("/tracks/1").text
