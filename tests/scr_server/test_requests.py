import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlap.engines.scr.messages import USUAL_BEAMS_DEG
from hotlap.engines.scr.requests import ClientAction, Init, read_request


@pytest.mark.parametrize(
    ("datagram", "request_"),
    [
        (b"(steer -.5)(accel 1e0)", ClientAction(steer=-0.5, accel=1)),
        (b"(gear 2.9) (focus -45 0 45)(colour red)\r\n", ClientAction(gear=2, focus=-45)),
        (b"(brake nan)(meta 1)\0leftovers(", ClientAction(meta=1)),
        (b"SCR", Init(USUAL_BEAMS_DEG)),
        (b"SCR_7(init 1 2 3)", Init(USUAL_BEAMS_DEG)),
        (b"SCR(init" + b" -.5" * 19 + b")", Init((-0.5,) * 19)),
        (b"", None),
        (b"(accel 1", None),
        (b"championship2011(init 1 x)", Init(USUAL_BEAMS_DEG)),
        (b"(gear)(steer 1)", ClientAction(steer=1)),
        (b"(accel 0,5)(brake 1,0)(steer 1)", ClientAction(brake=1, steer=1)),
        (b"(accel \xff)(steer 1)(brake 1", ClientAction(steer=1)),
        (b"(steer 1)(steer -1)", ClientAction(steer=1)),
        (b"(accel 1)" * 200, None),
    ],
)
def test_requests_as_clients_write_them(datagram, request_):
    assert read_request(datagram).content == request_


WORDS = [b"(", b")", b" ", b"SCR", b"init", b"gear", b"steer", b"1e999", b"-", b"7", b"\0", b"nan"]


@given(st.lists(st.sampled_from(WORDS) | st.binary(max_size=3), max_size=30))
def test_any_datagram_is_finite_or_malformed(words):
    found = read_request(b"".join(words)).content
    assert all(map(math.isfinite, found.angles_deg if isinstance(found, Init) else found or ()))
