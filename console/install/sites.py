"""The record of where Hardwon is installed. Reading it is cheap, unlike `installation`."""

from pathlib import Path

from msgspec import DecodeError, Struct, field, json

from ...protocol.errors import HardwonError


class Site(Struct, frozen=True):
    host: str
    project: str = ""  # Empty for the user's own settings.

    @property
    def root(self) -> Path | None:
        return Path(self.project) if self.project else None

    def __str__(self) -> str:
        return f"{self.host} in {self.project}" if self.project else self.host


class Record(Struct):
    sites: list[Site] = []
    pythons: dict[str, str] = {}  # The interpreter that each site was given.
    made: set[str] = field(default_factory=set[str])  # Files and folders that were not there.


def read_record(home: Path) -> Record:
    file = home / "installed.json"
    try:
        return json.decode(file.read_bytes(), type=Record) if file.exists() else Record()
    except DecodeError as error:
        raise HardwonError(
            f"{file}: {error}. Remove it, and run `hardwon install` again."
        ) from None


def installed(home: Path) -> list[Site]:
    """But for those of a repository that is gone."""
    return [site for site in read_record(home).sites if not site.root or site.root.is_dir()]


def serving(home: Path, root: Path) -> list[Site]:
    """The user's own, and those of the checkout at `root`."""
    return [site for site in installed(home) if site.root in (None, root)]
