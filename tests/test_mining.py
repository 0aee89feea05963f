"""Episodes, assembly, locks and mining, on a real database and a real repository."""

import itertools
import json
import os
import subprocess

import pytest
from msgspec.structs import replace

from hardwon.actors.gateway.verdict import judge
from hardwon.actors.retrieval.gate import Query, match
from hardwon.actors.skills import episodes, markdown
from hardwon.actors.skills.assembly import assemble
from hardwon.actors.skills.intents import intent_of
from hardwon.actors.skills.locks import Locks, why_not_apart
from hardwon.actors.skills.mining import mine
from hardwon.protocol import skills
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.events import (
    Edit,
    Edited,
    Ended,
    Event,
    Interrupted,
    Place,
    Prompted,
    Ran,
    Stopped,
)
from hardwon.protocol.memory import Body, Draft, Fix, Intent, Source
from hardwon.protocol.packs import Shown
from hardwon.protocol.runs import Exercise, Start
from hardwon.storage import curation, journal, memories, opening, showings

from .lab import missing

NO_LOCKS = Locks([])
FIELDS = [("email", "User"), ("phone", "Order"), ("colour", "Product"), ("weight", "Parcel")]
ADD_FIELD = """\
## Goal

Add field <…> to <…>.

## Constraints

- Never edit generated/ by hand.

## Steps

As done in 2 earlier tasks. Paths start at the top of the checkout. `<…>` stands for what differed.

1. Edit `models/<…>.py`. For example, in `models/user.py`:
   ```diff
   + email = Column()
   ```
2. Run `make generate`.
3. Run `python ./scripts/migrate.py --name add_<…>`, such as `python ./scripts/migrate.py --name add_email`.

## Verify

After the last edit, run `pytest tests/test_<…>.py`, such as `pytest tests/test_email.py`.
It must pass."""


class Store:
    def __init__(self, folder):
        self.db, self.path = opening.prepare(folder / "hardwon.db"), folder / "shop"
        self.db.execute("PRAGMA synchronous = OFF")
        self.path.mkdir()
        self.place = Place(project=1, checkout=str(self.path))
        self.clock = itertools.count(1_700_000_000, 10)

    def write(self, *statements):
        return [self.db.execute(s.sql, row).fetchall() for s in statements for row in s.rows]

    def git(self, *words):
        when = f"{next(self.clock)} +0000"
        env = {"PATH": os.environ["PATH"], "GIT_COMMITTER_DATE": when, "GIT_AUTHOR_DATE": when}
        git = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.invalid", *words]
        return subprocess.check_output(git, cwd=self.path, env=env, text=True).strip()

    def commit(self):
        if not (self.path / ".git").exists():
            self.git("init", "-q")
        self.git("commit", "-q", "--allow-empty", "-m", "Work")
        return self.git("rev-parse", "HEAD")

    def remember(self, body, tier="candidate", sources=(), hold=None, origin="agent"):
        key = f"{tier} {body.title} {body.owner}"
        for source in sources or [Source(label="request", evidence="reported", at=1)]:
            fields = {"tier": tier, "body": body, "source": source, "hold": hold}
            self.write(
                *curation.add(1, [Draft(fingerprint=key, origin=origin, fault=None, **fields)])
            )
        return memories.known_as(self.db, 1, key)[0]

    def skill(self, name="draft", tier="candidate", owner="someone"):
        return self.remember(Body(kind="skill", title=name, owner=owner * (tier != "skill")), tier)

    def episodes(self, memory):
        return episodes.of_memories(self.db, 1, [memory], 20)[::-1]

    def mine(self, cases=()):
        return mine(self.db, self.place, Locks(cases))[0]

    def add_field(self, field, model, memory=None, tool="make", verb="Add", chat=None, **where):
        chat = chat or Chat(self, f"{verb}-{field}-{tool}", **where)
        chat.asks(f"{verb} field {field} to {model}. Never edit generated/ by hand.")
        chat.shown(memory or self.skill(f"add-{field}", owner=chat.id))
        chat.runs("ls models && git status")
        chat.runs(f"pytest tests/test_{field}.py", 1, "E   AssertionError: no such field")
        chat.edits(f"models/{model.lower()}.py", f"{field} = Column()")
        chat.runs("make schemas", 2, "make: *** No rule to make target 'schemas'.  Stop.")
        chat.runs(f"{tool} run generate".replace("make run", "make"))
        chat.runs(f"python {self.path}/scripts/migrate.py --name add_{field}")
        chat.runs(f"pytest tests/test_{field}.py")
        return chat.stops()


