"""The files of a checkout, each with the reason, if there is one, why it is not to be read."""

import os
from collections.abc import Callable, Iterator

from ...protocol import paths
from . import git, names, texts
from .gitignore import is_ignored, rules_in


def walk(checkout: str, forbids: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """A folder that is left out is named once. `forbids` says why a path may never be read."""
    outer = [rule for file in git.exclude_files(checkout) for rule in rules_in(file, "")]
    waiting = [("", outer)]
    while waiting:
        folder, rules = waiting.pop()
        rules = [*rules, *rules_in(os.path.join(checkout, folder, ".gitignore"), folder)]
        try:
            with os.scandir(os.path.join(checkout, folder)) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield folder or "./", texts.unreadable(error)
            continue
        for entry in (entry for entry in entries if entry.name != ".git"):
            is_folder = entry.is_dir(follow_symlinks=False)
            path = folder + entry.name + ("/" if is_folder else "")
            why = forbids(paths.join(checkout, folder, entry.name))
            if not why:
                why = ".gitignore" if is_ignored(path, rules) else _against(entry, path, checkout)
            if is_folder and not why:
                waiting.append((path, rules))
            else:
                yield path, why


def _against(entry: os.DirEntry[str], path: str, checkout: str) -> str:
    is_folder = path.endswith("/")
    # The second is for a junction on Windows.
    if entry.is_symlink() or (is_folder and paths.real(entry.path) != paths.canonical(entry.path)):
        leads_out = paths.is_absolute(paths.in_checkout(paths.real(entry.path), checkout))
        return "a link out of the checkout" if leads_out else "a link within the checkout"
    if not is_folder:
        return "secret" if names.is_secret(path) else names.against_file(path)
    if git.is_repository(entry.path):
        return "another repository"
    if os.path.exists(os.path.join(entry.path, "pyvenv.cfg")):
        return "dependencies"
    return names.against_folder(path[:-1])
