"""`install` and `uninstall`."""

import re
import shutil
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from ...bridges.hosts import HOSTS
from ...protocol.errors import HardwonError, for_people_only
from ..asking import require_yes
from ..client import Client, caller
from ..home import data_folder
from ..install import installation
from ..install.hook_command import setup_for
from ..install.sites import Site, installed
from ..opening import desktop
from ..opening.consoles import Consoles
from ..output import report, say

_SUGGESTION = "To learn from a project's past, with no model, run `hardwon history absorb` there."


def install(args: Namespace) -> None:
    home = data_folder()
    _refuse_a_cache()
    found = (n for n, host in HOSTS.items() if shutil.which(host.program) or host.folder().is_dir())
    if not (sites := _sites(args, args.hosts or list(found))):
        raise HardwonError(f"No host was found. Name one of: {', '.join(HOSTS)}.")
    for site in sites:
        if site.project and Site(site.host) in installed(home):
            raise HardwonError(
                f"{site.host} has Hardwon for all projects already. To have it in this one only, "
                f"first run `hardwon uninstall {site.host}`."
            )
    _change(args, home, sites, wanted=True)


def uninstall(args: Namespace) -> None:
    home = data_folder()
    if setup_for(home, "").guard:
        for_people_only(caller(), "take the guard's hooks away")
    _change(args, home, _sites(args, args.hosts) or _all_sites(args, home), wanted=False)


def _all_sites(args: Namespace, home: Path) -> list[Site]:
    """Those on record, and those that are not, as in a repository that was moved."""
    here = _sites(args, list(HOSTS))
    sites = [site for site in installed(home) if site in here or not args.project]
    for site in here:
        with suppress(HardwonError):  # It has no such settings, or broken ones that are not ours.
            if site not in sites and installation.plan(home, site, wanted=False).changes:
                sites.append(site)
    return sites


def _sites(args: Namespace, hosts: list[str]) -> list[Site]:
    project = Client.here().status().root if args.project else ""
    return [Site(host, project) for host in dict.fromkeys(hosts)]


def _refuse_a_cache() -> None:
    """uv and pipx mark the caches in which `uvx` and `pipx run` keep a program."""
    for folder in Path(sys.prefix).parents:
        if (folder / "CACHEDIR.TAG").exists():
            tool = "pipx install" if "pipx" in folder.parts[-2:] else "uv tool install"
            raise HardwonError(
                f"This Hardwon runs from the cache {folder}, and its hooks would end when that is "
                f"cleared. Install it to last, with `{tool} {_source()}`, and run this again."
            )


def _source() -> str:
    """Where this copy came from, without a password."""
    import json
    import shlex
    from importlib.metadata import distribution

    origin = json.loads(distribution("hardwon").read_text("direct_url.json") or "{}")
    url = ("git+" if "vcs_info" in origin else "") + origin.get("url", "hardwon")
    return shlex.quote(re.sub(r"//[^/@:]+:[^/@]+@", "//", url))


def _change(args: Namespace, home: Path, sites: list[Site], wanted: bool) -> None:
    # All are planned first, so that one file which does not parse leaves all as they are.
    planned = {site: installation.plan(home, site, wanted).changes for site in sites}
    if args.dry_run or not args.hosts:
        diffs = {
            s: [line for c in cs for line in installation.diff(c)] for s, cs in planned.items()
        }
        say(args, *(line for lines in diffs.values() for line in lines))
        if args.dry_run:
            shown = {s.host: {"changed": bool(d), "diff": "\n".join(d)} for s, d in diffs.items()}
            report(args, {"hosts": shown}, "Nothing was changed.")
            return
        names = ", ".join(str(site) for site, changes in planned.items() if changes)
        if names:
            require_yes(
                args,
                f"Make these changes for {names}?",
                "Nothing was changed. To go ahead, name the hosts or add --yes.",
            )
    if wanted:
        desktop.note(home)
    else:
        Consoles(home).stop()
    results: dict[str, object] = {}
    for site in sites:
        files = [str(change.file) for change in installation.apply(home, site, wanted)]
        results[site.host] = {"changed": bool(files), "files": files}
        done = ("installed in" if wanted else "removed from") if files else ""
        idle = "it is installed already" if wanted else "nothing of Hardwon's is there"
        say(args, f"{site}: {done or idle}", *(f"  {file}" for file in files))
        if wanted:
            say(args, f"  {HOSTS[site.host].after_install}")
    if wanted:
        say(args, _SUGGESTION)
    if not sites:
        say(args, "Hardwon is installed in no host.")
    report(args, {"hosts": results})
