"""`hardwon sidecar HOME`, which Antigravity starts to serve the console's panel."""

import os
import secrets
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from msgspec import DecodeError, Struct, json

from ...bridges import antigravity, panel
from ...bridges.transcripts.reading import path_of
from ...protocol import paths
from ...protocol.errors import HardwonError
from .. import upgrades
from ..client import Client
from .consoles import Consoles

_PORT, _TOKEN = "ANTIGRAVITY_SIDECAR_WEB_PORT", "ANTIGRAVITY_SIDECAR_UI_TOKEN"
_LARGEST_REQUEST = 2**16
_LOOK_AROUND_S = 1
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    f"connect-src 'self'; frame-src {panel.FRAMED}"
)


class _Where(Struct):
    conversation: str = ""
    workspace: str = ""


def _folder_of(home: Path, where: _Where) -> str:
    """The workspace stands in for a conversation from which no hook has come yet."""
    folder = path_of(where.workspace)
    is_path = paths.is_absolute(folder) and "\0" not in folder
    client = Client(
        home,
        folder if is_path else "/",
        conversation=f"{antigravity.BRIDGE.name}:{where.conversation}",
        folder_counts="if known" if is_path else "never",
        by="agent",
    )
    return client.status().root


class _Handler(BaseHTTPRequestHandler):
    timeout = 10

    def __init__(self, home: Path, port: int, token: str, *connection: Any) -> None:
        self._home, self._token = home, token
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        super().__init__(*connection)

    def do_GET(self) -> None:
        """The host asks for the page with no token, and so the page holds no data."""
        if self.headers["Host"] in self._hosts and self.path.partition("?")[0] == "/":
            self._reply(200, panel.page(Path(antigravity.__file__).with_name("panel.js")), "html")
        else:
            self._reply(404, "There is no such page.")

    def do_POST(self) -> None:
        consoles = Consoles(self._home)
        actions = {"/address": consoles.read_only_address, "/browser": consoles.in_browser}
        if not (self._is_allowed() and self.path in actions):
            return self._reply(403, "Open this panel from Antigravity.")
        try:
            length = int(self.headers["Content-Length"] or 0)
            where = json.decode(self.rfile.read(min(abs(length), _LARGEST_REQUEST)), type=_Where)
            return self._reply(200, actions[self.path](_folder_of(self._home, where)))
        except (HardwonError, OSError, DecodeError, ValueError) as error:
            return self._reply(400, str(error))

    def _is_allowed(self) -> bool:
        host, given = self.headers["Host"], self.headers.get("X-Sidecar-Token", "")
        is_own = host in self._hosts and self.headers["Origin"] in (None, f"http://{host}")
        return is_own and secrets.compare_digest(given.encode(), self._token.encode())

    def _reply(self, status: int, text: str, kind: str = "plain") -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"text/{kind}; charset=utf-8")
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """An address holds the host's token."""


def main(folder: str) -> str | None:
    home, port, token = Path(folder), os.environ.get(_PORT, ""), os.environ.get(_TOKEN, "").strip()
    if not (port.isdecimal() and 0 < int(port) < 2**16 and token):
        return f"hardwon: Antigravity starts this, with {_PORT} and {_TOKEN}. Try `hardwon open`."
    try:
        server = ThreadingHTTPServer(
            ("127.0.0.1", int(port)), partial(_Handler, home, int(port), token)
        )
    except OSError as error:
        return f"hardwon: Port {port}: {error.strerror}. Restart Antigravity."
    server.timeout, parent, stamp = _LOOK_AROUND_S, os.getppid(), upgrades.program_stamp(home)
    with server:
        # The host may leave a sidecar behind, and starts a new one for one that ends.
        while os.getppid() == parent and upgrades.program_stamp(home) == stamp:
            server.handle_request()
    return None
