"""Clients that skip replies, and clients that are only slow."""

import itertools
import select

import pytest
from scr_clients import Client, parse, serving

from hotlap.engines.scr.ports import FIRST_WAIT_S, Patience


@pytest.mark.slow
@pytest.mark.parametrize(
    "skips", [lambda n: n % 300 == 299, lambda n: n % 3], ids=["rarely", "mostly"]
)
def test_a_client_that_skips_replies_laps(skips):
    with serving("--track", "hotlap-oval", "--laps", 1) as server:
        client = Client(server.ports[0])
        for number in itertools.count():
            if (datagram := client.receive()) == b"***shutdown***\0":
                break
            if not skips(number):
                state = parse(datagram)
                steer = 2 * state["angle"][0] - 0.3 * state["trackPos"][0]
                client.act(accel=0.4 * (state["speedX"][0] < 120), gear=3, steer=steer)
        (result,) = server.result()["clients"]
    assert result["completed"]
    assert result["missed_ticks"] >= sum(map(bool, map(skips, range(number)))) // 2


def test_one_skipped_reply_does_not_stop_the_race():
    with serving() as server:
        client = Client(server.ports[0])
        first = client.state()
        assert client.state()["curLapTime"] == pytest.approx(first["curLapTime"] + 0.02)
        assert client.tick(20, accel=1)["curLapTime"] > first["curLapTime"] + 0.4
        assert "left a state unanswered" in server.process.stderr.readline()


def test_a_client_that_is_held_up_gets_the_same_race():
    def raced(held_up):
        with serving() as server:
            client = Client(server.ports[0])
            client.state()
            for tick in range(150):
                # No further state may come meanwhile.
                assert not select.select([client.socket], [], [], 0.7 * (tick in held_up))[0]
                state = client.tick(accel=tick % 7 / 6)
            return state["distRaced"], server.result(interrupt=True)["clients"][0]["missed_ticks"]

    distance_m, missed_ticks = raced({0, 90})
    assert (distance_m, missed_ticks) == raced(set())
    assert (distance_m > 1, missed_ticks) == (True, 0)


def waited_s(answers):
    """How long a race waits in all for a client that replies at once to the states it chooses."""
    patience, total_s = Patience(), 0.0
    for is_answered in answers:
        patience.note_state()
        if is_answered:
            patience.note_reply(0.0001)
            total_s += patience.catching_up_s * bool(patience.owed)
            patience.write_off()
        else:
            total_s += patience.wait_s(holds_others_up=True)
    return total_s


@pytest.mark.parametrize("period", [2, 3, 10, 300, 3000])
@pytest.mark.parametrize("answers_most", [True, False])
def test_no_habit_of_skipping_costs_a_fifth_of_real_time(period, answers_most):
    ticks = 30_000
    answers = [bool(tick % period) == answers_most for tick in range(1, ticks)]
    assert waited_s(answers) < 0.2 * 0.02 * ticks


def test_a_client_that_was_only_late_is_waited_for_as_before():
    patience = Patience()
    for _ in range(3):
        patience.note_state()
    for _ in range(3):
        patience.note_reply(0.0001)
    patience.note_state()
    assert patience.wait_s(holds_others_up=False) == FIRST_WAIT_S


def test_a_client_that_has_gone_holds_nobody_up():
    assert waited_s([True] * 100 + [False] * 10_000) < 20
