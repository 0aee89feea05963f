"""Forget a memory, for the command and for the page."""

import math
import os
from collections.abc import Callable
from typing import NamedTuple

from ..protocol.errors import HardwonError
from ..protocol.governance import Erasure, Govern, Receipt
from ..protocol.messages import Dossier, Show
from .client import Client
from .markdown import places
from .skills.requests import files_of


class Copies(NamedTuple):
    """Where an erased text may still be."""

    backups: list[str]
    exports: list[str]
    banks: list[str]

    def named(self) -> list[str]:
        return [*self.backups, *self.exports, *self.banks]


def erase(
    client: Client, request: Govern, on_receipt: Callable[[Receipt], object]
) -> tuple[Receipt, Erasure, Copies]:
    client.settle()  # The spool may hold the text too.
    written = [file.path for file in files_of(client, request.id) if file.version]
    on_receipt(receipt := client.govern(request))
    client.stop(wait_s=math.inf)  # The supervisor erases as it leaves.
    if not (erasure := client.about_project(Show(id=receipt.id), Dossier).erasure):
        raise HardwonError(
            f"{receipt.id} is withdrawn, but not yet erased: the disk may be full, or another "
            "program has hardwon.db open. Mend that, and run this again."
        )
    from . import maintenance  # Here, because no other decision needs SQLite.

    backups = [*maintenance.copies(client.home), *filter(os.path.exists, written)]
    banks = maintenance.banks_holding(client.home, ids=[receipt.id, *receipt.twins])
    return receipt, erasure, Copies(backups, exports_of(client, receipt), banks)


def exports_of(client: Client, receipt: Receipt) -> list[str]:
    return places.holding(client.home, [receipt.id, *receipt.twins])
