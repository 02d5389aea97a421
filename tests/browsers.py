"""Real browsers on a real server, and a line between them that can be cut or slowed."""

import json
import select
import shutil
import socket
import time
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright
from studios import serving

expect.set_options(timeout=90_000)
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
LAPTOP = {"viewport": {"width": 1366, "height": 650}}
BROWSERS = ["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
# What a browser itself says of a request or a line that a test has made fail.
_OF_THE_NETWORK = "Failed to load resource", "WebSocket connection", "Firefox can"


@contextmanager
def launched(name="chromium", **options):
    if not (program := shutil.which(name) or shutil.which(f"{name}-esr")):
        pytest.skip(f"{name} is not installed")
    with sync_playwright() as playwright:
        # This channel speaks WebDriver BiDi, so Firefox needs none of Playwright's patches.
        options |= {"channel": "moz-firefox"} if name == "firefox" else {}
        yield getattr(playwright, name).launch(executable_path=program, **options)


@contextmanager
def pages_of(url, name="chromium", **launching):
    """Each page is in a browser of its own. None may have an error in its scripts."""
    errors = []
    with launched(name, **launching) as browser:

        def note(line):
            if not any(each in line.text for each in _OF_THE_NETWORK):
                errors.append(line.text)

        def opened(path="/", visitor=None, **options):
            """With a `visitor`, it has that one's cookie."""
            options |= {"is_mobile": True} if name == "chromium" and "has_touch" in options else {}
            context = browser.new_context(base_url=url, ignore_https_errors=True, **options)
            if visitor:
                context.add_cookies([{"name": "hotlap", "value": visitor.token, "url": url}])
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.on("console", note)
            page.goto(path)
            return page

        yield opened
        browser.close()
    assert not errors, errors


@contextmanager
def browsing(*options, browser="chromium", **launching):
    with serving(*options) as server, pages_of(server.url, browser, **launching) as opened:
        yield opened, server


def type_in(field, text):
    """Through BiDi, Playwright's `fill` adds to a number that is there."""
    field.press("ControlOrMeta+a")
    field.press_sequentially(text)


def has_fingers(page):
    """Through BiDi, Playwright's taps do nothing."""
    return page.context.browser.browser_type.name == "chromium"


def tap(target, **options):
    (target.tap if has_fingers(target.page) else target.click)(**options)


def shown(page, name):
    return page.locator(f'[data-show="{name}"]')


def wait_until(page, condition):
    for _ in range(2400):
        if found := condition():
            return found
        page.wait_for_timeout(50)
    raise AssertionError("it never happened")


def wait_above(page, name, least):
    def reading():
        return int(text) if (text := shown(page, name).text_content()).isdigit() else -1

    wait_until(page, lambda: reading() > least)
    return reading()


_OVERHEAR = """{
    const Plain = WebSocket;
    window.heard = {};
    window.WebSocket = class extends Plain {
        constructor(url) {
            super(url);
            window.socket = this;
            this.addEventListener("message", ({ data }) => {
                for (const key of ["view", "scene"]) if (key in JSON.parse(data)) heard[key] = data;
            });
        }
    };
}"""


class Game:
    """What the server last told a page of its game. Make it before the page is loaded."""

    def __init__(self, page):
        self.page = page
        page.context.add_init_script(_OVERHEAR)

    def _last(self, key):
        return json.loads(wait_until(self.page, lambda: self.page.evaluate(f"heard.{key}")))[key]

    @property
    def view(self):
        return self._last("view")

    @property
    def scene(self):
        return self._last("scene")


class Line:
    """Another address for a server. Set `is_down`, or `lag_s` for each answer."""

    def __init__(self):
        self.url, self.ends, self.is_down, self.lag_s = None, [], False, 0

    def cut(self):
        for end in list(self.ends):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


@contextmanager
def relayed(url):
    line = Line()

    class Relay(BaseRequestHandler):
        def handle(self):
            target = "127.0.0.1", int(url.rsplit(":", 1)[1])
            with suppress(OSError), socket.create_connection(target) as far:
                line.ends.append(self.request)
                other = {far: self.request, self.request: far}
                while data := (source := select.select([*other], [], [])[0][0]).recv(65536):
                    if line.is_down:
                        return
                    time.sleep(line.lag_s * (source is far))
                    other[source].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads, line.url = True, f"http://127.0.0.1:{relay.server_address[1]}"
        Thread(target=relay.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield line
        finally:
            relay.shutdown()