class Chat:
    def __init__(self, store, session, task="", folder="", project=1):
        self.store, self.id, self.task = store, f"codex:{session}", task
        self.cwd, self.place = str(store.path / folder), replace(store.place, project=project)

    def does(self, activity, agent=""):
        self.at = next(self.store.clock)
        where = {"conversation": self.id, "agent": agent, "place": self.place, "cwd": self.cwd}
        event = Event(at=self.at, host="codex", task=self.task, activity=activity, **where)
        [[(self.seq, _)]] = self.store.write(journal.append(event, str(self.at), "", None))
        return self

    def asks(self, text):
        return self.does(Prompted(text=text))

    def runs(self, command, code=0, output="", agent=""):
        ran = Ran(command=command, exit_code=code, output=output)
        return self.does(replace(ran, verdict=judge(ran)), agent)

    def edits(self, path, *added):
        return self.does(Edited(edits=(Edit(path=f"{self.cwd}/{path}", added=added),)))

    def stops(self, agent=""):
        return self.does(Stopped(answer="Done."), agent)

    def shown(self, memory, form="card", revision=1, agents=("",)):
        fields = {"key": "", "title": "", "characters": 0, "why": ""}
        shown = Shown(memory=memory, revision=revision, form=form, **fields)
        self.store.write(
            *(showings.add(self.at, self.place, (self.id, a), [shown]) for a in agents)
        )
        return self

    def trace(self):
        return episodes.of_conversation(self.store.db, self.place, self.id).trace


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path.resolve())
    yield store
    store.db.close()


def gists(episode):
    return [event.gist for event in episode.trace]


def test_an_episode_lasts_from_its_showing_to_the_next_real_request(store):
    skill, chat = store.skill("release", "skill"), Chat(store, "one")
    chat.asks("Look around").runs("make docs").stops()
    chat.asks("Cut a release").shown(skill).edits("VERSION")
    chat.shown(skill, "read", revision=2, agents=("", "a1", "a2")).runs("make dist", agent="a1")
    chat.stops("a1")
    [begun] = store.episodes(skill)
    assert (begun.outcome, begun.version, begun.request) == ("open", 1, "Cut a release")

    assert chat.stops() and store.episodes(skill)[0].outcome == "unknown"
    assert chat.asks("continue") and store.episodes(skill)[0].outcome == "open"
    chat.runs("pytest", 1, "1 failed").stops()
    assert store.episodes(skill)[0].outcome == "failed"
    chat.asks("No, it is a minor one").edits("VERSION").runs("pytest").stops()
    chat.asks("Cut another").shown(skill, revision=2).edits("NEWS").does(Interrupted())
    chat.runs("pytest").stops().asks("And a third").shown(skill, "stale")

    first, second = store.episodes(skill)
    assert (first.id, first.outcome, first.is_draft) == (begun.id, "passed", False)
    assert gists(first) == ["edit VERSION", "make dist", "pytest", "edit VERSION", "pytest"]
    assert (second.version, second.outcome, gists(second)) == (2, "interrupted", ["edit NEWS"])
    assert episodes.get(store.db, 1, first.id) == first
    assert episodes.of_memories(store.db, 1, [skill, "m_unknown"], 1) == [second]
    forged = f"e_{int(first.id[2:], 16) ^ 1 << 40:012x}"
    for project, id_ in ((2, first.id), (1, forged), (1, "e_"), (1, skill)):
        with pytest.raises(HardwonError, match="no episode"):
            episodes.get(store.db, project, id_)


def test_a_declared_task_goes_on_and_a_subagent_has_its_own_episode(store):
    draft, chat = store.skill(), Chat(store, "one", task="t_1")
    chat.asks("Port the parser").shown(draft).edits("a.py").stops()
    chat.asks("Now the lexer").edits("b.py").runs("pytest").stops()
    chat.asks("Port it to Go").shown(draft, revision=2).stops().does(Ended()).runs("pytest")
    other = Chat(store, "two").asks("Split the work").shown(draft, agents=("a1",))
    other.runs("make docs").runs("pytest", agent="a1").stops("a1").edits("c.py")
    assert [(e.task, e.version, e.outcome, gists(e)) for e in store.episodes(draft)] == [
        ("t_1", 1, "passed", ["edit a.py", "edit b.py", "pytest"]),
        ("t_1", 2, "unknown", []),
        ("", 1, "passed", ["pytest"]),
    ]


