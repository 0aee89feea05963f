"""Where Hardwon is installed, and the one way in which a host's files are changed."""

import difflib
import time
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, Struct, field, json

from ..bridges.files import replace_file
from ..bridges.hosts import HOSTS
from ..bridges.settings_files import Change, Draft
from ..protocol.errors import HardwonError
from .hook_command import install_client, setup_for

_KEPT_BACKUPS = 100


class Site(Struct, frozen=True):
    host: str
    project: str = ""  # Empty for the user's own settings.

    @property
    def root(self) -> Path | None:
        return Path(self.project) if self.project else None

    def __str__(self) -> str:
        return f"{self.host} in {self.project}" if self.project else self.host


class _Record(Struct):
    sites: list[Site] = []
    pythons: dict[str, str] = {}  # The interpreter that each site was given.
    made: set[str] = field(default_factory=set[str])  # Files and folders that were not there.


def _record(home: Path) -> _Record:
    file = home / "installed.json"
    try:
        return json.decode(file.read_bytes(), type=_Record) if file.exists() else _Record()
    except DecodeError as error:
        raise HardwonError(
            f"{file}: {error}. Remove it, and run `hardwon install` again."
        ) from None


def sites(home: Path) -> list[Site]:
    """But for those of a repository that is gone."""
    return [site for site in _record(home).sites if not site.root or site.root.is_dir()]


def python_of(home: Path, site: Site) -> str:
    return _record(home).pythons.get(str(site), "")


def plan(home: Path, site: Site, wanted: bool) -> Draft:
    draft = Draft()
    HOSTS[site.host].configure(draft, setup_for(home, site.host) if wanted else None, site.root)
    made = _record(home).made
    for change in draft.changes:
        is_ours = str(change.file) in made and not change.file.is_symlink()
        if is_ours and (change.after or b"").strip() in (b"", b"{}", b"[]"):
            draft.write(change.file, None)
    return draft


def apply(home: Path, site: Site, wanted: bool) -> list[Change]:
    """It plans afresh, because the host may have written its files while the user was reading."""
    draft, record = plan(home, site, wanted), _record(home)
    if wanted:
        install_client(home)
        record.pythons[str(site)] = setup_for(home, site.host).clients[0][0]
    for file, before, _ in draft.changes:
        if before is None:
            record.made |= {str(path) for path in (file, *file.parents) if not path.exists()}
        else:
            _back_up(home, site, file, before)
    record.sites = [other for other in record.sites if other != site] + [site] * wanted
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
