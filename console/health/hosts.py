"""Is each host connected? Its hook and the MCP server are run for real."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec import json

from ...bridges.hosts import HOSTS
from ...bridges.settings.files import Draft
from ...protocol.errors import HardwonError
from ...protocol.messages import PROBE, Status
from ...protocol.text import ago, count, one_line
from ...storage import journal
from ..home import database_file
from ..install import installation
from ..install.hook_command import install_client, is_client_in_place, setup_for
from ..install.sites import Site, installed
from ..maintenance import read_only
from . import Finding, advice, fault, ok

_LIMIT_S = 20
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "doctor", "version": "1"},
}


def examine(home: Path, status: Status | None) -> Iterator[Finding]:
    """With no `status` there is no supervisor, and so no hook could answer."""
    if not (sites := installed(home)):
        yield advice("hosts", "Hardwon is installed in no host", "Run `hardwon install`.")
        return
    if not is_client_in_place(home):
        text = "The hook client, or the program that it starts, is gone"
        yield fault("client", text, "puts it back.", partial(install_client, home))
    for site in sites:
        if site.project and Site(site.host) in sites:
            remedy = f"Run `hardwon uninstall --project {site.host}` there."
            yield advice(site.host, f"{site}: it is also installed for all projects", remedy)
        try:
            yield from _settings(home, site)
            if status:
                yield from _connection(home, site, status)
        except (HardwonError, OSError) as error:
            yield fault(site.host, str(error), "Then run `hardwon doctor` again.")
    yield _server(setup_for(home, sites[0].host).server)


def _settings(home: Path, site: Site) -> Iterator[Finding]:
    if changes := installation.plan(home, site, wanted=True).changes:
        python = installation.python_of(home, site)
        files = ", ".join(str(change.file) for change in changes)
        text = f"hooks, MCP server or instruction are missing or outdated in {files}"
        text = (
            text if os.path.exists(python) else f"the interpreter of its hooks, {python}, is gone"
        )
        fix = partial(installation.apply, home, site, wanted=True)
        yield fault(site.host, f"{site}: {text}", "installs them again.", fix)


def _connection(home: Path, site: Site, status: Status) -> Iterator[Finding]:
    bridge, probe = HOSTS[site.host], PROBE + os.urandom(6).hex().encode()
    program = shutil.which(bridge.program)
    if hook := bridge.installed_hook(Draft(), site.root):
        if probe in _output(hook, probe):
            yield ok(site.host, f"{site}: its hook reaches the supervisor")
        else:
            fix = partial(installation.apply, home, site, wanted=True)
            yield fault(site.host, f"{site}: its hook does not answer", "installs it again.", fix)
    if unread := status.unreadable.get(site.host):
        said = _output([program, "--version"], b"").decode(errors="replace") if program else ""
        version = one_line(said, 60) or "of an unknown version"
        text = f"{site.host} {version}: {count(unread, 'payload')} could not be read"
        yield advice(
            site.host, text, "hardwon.log has the cause. A newer Hardwon may know the form."
        )
    checkout = site.root or Path(status.root)
    distrust = bridge.why_untrusted(Draft(), site.root, checkout) if program else ""
    if not program:
        yield advice(
            site.host,
            f"{site}: `{bridge.program}` is not on PATH",
            "If you use only its app, all is well.",
        )
    elif distrust:
        yield fault(site.host, f"{site}: it will not run the hooks here", distrust)
    with read_only(database_file(home)) as db:
        last = journal.last_event_at(db, site.host)
    if last:
        yield ok(site.host, f"{site}: its last event came {ago(time.time() - last)}")
    elif program and not distrust:
        yield advice(site.host, f"{site}: no event has come yet", bridge.after_install)


def _output(command: list[str], given: bytes) -> bytes:
    environment = {name: value for name, value in os.environ.items() if name != "HARDWON_DISABLED"}
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, timeout=_LIMIT_S, env=environment
        )
    except (OSError, subprocess.TimeoutExpired):
        return b""
    return done.stdout


def _server(command: list[str]) -> Finding:
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO}
    if b'"serverInfo"' in _output(command, json.encode(request) + b"\n"):
        return ok("mcp", "The MCP server starts and answers")
    return fault(
        "mcp",
        "The MCP server does not answer",
        "Run `hardwon mcp` to see why, or install Hardwon afresh.",
    )
