"""Fill a database as 90 days of work would, but in a minute."""

import itertools
import random
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from sqlite3 import Connection

from msgspec import json

from hardwon.protocol import events as e
from hardwon.protocol.admin import Call
from hardwon.protocol.batches import Batch, Item
from hardwon.protocol.cases import Case, Entry
from hardwon.protocol.memory import Body, Draft, Fix, Source
from hardwon.protocol.packs import Held, Pack, Shown
from hardwon.storage import batches, cases, curation, cursors, ledger, tallies
from hardwon.storage.opening import connect
from hardwon.storage.statements import gathered
from tests.lab import missing

from . import scratch_project
from .texts import WORDS, text

DAYS, DAY_S = 90, 86_400
HOSTS = ("claude-code", "codex", "opencode")
LONGEST_CONVERSATION = "claude-code:longest"
# Of every 100 memories. One waits for a person.
KINDS = (
    *[("candidate", "fact")],
    *[("recovery", "fix")] * 10,
    *[("knowledge", "note")] * 19,
    *[("work", kind) for kind in ("request", "answer", "changes", "tests", "document")] * 14,
)
TURN = ("prompt", *["read", "edit", "passes", "passes"] * 4, "fails", "passes", "stop")
FAULTS, VARIANTS = 5_000, 500


