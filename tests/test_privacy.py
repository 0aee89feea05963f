"""Secrets never reach the store. All the secrets here are made up, and assembled at run time."""

import random
import sqlite3
import string
from contextlib import closing

import pytest
import re2

from hardwon.actors.gateway.cleaning import NOT_KEPT, clean
from hardwon.actors.privacy import redactor as redacting
from hardwon.actors.privacy.redactor import DROPPED, Redactor
from hardwon.actors.privacy.rules import Rule, load_rules
from hardwon.protocol.events import Edit, Edited, Ran

from .admin_lab import finish
from .lab import missing
from .mcp_client import serve_for


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


HEX, UPPER = "0123456789abcdef", string.ascii_uppercase + "234567"
WORD = "tr0ub4dorXq93"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("cloning with {} now", "ghp_" + noise(36)),
        ("{}", "github_pat_" + noise(82)),
        ("{}", "glpat-" + noise(20)),
        ("id {}", "AKIA" + noise(16, UPPER)),
        ("aws_secret_access_key = {}", noise(40)),
        ("AWS_SESSION_TOKEN: {}", noise(300)),
        ("got {} ", "sk-ant-api03-" + noise(93) + "AA"),
        ("got {} ", "sk_live_" + noise(24)),
        (
            "got {} ",
            "xoxb-" + noise(12, string.digits) + "-" + noise(13, string.digits) + "-" + noise(24),
        ),
        ("got {} ", "AIza" + noise(35)),
        ("got {} ", "npm_" + noise(36)),
        ("got {} ", "eyJ" + noise(30) + ".eyJ" + noise(40) + "." + noise(43)),
        ("postgres://app:{}@db/shop", WORD),
        ("redis://:{}@cache", "p@ssword"),
        ("https://{}@example.invalid/repo.git", noise(40, HEX)),
        ("curl -H 'Authorization: Bearer {}' x", noise(20)),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("Cookie: {}", "session=abc; theme=dark"),
        ("PGPASSWORD={} psql", "letmein"),
        ("export API_TOKEN='{}'", "two words"),
        ("DB_PASS={} make", "letmein"),
        ('{{"client_secret": "{}"}}', "plainletters"),
        ("DB_PASSWORD_PROD={} SSHPASS=x make", WORD),
        ("GH_PAT={} make", WORD),
        ("DB_PASSWORD='$1{}' make", WORD),
        ("SECRET_KEY=insecure-a&b({})", WORD),
        ("postgres://app:a/{}@db", WORD),
        ("docker login \\\n  -p {}", WORD),
        ("echo {} | docker login --password-stdin", WORD),
        ('curl -H "PRIVATE-TOKEN: {}" x', WORD),
        ('os.environ["DB_PASSWORD"] = "{}"', WORD),
        ("<password>{}</password>", WORD),
        ("- name: DB_PASSWORD\n  value: {}", WORD),
        ("password: {}", "swordfish"),
        ("  apiKey: {},", WORD),
        ("https://x.invalid/?a=1&access_token={}&b=2", WORD),
        ("deploy --password {} -v", "swordfish"),
        ("mysql -u root -p{} shop", WORD),
        ("curl -u ci:{} https://x.invalid", WORD),
        ("docker login -u ci -p {}", WORD),
        ("the admin password is {}", WORD),
        ("数据库密码是 {}。", WORD),
        ("-----BEGIN RSA " + "PRIVATE KEY-----\n{}", noise(40)),
        ("[… 3 lines]\n{}\n-----END", noise(64)),
    ],
)
def test_a_secret_is_removed(redactor, template, secret):
    (text,) = redactor.redact(template.format(secret))
    assert secret[-6:] not in text and "[redacted]" in text
    assert redactor.redact(text) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "run.sh: line 3: API_TOKEN: unbound variable",
        "KeyError: 'SECRET_KEY'",
        "SyntaxError: Unexpected token '<'",
        "def login(user: str, password: str) -> Token:",
        "GITHUB_TOKEN=$GH_TOKEN make release",
        'FATAL:  password authentication failed for user "app"',
        "SyntaxError: Unexpected token '??='",
        "pip install google-auth==2.29.0 pytest-token==1.2",
        '"next-auth": "^4.24.5", "jsonwebtoken": "^9.0.2"',
        "docker run --name mongo -p 27017:27017 mongo && mkdir -p login",
        "export GOOGLE_APPLICATION_CREDENTIALS=./sa.json",
        "max_tokens=4096 tokenizer=bert",
        f"commit {noise(40, HEX)} in https://example.invalid:8080/a@b",
        "tests/test_auth.py::test_token PASSED",
        "src/auth/token.py:123456: error: no such name",
    ],
)
def test_the_rest_of_a_lesson_survives(redactor, text):
    assert redactor.redact(text) == [text]


