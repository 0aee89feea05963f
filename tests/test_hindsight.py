"""Hindsight as a target. The server is the real one where it is installed: see rig/hindsight.py."""

import json
import sqlite3
import sys
import threading
import uuid
from contextlib import ExitStack, closing

import pytest

from hardwon.bridges import hindsight as bridge
from hardwon.console import command_line
from hardwon.console.exchange import hindsight_bank
from hardwon.console.home import database_file
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.hindsight import Failure

from .lab import AS_AGENT, eventually
from .rig import hindsight as rig

KEY = "plum-orchard-7"
TOKEN = "ghp_" + "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"


@pytest.fixture(scope="module")
def server():
    with rig.real_server() if rig.IS_REAL else rig.stand_in() as running:
        yield running


class Desk:
    """A project, a bank, and between them a proxy that has the next writes meet `faults`."""

    def __init__(self, shop, server, capsys):
        self.shop, self.server, self.capsys = shop, server, capsys
        self.bank, self.faults, self.seen, self.keys = f"b{uuid.uuid4().hex}", [], [], set()
        self.on_read = None

    def relay(self, method, path, body, headers):
        def forward():
            return rig.ask(self.server.url, method, path, body)

        self.seen.append(method)
        self.keys.add(headers.get("Authorization"))
        if method == "GET":
            return self.on_read(path, forward) if self.on_read else forward()
        return self.faults.pop(0)(forward) if self.faults else forward()

    def run(self, *words):
        """In this process, since each new one would take a second to import the client."""
        sys.argv[1:] = ["hindsight", *words]
        self.seen.clear()
        return command_line.run(), *self.capsys.readouterr()

    def text(self, *words):
        status, output, complaint = self.run(*words)
        assert (status, complaint) == (0, "")
        return output

    def cli(self, *words):
        return json.loads(self.text(*words, "--json"))

    def refusal(self, *words):
        status, _, complaint = self.run(*words)
        assert (status, complaint.count("\n")) == (1, 1), complaint
        return complaint

    def enable(self, *words):
        return self.cli("enable", self.url, "--bank", self.bank, "--yes", *words)

    def there(self, method, path="", body=None):
        status, said = rig.ask(
            self.server.url, method, f"/v1/default/banks/{self.bank}{path}", body
        )
        assert status == 200, said
        return said

    def held(self):
        ids = [each["id"] for each in self.there("GET", "/documents")["items"]]
        return {id_: self.there("GET", f"/documents/{id_}")["original_text"] for id_ in ids}

    def writes(self):
        return [method for method in self.seen if method != "GET"]

    def alter(self, sql, *values):
        with closing(sqlite3.connect(database_file(self.shop.lab.data), timeout=30)) as db, db:
            db.execute(sql, values)


@pytest.fixture
def desk(shop, server, capsys, monkeypatch):
    monkeypatch.setenv("HARDWON_HOME", str(shop.lab.data))
    monkeypatch.delenv(hindsight_bank.KEY, raising=False)
    monkeypatch.setattr(sys, "argv", [*sys.argv])
    monkeypatch.chdir(shop.path)
    shop.cli("off")  # So that no sync in the background meets a fault that is meant for a test's.
    desk = Desk(shop, server, capsys)
    with ExitStack() as desk.proxy:
        desk.url = desk.proxy.enter_context(rig.serving(desk.relay))
        yield desk


def fails(_forward):
    return 500, {"detail": "out of order"}


def loses_the_reply(forward):
    forward()


