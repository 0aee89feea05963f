"""Finding one's way on the command line: the overview, help, guesses, colour, pipes, Tab, ids."""

import os
import re
import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from importlib.metadata import version

import pytest
from msgspec import to_builtins
from msgspec.structs import replace

from hardwon.console.client import Client
from hardwon.console.grammar import commands_of, parse
from hardwon.console.grammar.guide import EXAMPLES, GROUPS
from hardwon.console.status.next_step import next_step
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.governance import Govern, Proposal, Propose
from hardwon.protocol.insight import GetOverview, Overview
from hardwon.protocol.messages import Dossier, Show

from .lab import AS_AGENT, HARDWON, Project, missing
from .terminal import on_screen, terminal

COMMANDS = sorted(commands_of("").summaries)


def step_in(project):
    client = Client(project.lab.data, str(project.path))
    return to_builtins(next_step(client, client.status(), week_in(client)))


def week_in(client):
    return client.about_project(GetOverview(days=7), Overview)


def test_the_overview_leads_a_new_user_from_step_to_step(lab):
    shop = Project(lab, lab.root / "shop")
    shop.path.mkdir()
    shop.write("README.md", "# Shop\n\nIt sells things.\n")
    lab.git(shop.path, "init", "-q")
    assert step_in(shop)["command"] == "hardwon install"
    lab.ok("install", "claude-code", "codex")
    assert shop.cli(PATH=str(lab.root))["next"]["kind"] == "start"
    (lab.root / "codex").touch(mode=0o755)
    untrusted = shop.cli(PATH=str(lab.root))["next"]
    assert (untrusted["kind"], untrusted["host"]) == ("trust", "codex")

    shop.learn("pip install pyyaml")
    candidate = shop.remember("Deploy on Mondays.", **AS_AGENT)
    assert step_in(shop)["text"] == "1 thing waits for your decision."
    shop.cli("review", "approve", candidate)
    assert step_in(shop)["command"] == "hardwon history absorb"
    batch = shop.cli("history", "absorb", "--yes")["batches"][0]["id"]
    assert shop.cli("history", "status", batch[2:4])["batches"][0]["id"] == batch
    assert step_in(shop)["command"] == "hardwon web"
    assert shop.meet(missing("yaml"), "python app.py")
    shop.settle()
    screen = shop.text()
    assert "hardwon stumbles" in screen and screen.count("\n") < 24
    assert re.search(r"claude-code +last event just now\n +codex +no event here yet", screen)
    assert "4 events; 1 recovery learned and 1 handed back" in screen

    client = Client(lab.data, str(shop.path))
    troubled = replace(client.status(), troubles={"capture": "it hung"})
    assert next_step(client, troubled, week_in(client)).command == "hardwon doctor"
    shop.cli("off")
    assert step_in(shop)["command"] == "hardwon on"


def test_a_folder_that_is_no_project_is_called_so(lab):
    notes = lab.project("notes", git=False)
    assert "is no project" in (screen := notes.text()) and "memories" not in screen
    assert (notes.cli()["project"], step_in(notes)["kind"]) == (None, "enter")
    notes.chat().prompt("Tidy these notes.")
    assert notes.cli()["project"] == str(notes.path)


def test_help_has_each_command_once_and_fits_a_screen(lab):
    listed = [name for rows in GROUPS.values() for names in rows for name in names.split(", ")]
    assert len(listed) == len(set(listed)) and {*listed, "help"} >= set(COMMANDS)
    lines = lab.ok("--help").splitlines()
    assert len(lines) <= 32 and max(map(len, lines)) <= 80
    assert lab.ok("help", "history", "absorb") == lab.ok("history", "-h")
    assert lab.ok("--version") == f"hardwon {version('hardwon')}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_example_is_in_the_help_and_parses(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse([command, "--help"])
    said = capsys.readouterr().out
    assert EXAMPLES[command]
    for example in EXAMPLES[command]:
        words = re.search(r"\bhardwon\b([^#|>)]*)", example)[1]
        assert example in said and parse(shlex.split(words)).command == command


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("serach yaml", "search"),
        ("shwo 7f3a", "show"),
        ("absorb", "history absorb"),
        ("review aprove 7f3a", "approve"),
        ("search --limt 3 yaml", "--limit"),
        ("search yaml --tier=recovry", "recovery"),
        ("admin enable --dayly 5000", "--daily"),
        ("forget 7f3a -y", "--yes"),
        ("install claude", "claude-code"),
        ("zzzz", None),
        ("search", None),
    ],
)
def test_a_slip_gets_one_line_with_a_guess(line, meant, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(line.split())
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1) and "hardwon help" in err
    assert re.findall(r"Did you mean `(.*?)`\?", err) == [meant] * bool(meant)


def test_what_only_looks_like_an_option_stays_text():
    assert parse(["remember", "--force is never safe"]).text == "--force is never safe"
    assert parse(["search", "--", "--frozen-lockfile"]).query == ["--frozen-lockfile"]
    assert parse(["--json", "search", "a", "--limit", "3", "b"]).query == ["a", "b"]


