"""`install` and `uninstall`."""

from argparse import Namespace
from collections.abc import Callable

from ...bridges.hosts import HOSTS
from ...protocol.bridge import Bridge
from ..home import data_folder
from ..hook_command import install_in
from ..output import report, say


def install(args: Namespace) -> None:
    def add(bridge: Bridge) -> tuple[bool, str]:
        changed = install_in(bridge, data_folder())
        done = (
            "MCP server registered, and hooks added to" if changed else "the hooks are already in"
        )
        return changed, f"{done} {bridge.settings_file()}\n  {bridge.after_install}"

    _for_each_host(args, add)


def uninstall(args: Namespace) -> None:
    def remove(bridge: Bridge) -> tuple[bool, str]:
        changed = bridge.uninstall()
        done = "hooks removed from" if changed else "no hooks of ours in"
        return changed, f"{done} {bridge.settings_file()}"

    _for_each_host(args, remove)


def _for_each_host(args: Namespace, edit: Callable[[Bridge], tuple[bool, str]]) -> None:
    """Each is reported as it is done, since the next may be refused."""
    results: dict[str, object] = {}
    for name in args.hosts:
        changed, text = edit(HOSTS[name])
        results[name] = {"file": str(HOSTS[name].settings_file()), "changed": changed}
        say(args, f"{name}: {text}")
    report(args, {"hosts": results})