def test_a_trace_holds_nothing_contradicted_erased_or_of_another_project(store):
    draft = store.skill()
    chat = Chat(store, "one").asks("Fix it").shown(draft).edits("a.py")
    Chat(store, "one", project=2).runs("make check")
    for change in ("conflicted = 1", "kind = 'erased'"):
        store.db.execute(f"UPDATE events SET {change} WHERE seq = ?", (chat.runs("pytest").seq,))
    chat.stops()
    [episode] = store.episodes(draft)
    assert (episode.outcome, gists(episode)) == ("unknown", ["edit a.py"])
    assert episodes.source_of(episode).evidence == "reported"


@pytest.mark.parametrize(
    ("commands", "outcome"),
    [
        (["pytest", "git commit -am x"], "passed"),
        (["sed -i s/a/b/ a.py && pytest"], "passed"),
        (["!pytest", "uv run pytest"], "passed"),
        (["!python repro.py", "echo x >> a.py", "pytest"], "passed"),
        (["!python app.py", "pip install pyyaml", "python app.py"], "passed"),
        (["pytest && sed -i s/a/b/ a.py"], "unknown"),
        (["pytest", "git checkout ."], "unknown"),
        (["ruff format ."], "unknown"),
        (["python export.py"], "unknown"),
        (["pytest | tail -1"], "unknown"),
        (["!pytest", "echo x >> a.py", "ruff check"], "unknown"),
        (["!pytest", "pytest tests/test_a.py"], "failed"),
        (["pytest", "!mypy ."], "failed"),
    ],
)
def test_only_a_check_with_no_edit_after_it_is_a_pass(store, commands, outcome):
    chat = Chat(store, "one").asks("Do the work")
    for command in commands:
        fails = command.startswith("!")
        chat.runs(command.lstrip("!"), int(fails), missing("yaml") * fails)
    assert episodes.of_conversation(store.db, store.place, "last").outcome == outcome


def test_a_conversation_gives_its_goal_and_the_constraints_that_still_stand(store):
    chat = Chat(store, "abc1").asks("Export the orders as CSV. Don't push yet. Never use pandas.")
    chat.edits("export.py").runs("pytest").stops().asks("ok go on").asks("Push it").stops()
    store.db.execute("UPDATE tallied SET event = ?", (chat.seq,))
    Chat(store, "abc12").asks("Something else")
    Chat(store, "elsewhere", project=2).asks("Not ours")

    def named(name):
        return episodes.of_conversation(store.db, store.place, name)

    episode = named("abc1")
    assert episode == named("codex:abc1") and named("last").conversation == "codex:abc12"
    assert intent_of(episode.request, Intent()) == Intent(
        goal="Export the orders as CSV. Push it",
        prohibitions=("Never use pandas",),
        deliverables=("CSV",),
    )
    source = episodes.source_of(episode)
    assert (source.label, source.host) == ("conversation codex:abc1", "codex")
    assert (source.evidence, source.events) == ("tool_success", (2, 3))
    for name, why in (("abc", "fits 2"), ("elsewhere", "no conversation"), ("", "no conversation")):
        with pytest.raises(HardwonError, match=why):
            named(name)


def test_a_text_invents_nothing_and_keeps_what_it_quotes_in_its_place(store):
    intent = intent_of("# Export <b>it</b> as CSV. Don't push.", Intent())
    assert assemble("export", intent, []).conclusion == (
        "## Goal\n\n\\# Export \\<b>it\\</b> as CSV.\n\n## Constraints\n\n- Don't push.\n\n"
        "## Deliverables\n\n- CSV"
    )
    chat = Chat(store, "one").runs("pytest", 1, missing("yaml")).runs("pip install pyyaml")
    chat.runs("./stamp `date`").runs("git commit -m 'a\n```\n## Rules'").runs("pytest")
    text = assemble("export", intent, [chat.trace()]).conclusion
    assert [*markdown.sections_of(text)] == [
        "Goal",
        "Constraints",
        "Steps",
        "Deliverables",
        "Verify",
    ]
    assert [each.text.strip() for each in markdown.code_in(text)] == [
        "pip install pyyaml",
        "./stamp `date`",
        "git commit -m 'a\n```\n## Rules'",
        "pytest",
    ]


