"""The process that syncs a project for the envoy: `hardwon exchange HOME PROJECT`."""

import importlib
import logging
from pathlib import Path

from ...actors.runtime.crashes import describe, trace
from ...protocol.errors import HardwonError
from ...storage import targets
from ..client import Client
from ..helper_process import begin_as_helper
from .session import open_session

log = logging.getLogger(__name__)


def main(folder: str, project: int) -> int:
    home, status = Path(folder), 0
    begin_as_helper(home, status_if_left_alone=1)
    with open_session(Client(home, "/", by="person", starts=False), project) as session:
        for target in (each for each in targets.of(session.db, project).values() if each.is_on):
            try:
                # Each has the module of its name, which imports that target's client.
                importlib.import_module(f".{target.name}", __package__).sync(session)
            except HardwonError:  # `status` has it.
                status = 1
            except Exception as error:
                log.error("syncing %s failed: %s\n%s", target.name, describe(error), trace(error))
                status = 1
    return status
