"""Write reference.md from the grammar and the Settings type: `python3 dev.py docs`.

It reads the parsers' arguments and not their help, whose layout differs between versions of Python.
"""

import json
from argparse import Action
from pathlib import Path

from hardwon.console.grammar import commands_of
from hardwon.console.grammar.guide import EXAMPLES, GROUPS
from hardwon.console.grammar.parser import Parser
from hardwon.console.grammar.verbs import VERBS
from hardwon.protocol.settings_guide import SETTINGS

FILE = Path(__file__).with_suffix(".md")
COMMON = ("help", "json", "verb")  # Arguments that get no row.

HEAD = """\
<!-- Written by `python3 dev.py docs` from console/grammar/ and protocol/settings.py. -->

# Settings and commands

`hardwon help COMMAND` and `hardwon config explain KEY` say the same in a terminal. Each command
also takes `--json` and `--help`. [The command line](commands.md) has what holds for all of them.
"""

# Where the manual says more of a command or a setting.
PAGES = {
    "admin.md": "admin admin_daily_tokens admin_quiet_s admin_limit_s",
    "admin.md#who-reviews": "admin_environment",
    "architecture.md#jobs": "jobs",
    "architecture.md#when-something-fails": "hang_limit_s",
    "commands.md#completion": "completion",
    "commands.md#settings": "config",
    "commands.md#the-import-format": "import",
    "commands.md#the-overview": "overview",
    "console.md": "tail web",
    "effects.md": "status",
    "evaluation.md": "eval",
    "governance.md#cases-and-candidates": "cases hints",
    "governance.md#decisions": "review edit supersede expire dispute dismiss revoke restore",
    "governance.md#forget": "forget",
    "guard.md": "task guard account-changed",
    "hindsight.md": "hindsight",
    "history.md": "history",
    "hosts.md#opening-the-console": "open",
    "installation.md": "install uninstall",
    "installation.md#doctor": "doctor",
    "installation.md#moving-data": "project backup restore-backup export",
    "installation.md#the-update-check": "updates",
    "mcp.md": "mcp",
    "privacy.md#keeping-things-out": "off on ignore_paths ignore_commands",
    "privacy.md#what-is-stored": "keep_events_days",
    "recall.md#files-and-actions": "remember",
    "recall.md#search-by-meaning": "semantic",
    "recall.md#stumbles": "stumbles",
    "recall.md#the-context-pack": "pack_characters",
    "releases.md": "release",
    "skills.md": "skill",
    "skills.md#the-runner": "skill_run_actions skill_run_tokens skill_run_s",
    "team.md": "team sync_interval_s",
}
PAGE_OF = {name: page for page, names in PAGES.items() for name in names.split()}


def reference() -> str:
    parsers = commands_of().parsers
    groups = {wish: ", ".join(rows).split(", ") for wish, rows in GROUPS.items()}
    groups[next(iter(groups))].append("help")  # The help does not list itself.
    contents = [
        [wish, ", ".join(f"[{name}](#hardwon-{name})" for name in names)]
        for wish, names in groups.items()
    ]
    parts = [HEAD, table(["To", "Commands"], contents), "## Settings\n", settings()]
    for wish, names in groups.items():
        parts += [f"## {wish}\n", *(command(parsers[name]) for name in names)]
    return "\n".join(parts)


def settings() -> str:
    rows = [
        [
            f"[`{key}`]({PAGE_OF[key]})" if key in PAGE_OF else f"`{key}`",
            f"`{json.dumps(each.default)}`",
            each.meaning,
            each.limits,
        ]
        for key, each in SETTINGS.items()
    ]
    return table(["Key", "Default", "Meaning", "Limits"], rows)


def command(parser: Parser) -> str:
    name = parser.command
    more = f" [More]({PAGE_OF[name]})." if name in PAGE_OF else ""
    examples = "\n".join(EXAMPLES[name])
    parts = [f"### hardwon {name}\n", f"{parser.description}{more}\n", f"```sh\n{examples}\n```\n"]
    if name in VERBS:
        usual = parser.get_default("verb")
        rows = [
            [f"`{verb}`" + " (default)" * (verb.split()[0] == usual), does]
            for verb, does in VERBS[name].items()
        ]
        parts.append(table(["Verb", "Does"], rows))
    for title, actions in parser.sections.items():
        rows = [argument(each, parser) for each in actions if each.dest not in COMMON]
        parts += [table([title[:1].upper() + title[1:] or "Argument", "Meaning"], rows)] * bool(
            rows
        )
    return "\n".join(parts)


def argument(action: Action, parser: Parser) -> list[str]:
    choices = [str(choice) for choice in action.choices or ()]
    value = str(action.metavar or "|".join(choices) or action.dest.upper())
    if not action.option_strings:
        form = {"?": "[{}]", "*": "[{}…]", "+": "{}…", None: "{}"}[action.nargs].format(value)
    else:
        form = ", ".join(action.option_strings) + f" {value}" * (action.nargs != 0)
    rivals = [f"`{each.option_strings[0]}`" for each in parser.rivals_of(action)]
    said = [
        (action.help or "") % {"choices": ", ".join(choices), "default": action.default},
        "required" if action.option_strings and action.required else "",
        "repeatable" if "Append" in type(action).__name__ else "",
        f"not with {' or '.join(rivals)}" if rivals else "",
    ]
    return [f"`{form}`", "; ".join(filter(None, said))]


def table(head: list[str], rows: list[list[str]]) -> str:
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (head, *rows)]
    lines.insert(1, " | ".join("---" for _ in head))
    return "".join(f"| {line} |\n" for line in lines)


if __name__ == "__main__":
    FILE.write_text(reference(), encoding="utf-8", newline="\n")