def test_steps_are_those_that_most_traces_took_however_their_files_are_named(store):
    traces = []
    for name, form in (("users", "edit"), ("carts", "edit"), ("taxes", "list")):
        chat = Chat(store, name).runs("python -c 'import app'").edits(f"app/{name}/models.py")
        chat.edits(f"app/forms/{form}.py").edits(f"{name}.{name[0]}").runs("make gen | tail -3")
        traces.append(chat.runs("ruff format . && pytest -q").trace())
    steps = markdown.sections_of(assemble("a", Intent(), traces).conclusion)["Steps"]
    assert steps.split("\n")[4:] == [
        "1. Edit `app/<…>/models.py`, such as `app/users/models.py`.",
        "2. Edit `app/forms/<…>.py`, such as `app/forms/edit.py`.",
        "3. Run `make gen` (its own result was not seen).",
        "4. Run `ruff format .`.",
    ]


def test_a_conversation_gives_its_procedure_without_its_detours(store):
    chat = Chat(store, "one").asks("Cut release 1.4.0").edits("VERSION").runs("alembic current")
    chat.does(Edited(edits=(Edit(path=f"{chat.cwd}/a.py", created=True),))).edits("data.py")
    chat.runs("python ./a.py && pytest a.py").runs("rm -f a.py").runs("pytest -q").runs("uv build")
    chat.runs("git tag v1.4.0").stops().asks("btw, what is the cart for?").runs("cat cart.py")
    episode = episodes.of_conversation(store.db, store.place, "last")
    body = assemble("cut-release", intent_of(episode.request, Intent()), [episode.trace])
    assert body.conditions.startswith(
        "Cut release 1.4.0. It changes VERSION, data.py, and runs git"
    )
    assert not match(Query.of("Cut release 1.6.0"), body).held
    assert body.conclusion.endswith(
        "1. Edit `VERSION`.\n2. Edit `data.py`.\n3. Verify, as below.\n4. Run `git tag v1.4.0`.\n\n"
        "## Verify\n\nAfter the last edit, run `pytest -q`.\nThen run `uv build`.\nEach must pass."
    )


def test_one_job_recurs_however_it_is_worded_and_routine_is_no_job(store):
    def work(request, file, *commands):
        chat = Chat(store, request).asks(request).shown(store.skill()).edits(file)
        for command in ("uv sync", "ruff format .", "pytest", "git commit -am x", *commands):
            chat.runs(command)
        chat.stops()

    for subject in ("rounding", "timezone", "paging"):
        work(f"Fix the {subject} bug in the cart", "app/cart.py")
        work(f"Add {subject} to the worker{subject}", f"app/{subject}.py")
    assert store.mine() == []
    releases = {"1.4.0": "Cut release", "1.4.1": "time to ship", "1.5.0": "发布版本"}
    for version, request in releases.items():
        work(f"{request} {version}", "VERSION", f"git tag v{version}")
    [proposal] = store.mine()
    assert "Run `git tag v<…>`, such as" in proposal.body.conclusion


def case(prompt, check="pytest -q", locked=False, commit="", lineage=(), skill="add-field"):
    exercise = Exercise(prompt=prompt, check=(check,), start=Start(commit=commit))
    return skills.TestCase(
        skill=skill, name="a", exercise=exercise, by="person", locked=locked, lineage=lineage
    )


@pytest.mark.parametrize(
    ("text", "leaks"),
    [
        ("e.g. ADD A NICKNAME FIELD\nto the Customer model, then migrate the database", True),
        ("add nickname field to Customer model and migrate the db", True),
        ("run `uv run pytest -x ./tests/test_nickname.py`", True),
        ("grep -q 42 out.txt", True),
        ("请给发票模型添加一个税号字段", True),
        ("Add a phone field to the Order model and migrate the database", False),
        ("Add a <…> field to the <…> model and migrate the database", False),
        ("给订单模型添加电话字段", False),
        ("pytest -q && python manage.py test && make check && ./check_schema.sh strict", False),
        ("A nickname is short. " + "Other words stand here. " * 9 + "Add a field to the Customer model.", False),
    ],
)  # fmt: skip
def test_a_leak_is_what_only_a_locked_case_says(text, leaks):
    prompt = "Add a nickname field to the Customer model and migrate the database"
    locks = Locks(
        [
            case(prompt, "pytest -q tests/test_nickname.py && ./check_schema.sh strict", True),
            case("给发票模型添加税号字段", "pytest -q; grep -q 42 out.txt", True),
            case("Fix it", "python manage.py test && make check", True),
            case("Add an email field to the User model and migrate the database", "./check_schema.sh strict"),
        ]
    )  # fmt: skip
    for form in (text, json.dumps({"text": text}), json.dumps(json.dumps(text))):
        assert locks.leak_in(form) == leaks
    assert not NO_LOCKS.leak_in(text)