def test_colour_is_for_a_terminal_and_never_comes_from_stored_text(shop):
    id_ = shop.remember("Deploy on Mondays.")
    # Past the cleaning at the door, as a database from elsewhere might hold it.
    forged = r"Deploy \u001b[2J\u001b]0;31\u0007\u001b[31mon Mondays\u009b\u001b"
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db")) as db, db:
        db.execute("UPDATE revisions SET body = replace(body, 'Deploy on Mondays', ?)", [forged])
    coloured = on_screen(shop, "search", "deploy")
    assert coloured == f"\x1b[36m{id_}\x1b[39m  \x1b[2mknowledge\x1b[22m  Deploy on Mondays.\n"
    bare = f"{id_}  knowledge  Deploy on Mondays.\n"
    assert shop.text("search", "deploy") == bare
    assert on_screen(shop, "search", "deploy", NO_COLOR="1") == bare
    assert on_screen(shop, "search", "deploy", TERM="dumb") == bare
    assert "\x1b" not in on_screen(shop, "--json")


def with_no_reader(project, *words, stderr=subprocess.PIPE):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as out:
        done = subprocess.run(
            [HARDWON, *words],
            cwd=project.path,
            env=project.lab.cli_env(),
            stdout=out,
            stderr=stderr,
            timeout=60,
        )
    return done.returncode, done.stderr


def test_a_reader_that_leaves_causes_no_noise_and_no_half_done_work(shop):
    id_ = shop.remember("The zebrafinch account is closed.")
    shop.chat().passes("ls")
    for words in (["--help"], ["export"], ["tail", "--since", "1h"]):
        assert with_no_reader(shop, *words) == (0, b"")
    assert with_no_reader(shop, "forget", id_, "--yes") == (0, b"")
    assert shop.lab.files_holding("zebrafinch") == []
    assert with_no_reader(shop, "serach", stderr=subprocess.STDOUT) == (2, None)


def test_with_closed_streams_nobody_is_asked(lab):
    (lab.home / ".codex").mkdir()
    line = f"{shlex.quote(str(HARDWON))} install <&- >&-"
    done = subprocess.run(line, shell=True, env=lab.cli_env(), capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.startswith("hardwon: Nothing was changed.")


def test_the_beginning_of_an_id_is_enough_unless_it_is_shared(lab, shop):
    # Of 33 ids, two begin with the same one of the 32 characters.
    stored = sorted(shop.load(*({"key": str(n), "text": f"Note {n}."} for n in range(33))).values())
    first, second = next((a, b) for a in stored for b in stored if a < b and a[2] == b[2])
    assert shop.cli("show", first[:9])["id"] == shop.cli("show", first[2:9].upper())["id"] == first
    message = shop.refusal("revoke", first[:3], "--reason", "Wrong.")
    assert first in message and second in message and "(Note " in message
    candidate = shop.remember("Deploy on Mondays.", **AS_AGENT)
    assert first in shop.refusal("review", "approve", candidate, first[2])
    assert shop.cli("show", candidate)["tier"] == "candidate" and shop.status().memories == 34
    assert "no memory m_." in shop.refusal("revoke", "m_", "--reason", "An empty variable.")
    assert "no memory" in lab.project("other").refusal("show", first[:9])
    with pytest.raises(HardwonError, match="no memory"):  # As the MCP server asks.
        Client(lab.data, str(shop.path)).about_project(Show(id=first[:9]), Dossier)

    assert shop.cli("supersede", first[2:9], "--by", second[2:9])["id"] == first
    assert "at least 6" in shop.refusal("forget", second[:7], "--yes")
    with terminal(shop, HARDWON, "forget", second[:7]) as screen:
        screen.wait_for("[y/N]")
        screen.type("n\n")
        assert second in screen.at_the_end()
    assert shop.cli("forget", second[:8], "--yes")["id"] == second


def test_other_kinds_of_id_may_be_cut_short_too(shop):
    shop.learn("pip install pyyaml")
    case = shop.cli("cases")["cases"][0]["id"]
    assert shop.cli("cases", case[2:8])["case"]["id"] == case
    task = shop.cli("task", "set", "Fix the login.")["id"]
    shop.cli("task", "pause")  # A second version of it is no second match.
    assert shop.cli("task", "--id", task[:4])["id"] == task
    note = shop.remember("Deploy on Mondays.")
    request = Propose(request=Govern(id=note, action="revoke", reason="No longer.", revision=1))
    proposal = Client(shop.lab.data, str(shop.path), by="agent").about_project(request, Proposal)
    shop.cli("review", "approve", proposal.id[2:8])
    assert shop.cli("show", note)["state"] == "revoked"


SHELLS = {
    "bash": (["--norc"], 'eval "$(hardwon completion bash)"'),
    "zsh": (["-f"], 'autoload compinit; compinit -uD; eval "$(hardwon completion zsh)"'),
    "fish": (["--no-config"], "hardwon completion fish | source"),
}


@contextmanager
def shell_with_completion(project, shell):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    (options, setup), path = SHELLS[shell], f"{HARDWON.parent}:{os.defpath}"
    with terminal(project, program, *options, PATH=path, TERM="dumb") as screen:
        screen.type(f"{setup}; printf 'is %s' ready\n")
        screen.wait_for("is ready")
        yield screen


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_verbs_and_settings(lab, shell):
    with shell_with_completion(Project(lab, lab.root), shell) as screen:
        screen.type("hardwon config se\tpack_\t500\n")
        screen.wait_for("pack_characters = 500")


def test_tab_completes_commands_ids_options_and_hosts(lab):
    user = Project(lab, lab.root)
    id_ = user.remember("Deploy on Mondays.")
    with shell_with_completion(user, "bash") as screen:
        screen.type(f"hardwon sho\t{id_[2:5]}\t--js\t\n")
        screen.wait_for(f"show {id_[2:]} --json")
        screen.wait_for(f'{{"id":"{id_}"')
        screen.type("hardwon uninstall claude-\t\n")
        screen.wait_for("claude-code: nothing")
