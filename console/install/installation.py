"""Where Hardwon is installed, and the one way in which a host's files are changed."""

import difflib
import time
from contextlib import suppress
from pathlib import Path

from msgspec import json

from ...actors.files import replace_file
from ...bridges.hosts import HOSTS
from ...bridges.settings.files import Change, Draft
from .hook_command import install_client, setup_for
from .sites import Site, read_record

_KEPT_BACKUPS = 100


def python_of(home: Path, site: Site) -> str:
    return read_record(home).pythons.get(str(site), "")


def plan(home: Path, site: Site, wanted: bool) -> Draft:
    draft = Draft()
    HOSTS[site.host].configure(draft, setup_for(home, site.host) if wanted else None, site.root)
    made = read_record(home).made
    for change in draft.changes:
        is_ours = str(change.file) in made and not change.file.is_symlink()
        if is_ours and (change.after or b"").strip() in (b"", b"{}", b"[]"):
            draft.write(change.file, None)
    return draft


def apply(home: Path, site: Site, wanted: bool) -> list[Change]:
    """It plans afresh, because the host may have written its files while the user was reading."""
    draft, record = plan(home, site, wanted), read_record(home)
    if wanted:
        install_client(home)
        record.pythons[str(site)] = setup_for(home, site.host).clients[0][0]
    for file, before, _ in draft.changes:
        if before is None:
            record.made |= {str(path) for path in (file, *file.parents) if not path.exists()}
        else:
            _back_up(home, site, file, before)
    record.sites = [other for other in record.sites if other != site]
    if wanted:
        record.sites.append(site)
    draft.commit()
    for removed in (change.file for change in draft.changes if change.after is None):
        for folder in (folder for folder in removed.parents if str(folder) in record.made):
            with suppress(OSError):  # It holds something else by now.
                folder.rmdir()
    record.made = {name for name in record.made if Path(name).exists()}
    replace_file(home / "installed.json", json.encode(record))
    return draft.changes


def _back_up(home: Path, site: Site, file: Path, content: bytes) -> None:
    folder = home / "backups/settings"
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**9:09}"
    replace_file(folder / f"{stamp}-{site.host}-{file.name}", content)
    for old in sorted(folder.iterdir())[:-_KEPT_BACKUPS]:
        old.unlink()


def diff(change: Change) -> list[str]:
    """With no lines around a change: the user's other settings may hold keys."""
    before, after = (
        (side or b"").decode("utf-8-sig", "replace").splitlines() for side in change[1:]
    )
    names = ("/dev/null" if side is None else str(change.file) for side in change[1:])
    return list(difflib.unified_diff(before, after, *names, n=0, lineterm=""))