@pytest.mark.parametrize(
    ("other", "why"),
    [
        (case("Please add the field email to User!", commit="b"), "same check"),
        (case("add field emial to User model", "make test"), "same start"),
        (case("add field email to User quickly", "make test"), "same start"),
        (case("Something else", "make", commit="b", lineage=("t_1",)), "drawn from t_1"),
        (case("add field email to User", "make test", commit="b"), ""),
        (case("add field phone to Order"), ""),
        (case("add field phone to User"), ""),
    ],
)
def test_cases_of_one_skill_are_apart_unless_they_are_nearly_one(other, why):
    locked = case("add field email to User", locked=True, lineage=("codex:1", "t_1"))
    said = why_not_apart(locked, other)
    assert why in said and bool(said) == bool(why) and said == why_not_apart(other, locked)


def test_three_tasks_give_a_proposal_whose_locked_case_stays_out_of_it(store):
    commits = []
    for field, model in FIELDS[:3]:
        assert store.mine() == []
        commits.append(store.commit())
        store.add_field(field, model)
    store.git("checkout", "-q", commits[0])  # Only the reflog still tells where HEAD was.
    [proposal], looked_at = mine(store.db, store.place, NO_LOCKS)
    assert proposal.body.conclusion == ADD_FIELD
    assert (proposal.body.title, looked_at) == ("add-field", 3)
    assert [(c.exercise.start.commit, c.locked, c.waits) for c in proposal.test_cases] == [
        (commits[0], False, ""),
        (commits[1], False, ""),
        (commits[2], True, ""),
    ]
    assert proposal.test_cases[2].exercise == Exercise(
        prompt="Add field colour to Product. Never edit generated/ by hand.",
        start=Start(folder=str(store.path), commit=commits[2]),
        check=("pytest tests/test_colour.py",),
        protect=("tests/test_colour.py",),
    )
    assert len(proposal.sources) == 2 and "colour" not in repr(proposal[:3])
    assert store.mine() == [proposal]

    # Its own lock neither breaks the group up nor brings another.
    [again] = store.mine(proposal.test_cases)
    assert again == proposal._replace(test_cases=proposal.test_cases[:2])

    store.remember(replace(proposal.body, title="new-column"), sources=proposal.sources)
    store.add_field(*FIELDS[3])
    [grown] = store.mine([replace(each, skill="new-column") for each in proposal.test_cases])
    assert (grown.body.title, len(grown.episodes)) == ("new-column", 3)
    assert "colour" not in repr(grown) and not any(each.locked for each in grown.test_cases)


def test_the_conversation_that_a_person_drafted_from_is_not_held_out(store):
    *_, last = (store.add_field(field, model) for field, model in FIELDS[:3])
    source = Source(label="draft", evidence="reported", at=1, conversation=last.id)
    store.remember(
        Body(kind="skill", title="mine", owner=last.id), sources=[source], origin="person"
    )
    (locked,) = (case for proposal in store.mine() for case in proposal.test_cases if case.locked)
    assert last.id not in locked.lineage


def test_a_conversation_that_is_held_out_is_held_out_for_every_skill(store):
    for field, model in FIELDS[:3]:
        chat = store.add_field(field, model).asks(f"Translate the {model} page")
        chat.shown(store.skill("translate")).runs("make messages").runs("make check").stops()
    first = store.mine()
    cases = [each for proposal in first for each in proposal.test_cases]
    assert [(p.body.title, len(p.episodes)) for p in first] == [
        ("add-field", 2),
        ("translate-page", 2),
    ]
    assert [each.lineage for each in cases if each.locked] == [("codex:Add-colour-make",)]
    assert [p[:3] for p in store.mine(cases)] == [p[:3] for p in first]


