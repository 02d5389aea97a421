"""Real Chromium on a real server, and a line between them that can be cut."""

import select
import shutil
import socket
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright
from studios import serving

expect.set_options(timeout=90_000)
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def browsing(*options):
    """Each page is in a browser of its own. None may have an error in its scripts."""
    errors = []
    with serving(*options) as server, chromium() as browser:

        def opened(path="/", **options):
            page = browser.new_context(base_url=server.url, **options).new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.on("console", lambda line: "ERR_FAILED" in line.text or errors.append(line.text))
            page.goto(path)
            return page

        yield opened, server
    assert errors == []


@contextmanager
def relayed(url):
    """Another address for a server, and a function that cuts every connection through it."""
    ends = []

    class Relay(BaseRequestHandler):
        def handle(self):
            target = "127.0.0.1", int(url.rsplit(":", 1)[1])
            with socket.create_connection(target) as far, suppress(OSError):
                ends.append(self.request)
                other = {far: self.request, self.request: far}
                while data := (source := select.select([*other], [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

    def cut():
        for end in list(ends):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{relay.server_address[1]}", cut
        finally:
            relay.shutdown()