def test_a_secret_named_in_the_command_also_leaves_its_output(redactor):
    assert redactor.redact(f"DB_PASSWORD={WORD} ./up", f"using {WORD}")[1] == "using [redacted]"


def test_every_rule_compiles():
    rules = load_rules()
    assert len(rules) > 400
    for rule in rules:
        re2.compile(rule.pattern.encode(), redacting._options(keywords=False))


def test_if_redaction_fails_the_text_is_dropped():
    broken = Redactor([Rule("(", ["make"], bool)])
    ran = clean(Ran(command="make", output=WORD, exit_code=1), broken)
    assert (ran.command, ran.output, ran.verdict.fault) == (DROPPED, DROPPED, None)


@pytest.mark.parametrize(
    "command",
    [
        "env",
        "env | sort | head",
        "sudo env",
        "printenv HOME",
        "docker compose exec web env",
        "cat .env",
        "cd api && grep QUEUE .ENV.local",
        "sort < prod.env",
        "echo $(cat .env)",
        "for f in .env*; do cat $f; done",
        "git diff HEAD -- config/master.key",
        "bash -c 'head ~/.ssh/id_ed25519'",
        "python -c 'import os; print(os.environ)'",
    ],
)
def test_of_private_files_and_the_environment_only_the_command_is_kept(redactor, command):
    ran = clean(Ran(command=command, output="COLOUR=mauve", exit_code=0), redactor)
    assert (ran.command, ran.output) == (command, NOT_KEPT)


@pytest.mark.parametrize(
    "command",
    ["env A=1 make", "cp .env.example .env && make", "source .env && make", "cat .env.example"],
)
def test_a_command_that_only_uses_them_keeps_its_output(redactor, command):
    assert clean(Ran(command=command, output="built", exit_code=0), redactor).output == "built"


@pytest.mark.parametrize(
    "command",
    [
        "echo COLOUR=mauve >> .env",
        "printf 'COLOUR=mauve\\n' | tee -a .env",
        'echo "COLOUR=\\"mauve\\"" > .env',
        "cat > .env <<EOF\nCOLOUR=mauve\nEOF",
        "sed -i 's/red/mauve/' .env",
    ],
)
def test_nor_is_what_a_command_writes_into_one(redactor, command):
    kept = clean(Ran(command=command, output="", exit_code=0), redactor).command
    assert "mauve" not in kept and ".env" in kept


def test_nor_what_an_edit_or_a_search_shows_of_one(redactor):
    edit = Edit(path="/shop/.env", added=("COLOUR=mauve",))
    assert clean(Edited(edits=(edit,)), redactor) == Edited(edits=(Edit(path="/shop/.env"),))
    search = Ran(command="grep -rn COLOUR .", output="./.env:1:COLOUR=mauve\na.py:2:COLOUR=1")
    assert clean(search, redactor).output == "./.env:[redacted]\na.py:2:COLOUR=1"


