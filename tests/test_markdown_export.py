"""The Markdown export: its wording, its block, and its folder."""

import os
import re
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec import json

from hardwon.actors import sharing
from hardwon.console.markdown import blocks, files, instruction_files, wording
from hardwon.console.markdown.blocks import BEGIN, END
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.exports import Exported
from hardwon.protocol.identity import opening_words
from hardwon.protocol.memory import Body, Fix
from hardwon.storage import exports
from hardwon.storage.opening import prepare

from .lab import AS_AGENT, eventually, ids, missing
from .test_releases import Store

MARKDOWN = ("export", "--format", "markdown")
PIECES = [
    *("\n", "\n\n", "\r", " ", "\t", "`", "``", "```", "~~~", "\\", "# ", "===", "---", "- ", "> "),
    *("<b>", "<!--", "-->", BEGIN, END, "<1@a.io>", "![a](b)", "[a]: b", "*", "__", "|", "字", "a"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def memory(body):
    return Exported(1, "m_00000000", "knowledge", None, None, False, body)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(TEXTS, TEXTS, TEXTS, st.booleans())
def test_stored_text_stays_text(title, text, other, is_fix):
    fix = Fix(steps=(other,)) if is_fix else None
    body = Body(title=title, conclusion=text, conditions=other, command=title, error=other, fix=fix)
    content = wording.document([memory(body)])
    page = PARSER.render(f"{blocks.marked(content)}\nOurs.")
    assert page.endswith(f"{END}\n<p>Ours.</p>\n") and content.count("<!-- hardwon") == 0
    tags = re.findall(r"<([^/ >]+)", page)
    assert [tag for tag in tags if tag not in ("p", "ul", "li", "pre", "code")] == [
        "!--",
        "h2",
        "h3",
        "!--",
    ]
    assert blocks.without_exports(f"{blocks.marked(content)}Ours.").strip() == "Ours."


def test_a_title_that_was_cut_from_the_text_gives_no_folder_away(redactor):
    text = f"{'See ' * 12}/home/ada.lovelace/notes."
    body = Body(title=opening_words(text), conclusion=text)
    clean = sharing.cleaned(body, redactor, sharing.without_own_folders([], "/home/ada.lovelace"))
    assert "/home/ada" in body.title and clean.title == clean.conclusion == f"{'See ' * 12}~/notes."


def test_a_note_reads_as_it_was_typed_and_includes_no_file():
    text = "Ask a@b.io: `x < *y*` in my_app/__init__.py, R&D &lt; @~/.netrc"
    item = wording.item(memory(Body(title=text, conclusion=text)))
    assert " @" not in item and "my_app" in item
    assert PARSER.render(item).splitlines()[1] == (
        "<li>m_00000000: Ask a@b.io: <code>x &lt; *y*</code> in my_app/__init__.py,"
        " R&amp;D &amp;lt; @~/.netrc</li>"
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("head", "tail"),
    [
        (b"", b""),
        (b"\xef\xbb\xbf", b"\n"),
        (b"caf\xe9 \x0c\n", b"  \n\n\xff no end"),
        (f"````\n```\n{BEGIN}\n````\nSee `{END}`.\n".encode(), b"\n~~~\n"),
    ],
)
def test_only_the_block_changes(tmp_path, head, tail, newline):
    def around(content):
        text = head + f"{BEGIN}\n{content}{END}".encode() + tail
        return text.replace(b"\n", newline.encode())

    (file := tmp_path / "AGENTS.md").write_bytes(around("```\nold\n"))
    assert files.into_file(file, "新\n", dry_run=False).written
    assert file.read_bytes() == around("新\n")
    assert not files.into_file(file, "新\n", dry_run=False).written


def test_a_block_is_added_at_the_end_through_any_link_in_the_project(tmp_path):
    (real := tmp_path / "CLAUDE.md").write_bytes(b"# Rules\r\nBe brief.")
    (link := tmp_path / "AGENTS.md").symlink_to("CLAUDE.md")
    os.link(real, twin := tmp_path / "GEMINI.md")
    files.check_links(link, tmp_path)
    files.into_file(link, "a\n", dry_run=False)
    expected = f"# Rules\r\nBe brief.\r\n\r\n{BEGIN}\r\na\r\n{END}\r\n".encode()
    assert link.is_symlink() and real.read_bytes() == twin.read_bytes() == expected


@pytest.mark.parametrize("place", ["docs", "docs/memory", "docs/AGENTS.md", "AGENTS.md"])
def test_no_link_of_a_clone_leads_an_export_out_of_its_files(tmp_path, place):
    (shop := tmp_path / "shop").mkdir()
    (shop / "docs").symlink_to(tmp_path / "elsewhere")
    (shop / "AGENTS.md").symlink_to(".git/hooks/pre-commit")
    (tmp_path / "alias").symlink_to(shop)
    for checkout in (shop, tmp_path / "alias"):
        files.check_links(checkout / "CLAUDE.md", shop)
        with pytest.raises(HardwonError, match="link out of the project"):
            files.check_links(checkout / place, shop)


def test_pages_hold_each_memory_once_however_long_they_are(tmp_path, redactor, monkeypatch):
    monkeypatch.setattr(exports, "_PAGE", exports._PAGE.replace(str(exports._MOST_BYTES), "900"))
    with closing(prepare(tmp_path / "hardwon.db")) as db:
        db.execute("PRAGMA synchronous = OFF")
        store = Store(db, redactor)
        stored = [store.note(f'分片 "{n}" is read-only. ' * n) for n in (1, 2, 3, 99, 4)]
        store.note("A candidate.", waits=True)
        pages, after = [], 0
        while page := json.decode(exports.page(db, 1, after, True).memories, type=list[Exported]):
            pages.append([each.id for each in page])
            after = page[-1].number
        assert pages == [stored[:4], stored[4:]]


@pytest.mark.parametrize(
    ("content", "cause", "kept"),
    [
        (f"a\n{BEGIN}\nold\n", "begin --> in line 2", "a"),
        (f"old\n{END}\na\n", "end --> in line 2", "a"),
        (f"{END}\na\n{BEGIN}\n", "in line 1, .* in line 3", "a"),
        (f"{BEGIN}\nold\n{END}\na\n" * 2, "in line 7", "aa"),
        ("```\na\n", "inside a code fence", "```a"),
        ("a\0", "UTF-16", "a\0"),
    ],
)
def test_a_file_whose_block_is_in_doubt_is_left(tmp_path, content, cause, kept):
    (file := tmp_path / "AGENTS.md").write_text(content)
    with pytest.raises(HardwonError, match=cause):
        files.into_file(file, "new\n", dry_run=False)
    assert file.read_text() == content
    assert blocks.without_exports(content).replace("\n", "") == kept


def test_an_export_follows_the_store_and_teaches_it_nothing(shop):
    shop.learn("pip install pyyaml")
    shop.learn("sudo pip install toml", error=missing("toml"))
    shop.chat().prompt("From now on, never push to main.")
    shop.remember("An agent's guess.", **AS_AGENT)
    shop.remember("A personal lesson.", "--everywhere")
    (fix,) = ids(shop.meet())
    kept, edited, gone = map(
        shop.remember, ("用 pnpm 安装。", "Feed the heron.", "Feed the zebrafinch.")
    )
    first = shop.text(*MARKDOWN)
    assert ids(first) == [*sorted([kept, edited, gone]), fix] and "pip install pyyaml" in first

    shop.learn("pip install pyyaml")  # More evidence is no edit.
    new = shop.remember(f"Keep {shop.path}/batches small.", "--when", f"in {shop.lab.home}/out")
    lines = f"- {new}: Keep ./batches small.\n  - When: in \\~/out\n"
    assert shop.cli(*MARKDOWN)["markdown"].replace(lines, "") == first

    shop.write("AGENTS.md", "# Rules\n\nGreet the flamingo.\n")
    assert "Only a person" in shop.refusal(*MARKDOWN, "--into", "AGENTS.md", **AS_AGENT)
    assert "no folder" in shop.refusal(*MARKDOWN, "--to", "AGENTS.md")
    shop.cli(*MARKDOWN, "--into", "AGENTS.md")
    assert len(shop.cli(*MARKDOWN, "--to", "memory")["written"]) == 5
    folder = shop.path / "memory"
    for id_ in (kept, gone):  # As git checks them out on Windows.
        (file := folder / f"{id_}.md").write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    shop.write("memory/m_ofateammate.md", (folder / f"{gone}.md").read_text())
    shop.write(f"memory/{edited}.md", (folder / f"{edited}.md").read_text() + "Twice a day.\n")
    shop.write("memory/README.md", "Ours.")
    for id_ in (edited, gone):
        copies = [str(shop.path / "AGENTS.md"), str(folder / f"{id_}.md")]
        assert shop.cli("revoke", id_, "--reason", "It flew away.")["exports"] == copies

    assert not instruction_files.already_say(shop.path, "Feed the zebrafinch.")
    assert instruction_files.already_say(shop.path, "Greet the flamingo.")
    shop.cli("history", "absorb", f"memory/{gone}.md", "--yes")
    assert eventually(lambda: shop.search("flamingo")) and not shop.search("zebrafinch heron")

    preview = shop.cli(*MARKDOWN, "--to", "memory", "--dry-run")
    assert shop.cli(*MARKDOWN, "--to", "memory") == preview
    assert (preview["written"], preview["removed"]) == ([], [f"memory/{gone}.md"])
    assert set(preview["left"]) == {f"memory/{edited}.md", "memory/m_ofateammate.md"}
    assert len(list(folder.iterdir())) == 6

    assert shop.cli("forget", gone, "--yes")["exports"] == copies[:1]
    erased = shop.cli("project", "forget", "--yes")
    assert erased["exports"] == [copies[0], str(folder)]
    assert (shop.lab.data / "exports.list").read_bytes() == b""
