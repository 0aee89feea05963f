"""Make the hosts' skill folders say what the store says.

Only the file itself is trusted to tell whose it is. So a kill between a write and its commit
loses nothing, and the next call ends the work.
"""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from ....protocol import skill_text
from ....protocol.errors import HardwonError
from ....protocol.memory import Memory
from ....storage import memories, skill_files
from ....storage.skill_files import Placed
from ....storage.statements import Statement, gathered
from ...files import read_skill, remove_drafts, replace_file

RETRY_S = 60  # After a trouble, which the user may mend without a word.

_TO_REPLACE = "Move it away, and Hardwon will write its own."
_TO_REMOVE = "Hosts still load it: delete it if you do not want that."


def bring_in_line(db: sqlite3.Connection) -> list[Statement]:
    """It blocks. The caller commits what it returns, and runs no two at once."""
    return gathered([_settle(db, placed) for placed in skill_files.due(db)])


def _settle(db: sqlite3.Connection, placed: Placed) -> Statement:
    memory = memories.wherever(db, placed.memory)
    wanted = memory.revision if memory.state == "active" and not memory.hold else 0
    try:
        if wanted:
            _write(db, placed, memory)
        else:
            _remove(placed)
    except HardwonError as error:
        trouble = str(error)
    except OSError as error:
        trouble = (
            f"It could not be {'written' if wanted else 'removed'}: {error.strerror or error}. "
            "Mend that, and Hardwon will try again."
        )
    else:
        if memory.state == "forgotten":
            return skill_files.drop(placed)
        return skill_files.settle(placed._replace(version=wanted, trouble=""), wanted, None)
    return skill_files.settle(placed._replace(trouble=trouble), wanted, RETRY_S)


def _write(db: sqlite3.Connection, placed: Placed, memory: Memory) -> None:
    checkout = Path(os.path.realpath(placed.checkout))
    if not checkout.is_dir():
        raise HardwonError("Its checkout is gone. Hardwon will write it if that comes back.")
    if checkout == Path(os.path.realpath(Path.home())):
        raise HardwonError(
            "From the home folder, hosts would load it in every project. "
            "Promote it in a project's own folder."
        )
    if not (file := _inside(placed)):
        raise HardwonError(
            "A link leads it out of the checkout, or to another file. "
            "Remove the link, and Hardwon will write it."
        )
    text = skill_text.render(memory.body, memory.id, memory.revision)
    if (present := read_skill(file)) is not None:
        owner, _ = skill_text.unedited(present) or ("", 0)
        # What a withdrawn skill of this name has left behind may give way.
        if owner != memory.id and not skill_files.is_withdrawn(db, owner):
            raise HardwonError(f"{_whose(present, memory.id)} {_TO_REPLACE}")
    _make_folder(file.parent, checkout)
    remove_drafts(file)
    if (present or "").replace("\r\n", "\n") != text:
        replace_file(file, text.encode(), mode_if_new=0o644)


def _remove(placed: Placed) -> None:
    if not (file := _inside(placed)):
        return
    if (present := read_skill(file)) is not None:
        owner, _ = skill_text.unedited(present) or ("", 0)
        if owner != placed.memory:
            # Nothing is amiss if it is another skill's, or was the user's from the start.
            if not owner and (placed.version or placed.memory in present):
                raise HardwonError(f"{_whose(present, placed.memory)} {_TO_REMOVE}")
            return
        file.unlink()
    remove_drafts(file)
    if file.parent.name == placed.name:
        with suppress(OSError):  # It is gone, or holds files of the user's.
            file.parent.rmdir()


def _inside(placed: Placed) -> Path | None:
    """The file without links, unless they lead astray. A cloned repository may bring any."""
    file = Path(os.path.realpath(placed.path))
    is_inside = file.is_relative_to(os.path.realpath(placed.checkout))
    return file if is_inside and file.name == skill_text.FILE else None


def _whose(text: str, id_: str) -> str:
    if sealed := skill_text.unedited(text):
        return f"It is another skill of that name ({sealed[0]}), perhaps a teammate's."
    return "It was edited by hand." if id_ in text else "Hardwon did not write it."


def _make_folder(folder: Path, checkout: Path) -> None:
    """They are the project's, and so not as private as the supervisor's umask would have them."""
    if folder != checkout and not folder.is_dir():
        _make_folder(folder.parent, checkout)
        folder.mkdir()
        folder.chmod(0o755)
