"""A member with no supervisor. The real sync and the real curator's plans run in one process."""

import os
import time
import uuid
from pathlib import Path

from hardwon.actors.curator import decisions, notes, proposals
from hardwon.actors.curator.context import RequestContext
from hardwon.actors.curator.exchange import requests
from hardwon.console.exchange import team
from hardwon.console.exchange.session import Session
from hardwon.protocol.events import Place
from hardwon.protocol.exchange import SetTarget, Target
from hardwon.protocol.governance import Changes, Govern
from hardwon.protocol.notes import AddNotes, Note
from hardwon.storage import loading, memories, opening, projects
from hardwon.storage import proposals as stored_proposals

from .postgres import password_of


class Member:
    by, starts = "person", True  # It stands in for the client.

    def __init__(self, home, redactor):
        self.home, self.redactor = Path(home), redactor
        self.home.mkdir(parents=True, exist_ok=True)
        self.db = opening.prepare(self.home / "hardwon.db")
        self.db.execute("PRAGMA synchronous = OFF")
        self.commit(projects.add("/work/shop")[:-1])
        self.reader = opening.connect(self.home / "hardwon.db")
        self.session = Session(self, 1, self.reader)
        self.session.redactor = redactor

    def join(self, pg, database, project, role, rule=("knowledge",), **address):
        (passwords := self.home / "pgpass").write_text(f"*:*:*:{role}:{password_of(role)}\n")
        os.chmod(passwords, 0o600)
        address = pg.variables(database, role) | {"PGPASSFILE": str(passwords)} | address
        target = Target(name="team", identity=project, address=address, rule=rule)
        self.session.ask(SetTarget(target=target), object)
        return self

    def commit(self, statements):
        with self.db:
            self.db.execute("BEGIN")
            for statement in statements:
                self.db.executemany(*statement)

    def _carry_out(self, plan_of, request):
        place = Place(project=1, checkout="/work/shop")
        plan = plan_of(
            RequestContext(self.db, self.redactor, place, "person", "", time.time()), request
        )
        self.commit(plan.statements)
        return plan.answer(self.db)

    def ask(self, exchange, _expected):
        return self._carry_out(requests.plan, exchange.request)

    def stop(self, wait_s):
        """Here a supervisor would erase what was forgotten."""

    def sync(self):
        return team.sync(self.session)

    def remember(self, text, **fields):
        added = self._carry_out(
            notes.add_notes, AddNotes(notes=[Note(key="", text=text, **fields)])
        )
        return added.ids.get("")

    def govern(self, id_, action, **fields):
        request = Govern(request_id=uuid.uuid4().hex, id=id_, action=action, reason="r", **fields)
        return self._carry_out(proposals.decide if id_[0] == "p" else decisions.decide, request)

    def edit(self, id_, text):
        changes = Changes(conclusion=text)
        return self.govern(id_, "revise", revision=self.get(id_).revision, changes=changes)

    def get(self, id_):
        return memories.get(self.db, 1, id_)

    def conflicts(self):
        return stored_proposals.in_state(self.db, 1, "waiting")

    def view(self):
        """What all members must agree on."""
        found = loading.load(self.db, self.db.execute("SELECT number FROM memories"))
        return {m.id: (m.state, m.body.conclusion, m.expires_at) for m in found}

    def close(self):
        self.reader.close()
        self.db.close()