def test_the_bank_follows_what_is_published_and_no_model_works_there(desk):
    shop, verbs = desk.shop, ["revoke", "dispute", "supersede", "expire", "lapse", "forget"]
    ids = shop.load(
        *({"key": verb, "title": f"On {verb}", "text": f"Quince {verb}s at dawn."} for verb in verbs),
        {"key": "kept", "title": "发布", "text": f"先运行 {shop.path}/migrate.sh，令牌是 PLACE", "error": "KeyError: 'quince'"},
    )  # fmt: skip
    shop.cli("on")
    shop.remember("An agent thinks that quince is a pear.", **AS_AGENT)
    shop.cli("off")
    shop.remember("I like my quince brief.", "--everywhere")
    # As if it had been stored before the catalogue knew such a secret.
    desk.alter("UPDATE revisions SET body = replace(body, 'PLACE', ?)", TOKEN)

    shown = desk.cli("enable", desk.url, "--bank", desk.bank, "--dry-run")["documents"]
    assert desk.seen == []
    assert "add --yes" in desk.refusal("enable", desk.url, "--bank", desk.bank)
    assert "Only a person" in shop.refusal("hindsight", "enable", desk.url, "--yes", **AS_AGENT)
    assert (desk.writes(), desk.cli()) == ([], {"is_on": False})

    assert desk.enable()["sent"] == 7
    assert desk.held() == {each["id"]: each["text"] for each in shown}
    assert desk.held().keys() == {*ids.values()}
    assert desk.held()[ids["kept"]] == (
        "发布\n先运行 ./migrate.sh，令牌是 [redacted]\nError: KeyError: 'quince'"
    )
    first = desk.there("GET", f"/documents/{shown[0]['id']}")
    assert first["document_metadata"] == shown[0]["metadata"]
    assert sorted(first["tags"]) == shown[0]["tags"] == ["hardwon", "project:shop"]

    shop.cli("expire", ids["lapse"], "--on", "2999-01-01")
    assert desk.cli("sync")["sent"] == 1
    desk.alter("UPDATE memories SET expires_at = 1 WHERE id = ?", ids["lapse"])  # The day has come.
    for verb in ("revoke", "dispute", "expire"):
        shop.cli(verb, ids[verb], "--reason", "It is wrong.")
    shop.cli("supersede", ids["supersede"], "--by", ids["kept"])
    shop.cli("edit", ids["kept"], "--revision", "1", "--text", "Quince migrates first.")
    banks = shop.cli("forget", ids["forget"], "--yes")["banks"]
    assert banks == [f"the bank {desk.bank} at {desk.url}"]
    assert banks[0] in shop._run("project", "forget").stdout
    assert {*desk.cli("sync", "--dry-run")["deletions"]} == {ids[verb] for verb in verbs}
    desk.cli("sync")
    assert desk.writes() == ["DELETE"] * 6 + ["POST"]
    [(id_, text)] = desk.held().items()
    assert id_ == ids["kept"] and "migrates first" in text and "先运行" not in text

    assert desk.cli("disable")["left"] == 1
    shop.cli("restore", ids["revoke"], "--reason", "It was right.")
    assert "enable" in desk.refusal("sync")
    assert desk.cli("enable", "--yes")["sent"] == 1
    assert desk.held().keys() == {ids["kept"], ids["revoke"]}
    assert "add --yes" in desk.refusal("disable", "--delete")
    assert (desk.cli("disable", "--delete", "--yes")["deleted"], desk.held()) == (2, {})

    if rig.IS_REAL:  # Its workers have had their turn, and had nothing to ask a model.
        for status in ("pending", "processing"):
            eventually(lambda s=status: not desk.there("GET", f"/operations?status={s}")["total"])
    assert not [chat for chat in desk.server.chats if "quince" in chat.lower()]


