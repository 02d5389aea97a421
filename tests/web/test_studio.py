import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text, update
from studios import scores_on, tracks_on

from hotlap import InputError, drive, load_track, track_info
from hotlap.cli import run
from hotlap.web.studio import breeding, shared, tables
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
            assert "data-breeding" in visitor.post(action, data={"after": after}).text
        site.work()
    assert "Nothing more was evolved" in visitor.post(f"{path}/evolve", data={"after": 1}).text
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
    assert (
        "taken"
        in second.post("/register", data={"name": "VISITOR one", "password": "another one"}).text
    )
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
        list(pool.map(breeding.fill_order, [site.database] * 2, [order] * 2))
    assert [count(site, table) for table in (Vote, BredGeneration, BredTrack)] == [24, 2, 8]
    visitor = site.visitor()
    assert tracks_on(visitor.get("/hall-of-fame")) == tracks[:1]
    assert "Like " in visitor.post(f"/tracks/{tracks[0]}/more-like").text


def test_each_visitor_votes_only_on_a_sample_of_their_own(open_site):
    site = open_site(shared_size=30)
    visitors = [site.visitor() for _ in range(2)]
    own, others = (tracks_on(visitor.get("/shared")) for visitor in visitors)
    assert own == tracks_on(visitors[0].get("/shared")) != others
    assert len(own) == shared.SAMPLE
    assert vote(visitors[0], min(set(range(1, 31)) - set(own))) == 400
    assert vote(site.visitor(), own[0]) == 404


def test_a_failure_is_shown_and_can_be_tried_again(open_site, monkeypatch):
    site = open_site()
    visitor = site.visitor()
    with monkeypatch.context() as patch:
        patch.setattr(breeding, "figures_of", lambda layout: 1 / 0)
        path = site.start(visitor)
    assert "could not be bred" in visitor.get(path).text
    visitor.post(f"{path}/evolve", data={"after": 0})
    site.work()
    assert len(tracks_on(visitor.get(path))) == 4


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


def test_two_samples_with_votes_merge_and_allow_no_more(open_site, database):
    site = open_site(database=database, shared_size=60, shared_votes=999)
    first, second = site.visitor(), site.visitor()
    first.post("/register", data=ACCOUNT)
    scored = set()
    for visitor, votes in ((first, 6), (second, 8)):
        scored |= {k for k in tracks_on(visitor.get("/shared"))[:votes] if vote(visitor, k) == 204}
    second.post("/login", data=ACCOUNT)
    sample = tracks_on(page := first.get("/shared"))
    assert (set(scores_on(page)), len(sample)) == (scored, shared.SAMPLE)
    assert {k for k in range(1, 61) if vote(second, k, 1) == 204} == set(sample)


def test_a_newcomers_form_that_is_sent_many_times_at_once_counts_once(site):
    def post(size):
        newcomer = site.visitor()
        newcomer.portal = first.portal  # A server has one event loop.
        form = {"size": size, "once": "a word that only this page has"}
        return newcomer.post("/populations", data=form).url.path

    with site.visitor() as first, ThreadPoolExecutor(6) as pool:
        (path,) = set(pool.map(post, [4] * 6))
        site.work()
        assert post(4) == path != post(5)
    assert count(site, tables.Visitor) == 1


def test_an_order_has_one_worker_and_a_dead_ones_passes_on(site):
    orders, visitor = site.studio.orders, site.visitor()
    path = visitor.post("/populations", data={"size": 4}).url.path
    for attempt in range(1, 7):
        with ThreadPoolExecutor(8) as pool:
            (order,) = filter(None, pool.map(orders.take, [f"{attempt}.{k}" for k in range(8)]))
        assert order.attempts == attempt
        assert visitor.get(f"{path}/status").json()["begun"]
        site.database.write(update(tables.Worker).values(seen_s=tables.Worker.seen_s - 11))
        assert visitor.get(f"{path}/status").json()["workers"] == 0
    site.work()
    assert "could not be bred" in visitor.get(path).text
    visitor.post(f"{path}/retry")
    site.work()
    assert visitor.get(f"{path}/status").json()["state"] == "ready"


def test_a_host_resets_a_password_which_its_owner_then_changes(site, database, tmp_path, capsys):
    visitor, place = site.visitor(), ["--database", database] if database else ["--data", tmp_path]
    visitor.post("/register", data=ACCOUNT)
    path = site.start(visitor)
    assert run(["reset-password", "visitor ONE", "--json", *map(str, place)]) == 0
    given = json.loads(capsys.readouterr().out)
    assert (given["name"], visitor.get(path).status_code) == ("Visitor One", 404)
    assert visitor.post("/login", data=ACCOUNT).status_code == 400
    visitor.post("/login", data=given)
    assert "wrong" in visitor.post("/password", data=ACCOUNT | {"old": "a mere guess"}).text
    assert "is changed" in visitor.post("/password", data=ACCOUNT | {"old": given["password"]}).text
    assert visitor.get(path).status_code == 200
    tries = [site.visitor().post("/login", data=each).status_code for each in (given, ACCOUNT)]
    assert tries == [400, 200]

    assert run(["reset-password", "Visitor On", *map(str, place)]) == 2
    assert "did you mean visitor one" in capsys.readouterr().err
    assert run(["reset-password", "Visitor One", "--data", str(tmp_path / "typo")]) == 2
    assert not (tmp_path / "typo").exists()


def test_a_bred_tracks_heights_are_on_its_card_and_in_torcs(open_site, game, tmp_path):
    visitor = open_site().visitor()
    zipfile.ZipFile(io.BytesIO(visitor.get("/tracks/1/download?name=a").content)).extractall(
        tmp_path
    )
    range_m = track_info(tmp_path / "a")["height_range_m"]
    (shown_m,) = re.findall(r"(?:↕ (\d+) m|flat)</span>", visitor.get("/tracks/1").text)
    assert int(shown_m or 0) == pytest.approx(range_m, abs=0.7)
    laps = [drive("brisk", track=tmp_path / "a", engine=each) for each in ("sim", "torcs")]
    assert laps[1].lap_times_s == pytest.approx(laps[0].lap_times_s, rel=0.02)