def test_nor_what_a_diff_shows_of_one(redactor):
    diff = "diff --git a/.env b/.env\n+COLOUR=mauve\ndiff --git a/a.py b/a.py\n+x = 1"
    kept = clean(Ran(command="git diff", output=diff), redactor).output
    assert kept == diff.replace("+COLOUR=mauve\n", "")


def test_only_the_part_that_writes_one_is_blanked(redactor):
    command = "echo e >> .env\n" * 30 + "alembic upgrade head"
    kept = clean(Ran(command=command, output=""), redactor).command
    assert kept == command.replace("echo e ", "echo [redacted] ")


def test_long_output_keeps_its_head_its_tail_and_its_error_lines(redactor):
    lines = [f"step {number} done" for number in range(50_000)]
    lines[20_000] = "fatal: the index is locked"
    ran = clean(Ran(command="make", output="\n".join(lines), exit_code=2), redactor)
    assert ran.output.startswith("step 0 done\n") and ran.output.endswith("\nstep 49999 done")
    assert ran.verdict.fault.line == lines[20_000] and lines[20_000] in ran.output
    assert len(ran.output) < 4200


def test_no_byte_of_a_secret_stays_in_the_data_folder(shop):
    token = "ghp_" + noise(36)
    step = f"GITHUB_TOKEN={token} pip install -i https://ci:{WORD}@pkg.invalid pyyaml"
    shop.learn(step)
    shop.chat().send("UserPromptSubmit", prompt=f"Deploy with {token} please")
    shop.chat().send("Stop", last_assistant_message=f"I used {token}.")
    shop.cli("remember", f"Log in with --password {WORD}")
    shop.load({"key": "a", "title": token, "text": token, "error": f"Error: bad token {token}"})
    assert "GITHUB_TOKEN=[redacted] pip install -i https://ci:[redacted]@pkg.invalid" in shop.meet()
    assert shop.lab.files_holding(token[4:].lower()) + shop.lab.files_holding(token[4:]) == []
    assert shop.lab.files_holding(WORD) == []
    modes = {path.stat().st_mode & 0o077 for path in (shop.lab.data, *shop.lab.data.rglob("*"))}
    assert modes == {0}


def test_whole_files_in_a_payload_are_not_stored(shop):
    chat, body = shop.chat(), "".join(f"line {number}\n" for number in range(500))
    shop.write("a.py", f"{body}old")
    chat.edit("a.py", "old", "new")
    chat.create("b.py", body)
    chat.passes(f"cat > c.py <<EOF\n{body}EOF")
    shop.settle()
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db")) as db:
        stored = [text for (text,) in db.execute("SELECT body FROM events")]
    assert len(stored) == 3 and not any("line 100" in text for text in stored)


def test_a_secret_from_the_spool_or_over_mcp_reaches_no_file_card_or_review(shop, reviewer):
    reviewer.enable()
    shop.lab.stop()
    (launcher := shop.lab.data / "launcher").rename(held := shop.lab.root / "held")
    (chat := shop.chat()).prompt("Make the app start.")
    chat.fails("python app.py", f"Using postgres://ci:{WORD}@db.invalid/shop\n{missing('yaml')}")
    chat.passes(f"DB_PASSWORD={WORD} pip install pyyaml")
    chat.passes("python app.py")
    assert len(shop.lab.files_holding(WORD)) == 2
    held.rename(launcher)
    shop.settle()
    with serve_for(chat) as call:
        note = f"The zebra mirror needs DB_PASSWORD={WORD} to install."
        assert "refused" not in call("case_feedback", kind="finding", text=note)
    chat.edit("app.py", "a = 1", "a = 2")
    finish(chat)
    shop.cli("admin", "run")
    reviewer.idle()
    sent, card = str(reviewer.requests), shop.meet()
    assert "zebra mirror" in sent and "db.invalid" in sent and "pip install pyyaml" in card
    assert WORD not in sent + card and shop.lab.files_holding(WORD) == []