def test_a_bank_that_would_set_a_model_to_work_gets_no_write(desk):
    def configure(**updates):
        desk.there("PATCH", "/config", {"updates": updates})

    def refusal(*words):
        said = desk.refusal(*words)
        assert desk.writes() == []
        return said

    desk.shop.remember("Medlars ripen late.")
    desk.there("PUT", "", {})
    desk.there("POST", "/memories", {"items": [{"content": "Sloes.", "document_id": "theirs"}]})
    assert any("Sloes." in chat for chat in desk.server.chats)  # So the rig would notice.
    said = refusal("enable", desk.url, "--bank", desk.bank, "--yes")
    assert "retain_extraction_mode = chunks" in said and "enable_observations = false" in said
    assert desk.enable("--configure")["sent"] == 1

    second = desk.shop.remember("Medlars need frost.")
    deep = {"deep": {"retain_extraction_mode": "verbose"}}
    configure(retain_strategies=deep, retain_default_strategy="deep")
    assert "retain_default_strategy = none" in refusal("sync")
    assert "retain_default_strategy" in desk.text("status")
    assert desk.enable("--configure")["sent"] == 1

    desk.shop.cli("revoke", second, "--reason", "They do not.")
    desk.on_read = lambda *_: (403, {"detail": "not yours"})
    assert "403" in refusal("sync")
    desk.on_read = lambda *_: (200, ["<html>"])
    assert "not one of Hindsight's" in refusal("sync")
    desk.on_read = lambda *_: (404, {"detail": "Not Found"})
    assert "check its address" in refusal("sync")
    desk.on_read = None

    desk.there("DELETE")
    assert "does not exist" in refusal("sync")
    assert desk.enable()["sent"] == 1  # What the old one had.
    assert not [chat for chat in desk.server.chats if "Medlars" in chat]

    # The settings were changed between the check and the write.
    desk.shop.load(*({"key": k, "title": k, "text": f"Rowans are {k}."} for k in ("red", "tart")))
    desk.faults = [lambda forward: configure(retain_extraction_mode="concise") or forward()]
    assert "syncing is off" in desk.refusal("sync")
    assert (desk.writes(), desk.cli()["is_on"]) == (["POST"], False)

    model = {"name": "Fruit", "source_query": "fruit", "trigger": {"refresh_cron": "0 0 1 1 *"}}
    desk.there("POST", "/mental-models", model)
    assert "mental model “Fruit”" in refusal("enable", "--yes", "--configure")
    desk.there("DELETE")
    assert (desk.cli("disable", "--delete", "--yes")["left"], desk.writes()) == (0, [])


def test_an_unknown_outcome_is_looked_up_and_the_third_failure_parks(desk, monkeypatch):
    shop = desk.shop
    desk.enable()
    first = shop.remember("Damsons stain.")
    desk.faults = [loses_the_reply]
    assert (desk.cli("sync")["sent"], desk.writes()) == (1, ["POST"])

    def goes_dark(forward):
        forward()
        desk.on_read = lambda *_: None

    # Nor is the look-up answered, so the next sync begins with it. Here the delete had landed,
    # which the restore must not hide.
    shop.cli("edit", first, "--revision", "1", "--text", "Damsons stain linen.")
    for before, after, writes in ((None, None, []), ("revoke", "restore", ["POST"])):
        before and shop.cli(before, first, "--reason", "A slip.")
        desk.faults = [goes_dark]
        assert "did not take 1 change" in desk.refusal("sync")
        assert len(desk.writes()) == 1
        after and shop.cli(after, first, "--reason", "A slip.")
        desk.on_read = None
        desk.cli("sync")
        assert (desk.writes(), desk.held()) == (writes, {first: "Damsons stain linen."})

    def hangs(_forward):
        given_up.wait(60)

    def with_little_patience(path, forward):
        if "mental-models" in path:  # The last request before the write.
            monkeypatch.setattr(bridge, "ANSWERING_S", 0.5)
            desk.on_read = None
        return forward()

    second, given_up = shop.remember("Greengages split."), threading.Event()
    for _ in range(3):  # A server that turns the caller away has cost no attempt.
        desk.faults = [lambda _: (429, {})]
        assert "429" in desk.refusal("sync")
    desk.faults, desk.on_read = [hangs], with_little_patience
    desk.refusal("sync")
    given_up.set()
    monkeypatch.setattr(bridge, "ANSWERING_S", 120)
    desk.faults = [fails, fails]
    assert "no answer within" in desk.cli()["failing"][second]
    assert "did not take" in desk.refusal("sync")
    assert desk.seen[-3:] == ["GET", "POST", "GET"]
    assert "Parked after 3 attempts: 1 change" in desk.refusal("sync")

    third = shop.remember("Bullaces keep.")
    assert "Parked" in desk.refusal("sync")
    assert (desk.writes(), desk.held().keys()) == (["POST"], {first, third})
    said = desk.text("status")
    assert f"{second} not stored: the server answered 500: out of order" in said
    assert "hardwon hindsight sync --retry" in said
    assert (desk.cli("sync", "--retry")["sent"], desk.cli()["parked"]) == (1, {})

    # The old text of a parked revision goes when its day has come.
    shop.cli("edit", third, "--revision", "1", "--text", "Bullaces keep till May.")
    desk.faults = [fails] * 3
    assert ["Parked" in desk.refusal("sync") for _ in range(3)] == [False, False, True]
    desk.alter("UPDATE memories SET expires_at = 1 WHERE id = ?", third)
    assert (desk.cli("sync")["deleted"], desk.held().keys()) == (1, {first, second})

    # What is revoked during a sync does not go, and an outage does not use up everyone's attempts.
    ids = [*shop.load(*({"key": k, "title": k, "text": f"Plum {k}."} for k in "abcdef")).values()]
    desk.faults = [lambda go: shop.cli("revoke", ids[1], "--reason", "No.") and go(), *[fails] * 3]
    assert "did not take 3 changes" in desk.refusal("sync")
    assert (len(desk.writes()), [*desk.cli()["failing"]]) == (4, ids[2:5])
    desk.proxy.close()
    for _ in range(3):
        assert "cannot be reached" in desk.refusal("sync")
    assert (desk.cli()["waiting"], desk.cli()["parked"]) == (4, {})


