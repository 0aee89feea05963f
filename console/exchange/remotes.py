"""The name that all clones of a repository have in common."""

import re
from contextlib import suppress

from ...actors.git import ask_git
from ...protocol.errors import HardwonError

_URL = r"[a-z][a-z0-9+.-]*://(?:.*@)?(?P<host>\[[^]]*]|[^/:]*)(?::\d*)?(?P<path>/[^?#]*)(?:[?#].*)?"
_SCP = r"(?:.*@)?(?P<host>[^/:]{2,}):(?P<path>.*)"


def name_of(url: str) -> str:
    """The same over SSH and HTTPS, and without the user or token in it. A path has none."""
    url = url.strip().lower()
    found = re.fullmatch(_URL if "://" in url else _SCP, url)
    if not found or not found["host"]:
        return ""
    return f"{found['host']}/{found['path'].strip('/').removesuffix('.git')}"


def names_of_checkout(checkout: str) -> list[str]:
    """Of each remote, `origin` first. A fork has the team's repository under another."""
    urls: dict[str, str] = {}
    with suppress(HardwonError):  # Outside git a project is named by hand.
        for line in ask_git(checkout, "remote", "-v").decode(errors="replace").splitlines():
            remote, _, rest = line.partition("\t")
            urls.setdefault(remote, rest.partition(" (fetch)")[0])
    in_order = sorted(urls, key=lambda remote: (remote != "origin", remote != "upstream", remote))
    return list(dict.fromkeys(filter(None, (name_of(urls[remote]) for remote in in_order))))
