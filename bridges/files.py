"""Reading and writing files that another program may be using."""

import os
import shutil
import tempfile
from pathlib import Path


def read_tail(path: str | None, length: int) -> bytes:
    """The end of a host's transcript, or nothing if there is none to be read."""
    if not (path and os.path.isfile(path)):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - length, 0))
            return file.read(length)
    except OSError:
        return b""


def replace_file(file: Path, content: bytes) -> None:
    """All at once, through a symbolic link if it is one, and with the permissions it had."""
    file = Path(os.path.realpath(file))
    file.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as writing:
            writing.write(content)
            writing.flush()
            os.fsync(descriptor)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