def test_a_key_reaches_its_server_alone_and_a_file_serves_the_background(desk, monkeypatch):
    shop, elsewhere = desk.shop, []
    with rig.serving(lambda *request: elsewhere.append(request)) as other:
        monkeypatch.setenv("http_proxy", other)
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.delenv("NO_PROXY", raising=False)
        monkeypatch.setenv(hindsight_bank.KEY, KEY)
        desk.enable()
        id_ = shop.remember("Mulberries drop.")
        desk.faults = [lambda _: (307, {}, ("Location", other))]
        assert "redirects" in desk.refusal("sync")
    assert (elsewhere, desk.keys) == ([], {f"Bearer {KEY}"})
    desk.faults = [lambda _: (401, {"detail": f"{KEY} is not known"})]
    assert "401: … is not known" in desk.refusal("sync")
    monkeypatch.delenv(hindsight_bank.KEY)
    assert "--key-file" in desk.refusal("sync")

    file = shop.lab.root / "key"
    assert "cannot be read" in desk.refusal("enable", "--yes", "--key-file", str(file))
    file.write_text(f"\ufeff{KEY}\r\n")
    desk.cli("enable", "--yes", "--key-file", str(file))
    shop.cli("revoke", id_, "--reason", "They hold.")
    assert desk.held().keys() == {id_}
    shop.cli("on")
    shop.cli("jobs", "run", "sync")
    eventually(lambda: desk.cli()["documents"] == 0, limit_s=90)
    assert (desk.held(), desk.keys) == ({}, {f"Bearer {KEY}"})
    assert shop.lab.files_holding(KEY) == []


@pytest.mark.parametrize(
    ("url", "bank", "said"),
    [
        ("http://hindsight.invalid", "b", "in the clear"),
        ("https://me:pw@hindsight.invalid", "b", "holds a login"),
        ("hindsight.invalid:8888", "b", "no address"),
        ("https://hindsight.invalid?key=1", "b", "no address"),
        ("https://hindsight.invalid", "..", "Name the bank"),
        ("https://hindsight.invalid", "a/b", "Name the bank"),
    ],
)
def test_a_bad_address_is_refused_before_it_is_used(url, bank, said):
    with pytest.raises(HardwonError, match=said):
        hindsight_bank.target_for(url, bank, hindsight_bank.KEY, "shop")


def test_settings_are_judged_as_the_server_resolves_them():
    mode, default = "retain_extraction_mode", "retain_default_strategy"
    plain = dict(rig.StandIn.DEFAULTS) | hindsight_bank.WITHOUT_MODEL

    def needed(strategy=None, **settings):
        chosen = {default: "s", "retain_strategies": {"s": strategy}} if strategy else {}
        return hindsight_bank.changes_needed(plain | chosen | settings)

    assert needed() == needed(enable_observations=True, enable_auto_consolidation=False) == {}
    assert needed({mode: "chunks"}, **{mode: "concise"}) == needed(**{default: "unknown"}) == {}
    assert needed(**{mode: "verbatim"}) == {mode: "chunks"}
    assert needed({mode: "custom"}, **{mode: "concise"}) == {default: None, mode: "chunks"}
    assert needed({"enable_observations": True}) == {default: None}
    assert needed({"enable_observations": False}, enable_observations=True) == {
        "enable_observations": False
    }
    with pytest.raises(Failure, match="does not show"):
        hindsight_bank.changes_needed(hindsight_bank.WITHOUT_MODEL)