@dataclass
class Seeder:
    db: Connection
    project: int
    checkout: str
    popular: str = ""
    rng: random.Random = field(default_factory=lambda: random.Random(1))
    began: float = field(default_factory=lambda: time.time() - DAYS * DAY_S + DAY_S)

    @contextmanager
    def writing(self):
        self.db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000;BEGIN"
        )
        yield
        self.db.execute("INSERT INTO search (search) VALUES ('optimize')")
        self.db.commit()

    def fill(self, events, memories):
        failures = self._events(events)
        self._memories(memories, failures)
        self._showings(failures)
        self._effects(failures)
        self._cases(failures)
        self._admin()
        self._history(memories // 50)
        days = [tallies.day_of(self.began + day * DAY_S) for day in range(DAYS)]
        timings = {
            tallies.Timing(self.project, day, ms): self.rng.randint(1, 100_000 // ms**2)
            for day in days
            for ms in range(8, 100)
        }
        self._write([*tallies.save(timings), cursors.save("capture", cursors.Cursor(events))])

    def _write(self, statements):
        for statement in gathered(statements):
            self.db.executemany(*statement)

    def _activity(self, step, n):
        path = f"{self.checkout}/src/{WORDS[n]}.py"
        match step:
            case "prompt":
                return e.Prompted(text=text(25))
            case "read":
                return e.Read(path=path)
            case "edit":
                return e.Edited(edits=(e.Edit(path=path, removed=(text(8),), added=(text(9),)),))
            case "passes":
                verdict = e.Verdict(outcome="success", passed=(0,))
                return e.Ran(command=f"make {WORDS[n]}", output=text(70), verdict=verdict)
            case "fails":
                verdict = e.Verdict(outcome="failure", fault=fault(n), suspects=(0,))
                return e.Ran(command="python app.py", output=missing(f"pkg_{n}"), verdict=verdict)
            case _:
                return e.Stopped(answer=text(60))

    def _events(self, total):
        """Returns (seq, at, conversation, the number of its fault) of each failure."""
        pool = {
            step: [
                json.encode(self._activity(step, n)).decode()
                for n in range(FAULTS if step == "fails" else VARIANTS)
            ]
            for step in set(TURN)
        }
        place = json.encode(e.Place(project=self.project, checkout=self.checkout)).decode()
        where = f'"place":{place},"cwd":{json.encode(self.checkout).decode()}'
        outcomes, failures = {"passes": "success", "fails": "failure"}, []
        pause = (time.time() - self.began) / total

        def rows():
            steps = zip(range(1, total + 1), itertools.cycle(TURN), self._conversations(total))
            for seq, step, conversation in steps:
                at, n = self.began + seq * pause, seq // len(TURN) % VARIANTS
                if step == "fails":  # A few faults are met again and again.
                    failures.append(
                        (seq, at, conversation, n := int(FAULTS ** self.rng.random()) - 1)
                    )
                body = (
                    f'{{"at":{at},"host":"{conversation.partition(":")[0]}",'
                    f'"conversation":"{conversation}",{where},"activity":{pool[step][n]}}}'
                )
                kind = "command" if step in outcomes else step
                outcome = outcomes.get(step, "completed")
                yield seq, self.project, conversation, f"call_{seq:024}", at, kind, outcome, body

        self.db.executemany(
            "INSERT INTO events (seq, project, conversation, call, digest, at, kind, outcome, task,"
            " body) VALUES (?, ?, ?, ?, hex(randomblob(12)), ?, ?, ?, '', ?)",
            rows(),
        )
        self.db.executemany(
            "INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?, 'python app.py', ?, 0)",
            [(self.project, fault(n).key, c, seq, fault(n).line) for seq, _, c, n in failures],
        )
        return failures

    def _conversations(self, total):
        yield from itertools.repeat(LONGEST_CONVERSATION, total // 50)
        for n in itertools.count():
            name = f"{HOSTS[n % len(HOSTS)]}:{self.rng.getrandbits(128):032x}"
            yield from itertools.repeat(name, len(TURN) * self.rng.randint(1, 8))

    def _memories(self, total, failures):
        def draft(number):
            tier, kind = ("work", "order") if number % 5_000 == 99 else KINDS[number % len(KINDS)]
            seq, at, conversation, n = failures[number * len(failures) // total]
            body = Body(kind=kind, title=text(6), conclusion=sentences(3))
            if is_fix := kind == "fix":
                fix = Fix(steps=(f"pip install {text(2)}",))
                if number % 3 == 0:
                    fix = Fix(passed_as="uv run app.py", replacement="uv run")
                line = fault(n).line
                body = Body(kind=kind, title=line, command="python app.py", error=line, fix=fix)
            source = Source(
                label=str(seq),
                evidence="tool_success" if is_fix else "reported",
                at=at,
                host=conversation.partition(":")[0],
                conversation=conversation,
                events=(seq, seq + 1),
            )
            key = fault(n).key if is_fix else None
            return Draft(
                fingerprint=str(number),
                tier=tier,
                origin="agent",
                body=body,
                fault=key,
                source=source,
            )

        for first in range(0, total, 5_000):
            drafts = [draft(number) for number in range(first, min(first + 5_000, total))]
            self._write(curation.add(self.project, drafts))
        self.db.execute(
            "UPDATE memories SET state = 'revoked' WHERE number % 500 = 15 AND origin = 'agent'"
        )
        self.db.execute(
            "UPDATE memories SET state = 'disputed' WHERE number % 2000 = 16 AND origin = 'agent'"
        )

    def _showings(self, failures):
        """Each failure has a pack, and so has the prompt of its turn."""
        fixes = [id_ for (id_,) in self.db.execute("SELECT id FROM memories WHERE kind = 'fix'")]
        self.popular, showings, packs = fixes[0], [], []
        for number, (seq, at, conversation, n) in enumerate(failures):
            id_, line = self.popular if number % 5 == 0 else self.rng.choice(fixes), fault(n).line
            why = "is for this fault"
            card = Shown(
                key=id_, memory=id_, revision=1, form="card", title=line, characters=240, why=why
            )
            held = Held(memory=id_, title=line, why=why, rule="it is in the context already")
            showings.append((at, self.project, self.checkout, conversation, id_, id_))
            for event, pack in (
                (seq - TURN.index("fails"), Pack(at=at, held=[held])),
                (seq, Pack(at=at, shown=[card])),
            ):
                packs.append((event, self.project, json.encode(pack).decode()))
        self.db.executemany("INSERT INTO packs VALUES (?, ?, 'own', 0, ?)", packs)
        self.db.executemany(
            "INSERT INTO showings (at, project, checkout, conversation, agent, key, memory,"
            " revision, form, characters) VALUES (?, ?, ?, ?, '', ?, ?, 1, 'card', 240)",
            showings,
        )
        self._write(  # It has also worked again and again.
            curation.add_sources(self.project, [("1", source)])
            for seq, at, conversation, _ in failures[::50]
            for source in [
                Source(
                    label=f"again {seq}",
                    evidence="tool_success",
                    at=at,
                    conversation=conversation,
                    events=(seq, seq + 1),
                )
            ]
        )

    def _effects(self, failures):
        """Each failure is a stretch, of up to 120 calls. Every third card is declared used."""
        self.db.executemany(
            "INSERT INTO failures (event, project, conversation, agent, fault, at, day)"
            " VALUES (?, ?, ?, '', ?, ?, ?)",
            [
                (s, self.project, c, fault(n).key, at, tallies.day_of(at))
                for s, at, c, n in failures
            ],
        )
        rng = random.Random(2)
        self.db.executemany(
            "UPDATE failures SET is_first = 1, card = ?, calls = ? WHERE event = ?",
            [
                (rng.randrange(3), int(120 ** rng.random()) if rng.random() < 0.6 else None, seq)
                for seq, *_ in failures
            ],
        )
        self.db.execute("UPDATE showings SET used_at = at WHERE number % 3 = 0")

    def _cases(self, failures):
        def case(seq, at, conversation, n):
            kind = "delivery" if seq % 3 else "failure"
            entry = Entry(label="1", at=at, by="hardwon", conversation=conversation, events=(seq,))
            opened = Case(id=f"c_{seq:012x}", kind=kind, title=fault(n).line)
            return cases.extend(self.project, opened, entry)

        self._write(each for failure in failures[::2] for each in case(*failure))

    def _admin(self):
        for n in range(DAYS * 10):
            at, packet = self.began + n * DAY_S / 10.2, f"k_{n:012x}"
            self.db.execute(
                "INSERT INTO packets VALUES (?, ?, 'codex', ?, ?, 'reviewed', '', '[]')",
                (packet, self.project, at, json.encode({"text": text(2_000)}).decode()),
            )
            call = Call(
                id=str(n),
                project=self.project,
                packet=packet,
                at=at,
                provider="codex",
                model="",
                reserved=self.rng.randint(2_000, 20_000),
                state="ended",
                ending="answered",
                ended_at=at + 20,
            )
            self._write([ledger.save(call)])

    def _history(self, files):
        items = [
            Item(material="document", name=f"{n}.md", stamp="1", size=900) for n in range(files)
        ]
        for n in range(3):
            batch = Batch(
                id=f"b_{n}",
                project=self.project,
                checkout=self.checkout,
                state="done",
                at=self.began,
            )
            self._write(batches.add(batch, items, []))
        self.db.execute("UPDATE batch_items SET failure = ''")
        self.db.execute("UPDATE batches SET memories_before = (number - 1) * ?", (files * 10,))


@contextmanager
def seeded_project(fill):
    """`fill` is given a seeder and the project, while no supervisor runs."""
    with scratch_project() as shop:
        project = shop.status().project
        shop.lab.stop()
        with closing(connect(shop.lab.data / "hardwon.db")) as db:
            seeder = Seeder(db, project, str(shop.path))
            with seeder.writing():
                fill(seeder, shop)
        shop.popular, shop.longest = seeder.popular, LONGEST_CONVERSATION
        shop.settle()
        yield shop


def fault(n):
    line = f"ModuleNotFoundError: No module named 'pkg_{n}'"
    return e.Fault(key=f"{n:024x}", line=line, kind="missing", subject=f"pkg_{n}")


def sentences(number):
    return " ".join(f"{text(6).capitalize()}, {text(7)}." for _ in range(number))
