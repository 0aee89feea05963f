"""The real `hardwon web`, and a real Chromium to look at it."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]


class Console:
    def __init__(self, url, pid=None):
        self.url, self.pid, parts = url, pid, urlsplit(url)
        self.origin, self.port = f"http://{parts.netloc}", parts.port
        self.token = parts.query.removeprefix("token=")

    def at(self, path, **query):
        return f"{self.origin}{path}?{urlencode({'token': self.token} | query)}"

    def request(self, path, form=None, headers=(), **query):
        """(status, text, headers), with no redirect followed."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        sent = {"Content-Type": "application/x-www-form-urlencoded"} | dict(headers)
        body = None if form is None else urlencode(form, doseq=True)
        connection.request(
            "POST" if body else "GET", self.at(path, **query)[len(self.origin) :], body, sent
        )
        with connection.getresponse() as response:
            answer = response.status, response.read().decode(), response.headers
        connection.close()
        return answer


@contextmanager
def console_of(shop, *options, opens=False, **env):
    command = ["web", "--json", *options, *["--no-open"] * (not opens)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with shop.lab.start(*command, cwd=shop.path, env=env, **pipes) as server:
        try:
            printed = server.stdout.readline() or server.stderr.read()
            yield Console(json.loads(printed)["url"], server.pid)
        finally:
            server.terminate()
            said = server.stdout.read(), server.stderr.read()
        assert (server.wait(), said) == (0, (b"", b""))


@contextmanager
def browser_page(**options):
    """It fails if the page has logged an error, or asked another origin for anything."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)
        page = browser.new_context(**{"locale": "en-GB"} | options).new_page()
        page.errors = errors = []
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", errors.append)
        page.on("dialog", errors.append)
        page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or errors.append(r.url))
        try:
            yield page
        finally:
            browser.close()
        assert errors == [], errors
