"""Circuits that visitors upload."""

import io
import json
import zipfile

import numpy as np
import pytest

import hotlap
from hotlap.web.studio import circuits

JSON = {"Accept": "application/json"}
ANGLES = np.linspace(0, 2 * np.pi, 200, endpoint=False)


def ellipse(radius_m=200):
    return "".join(f"{radius_m * np.cos(a)},{0.6 * radius_m * np.sin(a)}\n" for a in ANGLES)


def upload(visitor, name, content, **fields):
    files = {"file": (name, content)}
    return visitor.post("/circuits", files=files, data=fields, headers=JSON).json()


def scene_of(visitor, query):
    with visitor.websocket_connect(f"ws://localhost/live/{query}") as socket:
        return socket.receive_json()


def test_a_circuit_is_its_owners_alone_and_goes_into_their_account(site):
    owner, other = site.visitor(), site.visitor()
    account = {"name": "Visitor One", "password": "long enough"}
    other.post("/register", data=account)
    for _ in "double", "click":
        assert upload(owner, "<b>Home.CSV", ellipse(), width=9, reverse="true") == {"id": 1}
    assert "&lt;b&gt;Home" in owner.get("/race?track=own:1").text
    road = scene_of(owner, "race?track=own:1")["scene"]["road"]
    left_m, right_m = np.array(road["left_m"]), np.array(road["right_m"])
    assert np.hypot(*(left_m - right_m).T) == pytest.approx(9, abs=0.02)
    assert np.ptp(left_m[:, 0]) > np.ptp(right_m[:, 0])  # It runs clockwise.

    assert other.get("/watch?track=own:1").status_code == 404
    assert "not yours" in scene_of(other, "watch?track=own:1")["error"]
    other.post("/circuits/1/delete")
    owner.post("/login", data=account)
    assert "1.02 km" in other.get("/circuits").text
    assert "None yet" in other.post("/circuits/1/delete").text


@pytest.mark.slow
def test_a_run_kept_on_a_circuit_outlasts_it(open_site, tmp_path):
    (tmp_path / "runs").mkdir()
    visitor = open_site(runs=str(tmp_path / "runs")).visitor()
    served = visitor.get("/tracks/1/download").content
    assert upload(visitor, "bred.zip", served) == {"id": 1}
    with visitor.websocket_connect(
        "ws://localhost/live/watch?track=own:1&laps=2&speed=9999"
    ) as live:
        road = live.receive_json()["scene"]["road"]
        while not live.receive_json()["view"]["finished"]:
            pass
        live.send_json({"keep": True})
        while "run" not in (answer := live.receive_json()):
            assert "view" in answer
    visitor.post("/circuits/1/delete")
    assert "track=run%3Abred-1" in visitor.get(f"/runs/{answer['run']}").text
    assert "That of bred-1" in visitor.get("/race?track=run:bred-1").text
    assert scene_of(visitor, "race?track=run:bred-1&opponent=run:bred-1")["scene"]["road"] == road
    assert hotlap.drive(tmp_path / "runs/bred-1", ticks=10).track == "bred"


def two_rings():
    def ring(east):
        return [[east + 0.003 * np.cos(a), 0.003 * np.sin(a)] for a in (*ANGLES, 0)]

    return json.dumps({"type": "MultiLineString", "coordinates": [ring(0), ring(0.02)]})


def packed(**files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


OUTSIDE = '<!DOCTYPE params [<!ENTITY x SYSTEM "../secret.txt">]><params>&x;</params>'
REFUSED = {
    "tiny": ("a.csv", ellipse(8), {}, "too small for a car; set Scale to 10."),
    "vast": ("a.csv", ellipse(7000), {"width": 12}, "may be 30,000 m here"),
    "two circuits": ("a.geojson", two_rings(), {}, "; choose one under Circuit."),
    "empty": ("a.gpx", "", {}, "the file is empty"),
    "a picture": ("../../a.png", b"\x89PNG\r\n\x1a\n" + bytes(99), {}, "a.png: this is"),
    "no track": ("a.zip", packed(notes="x"), {}, "holds no tracks"),
    "an entity": ("a.xml", OUTSIDE, {}, "is not a file in this file's folder"),
    "options": ("a.xml", "<params/>", {"width": 9}, "options are for a file of points"),
    "a width": ("a.csv", ellipse(), {"width": 1}, "Width: it must be at least 3, not '1'."),
}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "content", "fields", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_upload_gets_a_sentence_with_no_path(open_site, name, content, fields, cause):
    error = upload(open_site().visitor(), name, content, **fields)["error"]
    assert cause in error
    assert "tmp" not in error


def test_uploads_are_limited(open_site, monkeypatch):
    visitor = open_site().visitor()
    assert (
        visitor.post("/circuits", files={"file": ("a.csv", bytes(21_000_000))}).status_code == 413
    )
    assert "Choose a file" in visitor.post("/circuits", data={"name": "A"}).text
    monkeypatch.setattr(circuits, "MAX_OWN_CIRCUITS", 0)
    assert "Delete one first" in upload(visitor, "a.csv", ellipse())["error"]
