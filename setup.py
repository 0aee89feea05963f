"""The one build step that pyproject.toml cannot express: export the catalogue of secret patterns.

Kingfisher keeps the catalogue, but its scanner needs 70 MB and seconds to start. So it is only a
build requirement: its patterns are exported here, and Hardwon runs them on RE2.
"""

import json
import re
import warnings
from importlib.metadata import distribution
from pathlib import Path
from re import _parser

from setuptools import setup
from setuptools.command.build_py import build_py

CATALOGUE = Path("actors/privacy/catalogue.json")
SHORTEST_KEYWORD = 2


def best(choices: list[list[str]]) -> list[str]:
    """Of several keyword sets, the one that ordinary text is least likely to hold."""
    return max(filter(None, choices), key=lambda words: min(map(len, words)), default=[])


def keywords(sequence: list) -> list[str]:
    """Literals of which each match holds at least one, so that most patterns need never run."""
    choices, run = [], ""
    for operation, value in sequence:
        if operation is _parser.LITERAL:
            run += chr(value).lower()
            continue
        choices.append([run])
        if operation is _parser.SUBPATTERN:
            choices.append(keywords(value[-1]))
        elif operation is _parser.BRANCH:
            branches = [keywords([*literals(run), *branch]) for branch in value[1]]
            choices.append([word for words in branches for word in words] if all(branches) else [])
        elif operation in (_parser.MAX_REPEAT, _parser.MIN_REPEAT) and value[0] > 0:
            choices.append(keywords(value[2]))
        run = ""
    found = best([*choices, [run]])
    return found if all(len(word) >= SHORTEST_KEYWORD for word in found) else []


def literals(text: str) -> list:
    return [(_parser.LITERAL, ord(character)) for character in text]


def keywords_of(pattern: str) -> list[str]:
    # Python's parser lacks some of RE2's syntax. None of that bears on the literals.
    plain = re.sub(r"\(\?-?[ims]+\)|\\z", "", pattern)
    plain = re.sub(r"\[:\w+:\]", "a-z", plain).replace("(?<", "(?P<")
    with warnings.catch_warnings(action="ignore"):
        return sorted(set(keywords(_parser.parse(plain))))


def for_re2(pattern: str) -> str:
    """RE2 knows no verbose mode, and counts no repeat beyond 1,000."""
    import re2

    pattern = re.sub(r"\{(\d+),\d{4,}\}", r"{\1,}", pattern.removeprefix("(?x)"))
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    re2.compile(pattern.encode(), options)  # Better to fail here than on a user's text.
    return pattern


def is_secret(rule: dict) -> bool:
    """Hidden rules find the other half of a credential: mostly a name or a host, at times a key."""
    return rule["visible"] or bool(re.search(r"secret|security-token|passphrase", name(rule)))


def name(rule: dict) -> str:
    return rule["id"].rpartition("/")[2]


def export_catalogue() -> None:
    from kingfisher_sdk import Rules

    catalogue = Rules(cache=False)
    rules = []
    for rule in (catalogue.detail(entry["id"]) for entry in catalogue.metadata()):
        if is_secret(rule):
            pattern = for_re2(rule["detection_regex"])
            group = rule["betterleaks_secret_group"]
            rules.append({"pattern": pattern, "group": group, "keywords": keywords_of(pattern)})
    source = distribution("kingfisher-secret-scanner")
    credit = {
        "source": f"{source.name} {source.version}",
        "notice": source.read_text("licenses/NOTICE"),
        "licence": source.read_text("licenses/LICENSE"),
    }
    CATALOGUE.write_text(json.dumps({**credit, "rules": rules}, indent=1), encoding="utf-8")


class BuildWithCatalogue(build_py):
    def run(self) -> None:
        export_catalogue()
        super().run()


setup(cmdclass={"build_py": BuildWithCatalogue})
