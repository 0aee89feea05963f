"""What a scenario is handed."""

import random
from contextlib import suppress

from hardwon.protocol.errors import HardwonError

from .load import Load


class Unfit(Exception):
    """This machine cannot stage the scenario."""


class Trial:
    def __init__(self, shop, seed, short, is_timed):
        self.shop, self.lab, self.short = shop, shop.lab, short
        self._seed, self.random = seed, random.Random(seed)
        self.load = Load(shop, seed, is_timed, pause_s=0.25 if short else 0.05)
        self.ledger = self.load.ledger
        self.losses = set()  # The causes that `status` may count.
        self.remarks = []

    def begin(self):
        """So that even the shortest scenario has a memory to show, and one to keep back."""
        (module, id_), *_ = self.load.add_notes(3).items()
        self.load.revoke(id_, module)
        self.expect(self.ledger.withdrawn, "nothing could be revoked before the fault")

    def size(self, full, short):
        return short if self.short else full

    def each(self, variants):
        """The short form has one of them. Successive seeds go through all."""
        return self.size(variants, [variants[(self._seed - 1) % len(variants)]])

    def work(self):
        """Let the load go on for a while."""
        self.load.wait(hooks=self.size(40, 4), commands=self.size(2, 0))

    def expect(self, condition, violation):
        if not condition:
            self.ledger.violations.append(violation)

    def instead(self, remark):
        """Say which invariant cannot hold here, and what is checked in its place."""
        self.remarks.append(remark)

    def status(self):
        with suppress(HardwonError, OSError):
            return self.shop.status()

    def said_by(self, *command):
        done = self.lab.run(*command, cwd=self.shop.path)
        return done.stdout + done.stderr

    def log(self):
        return self.lab.log()