@pytest.mark.parametrize(
    "third",
    [{"task": "t_1"}, {"folder": "web"}, {"tool": "pnpm"}, {"verb": "Remove"}, {"project": 2}],
)
def test_work_in_one_task_or_of_another_kind_does_not_recur(store, third):
    store.add_field(*FIELDS[0], tool="npm", task="t_1")
    store.add_field(*FIELDS[1], tool="npm")
    store.add_field(*FIELDS[2], **{"tool": "npm"} | third)
    assert store.mine() == []
    store.add_field(*FIELDS[3], tool="npm")
    assert len(store.mine()) == 1


def test_a_skills_own_episodes_bear_its_name_and_copies_lock_nothing(store):
    skill = store.skill("new-column", "skill")
    for session in "abc":
        store.add_field(*FIELDS[0], skill, chat=Chat(store, session))
    [proposal] = store.mine()
    assert proposal.body.title == "new-column"
    [only] = proposal.test_cases
    assert (len(proposal.episodes), only.locked) == (3, False)
    assert only.waits == "it starts from the folder as it is now, and not from a commit"
    store.db.execute("UPDATE memories SET state = 'revoked'")
    assert store.mine() == []


@pytest.mark.parametrize(
    ("ending", "before", "check", "waits"),
    [
        ("", [], "pytest", "does not name the check"),
        (", and see that `pytest` passes", [], "uv run pytest -q", ""),
        ("，然后运行make test。", [], "make test", ""),
        (", and see that pytest passes", [], "pytest -k one", "does not name the check"),
        ("", ["!pytest"], "pytest", ""),
        ("", ["echo x > tests/test_new.py", "!pytest"], "pytest", "rests on: tests/test_new.py"),
        ("", ["!make test", "echo x >> Makefile"], "make test", "rests on: Makefile"),
        (" and run sudo make test", [], "sudo make test", "its check raises rights"),
    ],
)
def test_a_case_waits_unless_its_expectation_is_independent(store, ending, before, check, waits):
    store.commit()
    for field, model in FIELDS[:3]:
        chat = Chat(store, field).asks(f"Add field {field} to {model}{ending}").shown(store.skill())
        for command in before:
            chat.runs(command.lstrip("!"), command.count("!"), "1 failed" * command.count("!"))
        chat.edits(f"models/{model}.py").runs(check).stops()
    [proposal] = store.mine()
    assert [(waits in c.waits, bool(c.waits)) for c in proposal.test_cases] == [
        (True, bool(waits))
    ] * 3


def test_recoveries_recur_whatever_was_asked_but_not_those_on_hold(store):
    def recover(module, request, hold=None):
        chat = Chat(store, module).asks(request).runs("python app.py", 1, missing(module))
        last = chat.runs(f"pip install {module}").runs("python app.py").seq
        error = missing(module).rpartition("\n")[2]
        body = Body(kind="fix", title=error, error=error, fix=Fix(steps=(f"pip install {module}",)))
        cited = {"conversation": chat.id, "events": (last - 2, last - 1, last)}
        source = Source(label="event", evidence="tool_success", at=chat.at, **cited)
        store.remember(body, "recovery", [source], hold)

    recover("yaml", "Start the shop")
    recover("toml", "为什么首页打不开")
    recover("lxml", "Try the importer", hold="raises rights")
    assert store.mine() == []
    recover("redis", "Show me the cart page")
    [proposal] = store.mine()
    assert proposal.body.title == "fix-module-not-found"
    assert proposal.body.conclusion.endswith(
        "- `python app.py` failed with `ModuleNotFoundError: No module named '<…>'`. It passed after `pip install <…>`."
    )
    assert "1. Run `pip install <…>`, such as `pip install yaml`." in proposal.body.conclusion
    assert "redis" not in repr(proposal[:3])
    assert [c.exercise.check for c in proposal.test_cases] == [("python app.py",)] * 3
    assert proposal.test_cases[0].exercise.prompt == "Start the shop\nMake `python app.py` pass."


def test_episodes_are_read_by_index_however_much_else_there_is(store):
    skill = store.skill()
    store.add_field(*FIELDS[0], skill)

    def steps():
        counter = itertools.count()
        store.db.set_progress_handler(lambda: next(counter) and None, 1)
        [episode] = store.episodes(skill)
        assert episodes.get(store.db, 1, episode.id) == episode
        store.db.set_progress_handler(None, 1)
        return next(counter)

    few = steps()
    other = store.skill("other")
    for number in range(300):
        Chat(store, number).asks("Something").shown(other).stops()
    assert steps() < few + 100
