"""Workers, Redis and PostgreSQL that are missing, many, mistaken or hung."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import psycopg
import pytest
from browsers import pages_of
from playwright.sync_api import expect
from processes import children_of, status, wait_for
from services import free_port, fresh_database, postgres_server, redis_server
from studios import HOTLAP, Visitor, running, serving, tracks_on

pytestmark = pytest.mark.slow


@pytest.fixture
def places(postgres, redis):
    return "--database", fresh_database(postgres), "--queue", redis


def test_a_page_says_that_no_worker_is_running_until_one_is(places):
    with serving(*places, "--shared-size", 4) as server, pages_of(server.url) as opened:
        page = opened("/shared")
        expect(page.get_by_text("no worker is running")).to_be_visible()
        expect(page.get_by_text("Breeding")).to_be_hidden()
        with running("worker", *places):
            expect(page.locator(".card")).to_have_count(4)
        page.goto("/")
        page.get_by_role("button", name="Start breeding").click()
        expect(page.get_by_text("no worker is running")).to_be_visible()


def test_a_generation_that_arrives_does_not_cancel_a_link_that_is_loading(places):
    with serving(*places, "--shared-size", 4) as server, pages_of(server.url) as opened:
        page, held = opened("/shared"), []
        page.route("**/favourites", lambda route: held.append(route))
        page.get_by_role("link", name="Favourites").click(no_wait_after=True)
        with ExitStack() as workers, page.expect_request("**/shared", timeout=120_000):
            workers.enter_context(running("worker", *places))
        page.wait_for_timeout(500)
        held[0].continue_()
        expect(page.locator("h1")).to_have_text("Your favourites", timeout=10_000)


def test_a_worker_on_another_database_says_so_and_takes_nothing(places, postgres):
    with serving(*places, "--shared-size", 4) as server:
        command = [*HOTLAP, "worker", "--database", fresh_database(postgres), *places[2:]]
        lost = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert lost.returncode == 2
        assert "give the same --database" in lost.stderr.splitlines()[-1]
        with running("worker", *places):
            assert len(tracks_on(Visitor(server.url).ready("/shared"))) == 4


def test_eight_workers_that_start_together_make_one_attempt(places):
    with serving(*places, "--shared-size", 300) as server, ExitStack() as workers:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: workers.enter_context(running("worker", *places)), range(8)))
        visitor = Visitor(server.url)
        wait_for(lambda: visitor.get("/shared/status").json()["state"] != "pending")
    with psycopg.connect(places[1]) as database:
        assert database.execute("select state, attempts from generations").fetchall() == [
            ("ready", 1)
        ]


@contextmanager
def hung(url):
    """Stop the processes of the PostgreSQL that this test has started."""
    with psycopg.connect(url) as database:
        first = int(status(database.info.backend_pid, "PPid"))
    os.kill(first, signal.SIGSTOP)
    others = children_of(first)
    try:
        for pid in others:
            os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in (*others, first):
            os.kill(pid, signal.SIGCONT)


def test_a_hung_database_gives_503_holds_up_no_file_and_loses_no_vote():
    with (
        postgres_server() as own,
        serving("--database", url := fresh_database(own), "--shared-size", 4) as server,
        pages_of(server.url) as opened,
        Visitor(server.url) as visitor,
        ThreadPoolExecutor(20) as pool,
    ):
        visitor.ready("/shared")
        page = opened("/shared", visitor)
        with hung(url):
            pages = [pool.submit(visitor.get, "/shared", timeout=30) for _ in range(20)]
            page.get_by_role("button", name="Like", exact=True).first.click()
            assert visitor.get("/static/base.css", timeout=30).status_code == 200
            assert not all(each.done() for each in pages)
            assert {each.result().status_code for each in pages} == {503}
            expect(page.get_by_role("alert")).to_contain_text("database does not answer")
        expect(page.get_by_role("alert")).to_be_hidden()
        assert len(tracks_on(visitor.get("/favourites"))) == 1
        visitor.ready(visitor.start(size=4))
        server.send_signal(signal.SIGINT)
        assert len(server.stderr.readlines()) < 10


def test_without_redis_breeding_goes_on_and_the_log_stays_short(tmp_path):
    port = free_port()
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        with redis_server(tmp_path, port) as url:
            places = "--data", tmp_path, "--queue", url
            server = stack.enter_context(serving(*places, "--shared-size", 4))
            worker, _ = stack.enter_context(running("worker", *places))
            (visitor := Visitor(server.url)).ready("/shared")
            logs = [pool.submit(each.stderr.readlines) for each in (server, worker)]
        try:
            time.sleep(3)
            path = visitor.start(size=4)
            with suppress(AssertionError):
                wait_for(lambda: tracks_on(visitor.get(path)), 30)
            bred = tracks_on(visitor.get(path))
            with redis_server(tmp_path, port):
                visitor.ready(visitor.start(size=4))
        finally:
            for each in (server, worker):
                each.kill()
    assert max(len(log.result()) for log in logs) <= 3
    assert bred
