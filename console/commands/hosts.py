"""`install` and `uninstall`."""

from argparse import Namespace

from ...bridges.hosts import HOSTS
from ..home import data_folder
from ..hook_command import install_client
from ..output import report


def install(args: Namespace) -> None:
    results: dict[str, object] = {}
    lines: list[str] = []
    for name in args.hosts:
        bridge = HOSTS[name]
        changed = bridge.install(install_client(data_folder(), name))
        file = bridge.settings_file()
        results[name] = {"file": str(file), "changed": changed}
        lines.append(
            f"{name}: {'hooks added to' if changed else 'the hooks are already in'} {file}"
        )
        lines.append(f"  {bridge.after_install}")
    report(args, {"hosts": results}, *lines)


def uninstall(args: Namespace) -> None:
    results: dict[str, object] = {}
    lines: list[str] = []
    for name in args.hosts:
        changed, file = HOSTS[name].uninstall(), HOSTS[name].settings_file()
        results[name] = {"file": str(file), "changed": changed}
        lines.append(f"{name}: {'hooks removed from' if changed else 'no hooks of ours in'} {file}")
    report(args, {"hosts": results}, *lines)
