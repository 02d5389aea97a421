"""Names in any script, plain words, and pages that fit any screen."""

import io
import re
import shutil
import zipfile

import pytest
from browsers import pages_of
from playwright.sync_api import expect
from studios import Visitor, tracks_on

import hotlap

NAMES = {
    "a Japanese space": "鈴鹿\u3000東",
    "a no-break space": "Spa\xa024",
    "a Persian half-space": "می\u200cروم",
    "a joined emoji": "\U0001f469\u200d\U0001f527",
    "a flag": "\U0001f3f4\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_a_name_in_any_script_is_taken_and_names_a_download(server, open_page, name, tmp_path):
    page, account = open_page(), {"name": name, "password": "long enough"}
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Tracks").fill("4")
    page.get_by_role("button", name="Start breeding").click()
    assert page.locator("h1").text_content() == name
    for path in ("/register", "/login"):
        assert Visitor(server.url).post(path, data=account).status_code == 303
    page.goto("/tracks/1")
    page.get_by_label("Its name in the game").fill(name)
    with page.expect_download() as download:
        page.get_by_role("button", name="For VDrift").click()
    # A browser may change a name's spaces and joiners.
    assert download.value.suggested_filename.startswith(name[0])


def test_names_with_no_latin_letters_download_apart(visitor):
    names, files = ("鈴鹿", "富士", "鈴鹿 2", "富士 2"), set()
    for name in names:
        answer = visitor.get("/tracks/1/download", params={"name": name, "format": "vdrift"})
        (folder,) = {
            x.split("/")[0] for x in zipfile.ZipFile(io.BytesIO(answer.content)).namelist()
        }
        files.add(folder)
    assert len(files) == len(names)
    assert all(map(str.isascii, files))


def test_an_unseen_mark_makes_no_other_name(server):
    def register(name, password="long enough"):
        return Visitor(server.url).post("/register", data={"name": name, "password": password})

    assert register("Look Alike").status_code == 303
    for name in ("Look\xa0Alike", "Look Ali\u200dke", "Look Alike\u200b"):
        assert "taken" in register(name, "another one").text
    assert "must not be blank" in register("\u200d\u3000\u200c").text
    assert "control characters" in register("a\u202eb").text


@pytest.mark.slow
def test_refusals_are_in_plain_words(open_page, visitor):
    page = open_page()
    page.get_by_label("Name", exact=True).fill("   ")
    page.get_by_role("button", name="Start breeding").click()
    expect(page.get_by_role("alert").first).to_have_text("Name: it must not be blank.")
    said = {
        "/favourites?page=x": "Page: it must be a whole number, not 'x'.",
        "/replay?lap=0": "Lap: it must be at least 1, not '0'.",
        "/replay?other=0": "Other: there is no such field.",
        "/tracks/1/download?format=a": "Format: it must be 'torcs', 'vdrift' or 'csv', not 'a'.",
        "/logout": "This address does not take that kind of request.",
    }
    for path, words in said.items():
        assert visitor.get(path, headers={"Accept": "application/json"}).json()["error"] == words
    page.goto("/watch?target_lap=1e9")
    expect(page.locator(".curtain")).to_contain_text("Target lap: it must be at most")


def test_head_is_answered_as_get_is(visitor):
    for path in ("/", "/shared/status", "/runs", "/static/base.css", "/nothing"):
        head, got = visitor.head(path), visitor.get(path)
        assert (head.status_code, head.content) == (got.status_code, b"")
        assert head.headers["content-length"] == got.headers["content-length"]


_MISFITS = """() => {
    const found = [];
    if (document.documentElement.scrollWidth > innerWidth) found.push("it scrolls sideways");
    const inkOf = (element) => {
        const range = document.createRange();
        range.selectNodeContents(element);
        return range.getBoundingClientRect();
    };
    for (const list of document.querySelectorAll("dl, .card footer")) {
        const parts = [...list.querySelectorAll("dt, dd, .link, a")];
        const [inks, room] = [parts.map(inkOf), list.getBoundingClientRect()];
        inks.forEach((a, k) => {
            const isBeside = (b) => Math.abs(a.top - b.top) < 4 && b.left < a.right + 3;
            const isCut = a.right > room.right + 1;
            if (isCut || inks.slice(k + 1).some(isBeside)) found.push(parts[k].textContent);
        });
    }
    return found;
}"""


@pytest.fixture(scope="module")
def every_page(server, oval_run):
    """A visitor who has something on each page, and the pages' addresses."""
    shutil.copytree(oval_run.folder, server.runs / "a-run-with-a-rather-long-name-of-its-own")
    oval, drivers = {"track": "hotlap-oval"}, ["brisk", "sample", "driver"]
    hotlap.compare(drivers, **oval, out=server.runs / "laps.png")
    sizes = {"warm_up": 0, "qualifying": 200, "races": 1, "laps": 1, "workers": 1}
    hotlap.championship(drivers, **oval, **sizes, out=server.runs / "cup")
    visitor = Visitor(server.url)
    visitor.vote(shared := tracks_on(visitor.get("/shared"))[0])
    visitor.post("/register", data={"name": "W" * 60, "password": "long enough"})
    visitor.ready(own := visitor.start(name="W" * 60, size=4, scoring="rank"))
    visitor.post("/circuits", files={"file": ("ring.csv", (server.data / "ring.csv").read_text())})
    paths = {own, f"{own}/generations", f"/tracks/{shared}", "/login", "/register", "/nothing"}
    for path in ("/", "/runs", "/championships/cup"):
        paths |= set(re.findall(r'<a [^>]*href="(/[^"]*)"', visitor.get(path).text))
    return visitor, sorted(x.replace("&amp;", "&") for x in paths if not x.endswith(".csv"))


@pytest.mark.slow
def test_every_page_fits_each_screen_and_large_text(server, every_page):
    visitor, paths = every_page
    misfits = {}
    for text_px, widths in ((16, (320, 390, 1366)), (32, (390, 1366))):
        with pages_of(server.url, args=[f"--blink-settings=defaultFontSize={text_px}"]) as opened:
            page = opened("/", visitor)
            for path in paths:
                page.goto(path)
                expect(page.locator(".curtain .busy")).to_be_hidden()
                for width in widths:
                    page.set_viewport_size({"width": width, "height": 650})
                    misfits[path, width, text_px] = page.evaluate(_MISFITS)
    assert {where: found for where, found in misfits.items() if found} == {}
    assert {"/circuits", "/comparisons/laps.png", "/password", "/race"} < set(paths)
