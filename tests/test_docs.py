"""The manual says what the program does: its reference, links, commands and translation."""

import re
import shlex
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from docs import reference
from hardwon.console.grammar import commands_of, parse
from hardwon.console.grammar.verbs import VERBS
from hardwon.protocol.settings_guide import SETTINGS

from .test_layout import LAYERS

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
ENGLISH, CHINESE = ROOT / "README.md", ROOT / "README.zh-CN.md"
PAGES = [ENGLISH, CHINESE, *sorted(DOCS.glob("*.md"))]
PARSERS = commands_of().parsers

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def spans(page, *kinds):
    return [span for block in blocks(page) for span in block.children or () if span.type in kinds]


def links(page):
    found = (
        span.attrs.get("href") or span.attrs["src"] for span in spans(page, "link_open", "image")
    )
    return [unquote(link) for link in found]


def anchors(page):
    """As GitHub makes them, but for the number that it adds to a heading that is there twice."""
    found = blocks(page)
    headings = (found[n + 1] for n, block in enumerate(found) if block.type == "heading_open")
    texts = ("".join(span.content for span in heading.children) for heading in headings)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}


def typed_lines(page):
    """Those of the code blocks that a reader would type, each as its words."""
    for block in (block for block in blocks(page) if block.type == "fence"):
        prompt = r"\$ " if block.info == "console" else ""
        for line in re.findall(rf"(?m)^{prompt}(.+)", block.content.replace("\\\n", " ")):
            if block.info in ("sh", "console") or line.startswith("hardwon "):
                yield shlex.split(line, comments=True)


def test_the_reference_is_up_to_date():
    assert reference.FILE.read_text("utf-8") == reference.reference(), "run `python3 dev.py docs`"
    assert set(reference.PAGE_OF) <= {*PARSERS, *SETTINGS}
    assert set(PARSERS) ^ set(reference.JSON_OF) == {"mcp", "task"}  # A server, and a whole task.


def test_the_help_explains_each_verb_and_each_argument():
    for name, parser in PARSERS.items():
        verbs = [verb for each in parser.arguments if each.dest == "verb" for verb in each.choices]
        assert [usage.split()[0] for usage in VERBS.get(name, ())] == verbs, name
        assert all(f"\n  {usage} " in parser.format_help() for usage in VERBS.get(name, ()))
        assert [each.dest for each in parser.arguments if not (each.help or each.choices)] == []


@each_page
def test_each_link_and_anchor_resolves(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = (page.parent / path).resolve() if path else page
        if not target.exists():
            return False
        return not anchor or anchor in anchors(target)

    assert [link for link in links(page) if "://" not in link and not resolves(link)] == []


def test_the_contents_name_each_page():
    named = {link.partition("#")[0] for link in links(DOCS / "README.md")}
    assert {page.name for page in DOCS.glob("*.md")} - named == {"README.md"}


@each_page
def test_each_command_in_a_code_block_parses(page):
    for words in typed_lines(page):
        while words and re.match(r"[A-Z_]+=", words[0]):
            words = words[1:]
        if words[:1] == ["hardwon"]:
            end = next((n for n, word in enumerate(words) if word in ("|", ">", "&&")), None)
            assert parse(words[1:end]).function  # Wrong usage exits, and says what is wrong.


@each_page
def test_each_command_in_a_sentence_exists_with_its_options(page):
    for span in spans(page, "code_inline"):
        if found := re.match(r"hardwon ([a-z][a-z-]*)(.*)", span.content):
            known = {name for each in PARSERS[found[1]].arguments for name in each.option_strings}
            assert set(re.findall(r"--[a-z-]+", found[2])) <= known, span.content


def test_each_source_file_that_the_architecture_names_exists():
    tops = (*LAYERS, "tests", "docs")
    files = [file.as_posix() for top in tops for file in (ROOT / top).rglob("*.py")]
    named = (span.content for span in spans(DOCS / "architecture.md", "code_inline"))
    sources = (name for name in named if re.fullmatch(r"[a-z_/]+\.py", name))
    assert [name for name in sources if not any(f.endswith(f"/{name}") for f in files)] == []


def test_the_chinese_readme_has_the_same_commands_figures_and_links():
    def code(page):
        output = [
            block.content for block in blocks(page) if block.type == "fence" and not block.info
        ]
        return [*typed_lines(page)], output, sorted(s.content for s in spans(page, "code_inline"))

    def figures(page):
        prose = " ".join(span.content for span in spans(page, "text"))
        return sorted(re.findall(r"\d+(?:[.,]\d+)*%?", prose))

    assert code(CHINESE) == code(ENGLISH)
    assert figures(CHINESE) == figures(ENGLISH) != []
    assert sorted([*links(CHINESE), CHINESE.name]) == sorted([*links(ENGLISH), ENGLISH.name])
