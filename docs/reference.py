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

`hardwon help COMMAND` and `hardwon config explain KEY` say the same in a terminal.

- A command acts on [the project](concepts.md#projects) of the current folder. In an agent's shell
  [many refuse](privacy.md#an-agent).
- It exits 0 when it is done, 1 when it was refused or failed, with one line on stderr, and 2 for
  wrong usage. It asks a question only when input and output are both a terminal.
- With `--json` it prints one object; `tail` and `export` print one a line. The main keys stand
  below. Colour is for a terminal only, and `NO_COLOR` turns it off.
- The beginning of an id is enough, with or without its letter. If several ids begin so, nothing is
  changed. `forget --yes` needs six characters after the `m_`.
"""

# Where the manual says more of a command or a setting.
PAGES = {
    "admin.md": "admin admin_daily_tokens admin_quiet_s admin_limit_s",
    "admin.md#providers": "admin_environment",
    "architecture.md#jobs": "jobs",
    "architecture.md#when-something-fails": "hang_limit_s",
    "concepts.md#files-and-actions": "remember",
    "concepts.md#search-by-meaning": "semantic",
    "concepts.md#when-a-card-comes": "why pack_characters",
    "concepts.md#work-history": "stumbles",
    "console.md": "tail web",
    "console.md#effects": "status",
    "console.md#from-inside-a-host": "open",
    "evaluation.md": "eval",
    "governance.md#cases-and-candidates": "cases hints",
    "governance.md#decisions": "review edit supersede expire dispute dismiss revoke restore",
    "governance.md#forget": "forget",
    "governance.md#releases": "release",
    "guard.md": "task guard account-changed",
    "hindsight.md": "hindsight",
    "history.md": "history",
    "history.md#the-import-format": "import export",
    "hosts.md#mcp": "mcp",
    "hosts.md#what-install-edits": "install uninstall",
    "installation.md#completion": "completion",
    "installation.md#doctor": "doctor",
    "installation.md#moving-data": "project backup restore-backup",
    "installation.md#settings": "config",
    "installation.md#upgrades": "updates",
    "privacy.md#keeping-things-out": "off on ignore_paths ignore_commands",
    "privacy.md#what-is-stored": "keep_events_days",
    "skills.md": "skill",
    "skills.md#the-runner": "skill_run_actions skill_run_tokens skill_run_s",
    "team.md": "team sync_interval_s",
}
PAGE_OF = {name: page for page, names in PAGES.items() for name in names.split()}

# The main keys of each command's JSON.
JSON = {
    "account-changed": "`voided`",
    "admin": "`policy`, `spent`, `waiting`, `reviews`; for a dry run, `calls`",
    "backup": "`file`",
    "completion": "`script`",
    "config": "`file`, `settings`; for one setting, `key`, `value`",
    "demo": "`card`, `hook_ms`",
    "doctor": "`findings`, `fixed`",
    "edit dispute dismiss revoke restore supersede expire forget": (
        "the receipt, with `id`, `revision`, `state`, `at`, `by`, `action`, `reason`, `twins`. "
        "Copies that were left are under `exports`, `files`, `backups` and `banks`"
    ),
    "eval": (
        "for `freeze`, `folder`, `hash`; else `synthetic`, `verdict`, `arms`, `comparisons`, `runs`"
    ),
    "export": (
        "for Markdown, `markdown`; with `--into` or `--to`, `memories`, `written`; "
        "with `--to` also `removed`, `left`"
    ),
    "guard": "`mode`, `approval`, `void`, `denials`",
    "help": "`groups`; for one command, `help`",
    "hindsight": (
        "`is_on`, `waiting`, `failing`, `parked`; for `enable`, `url`, `bank`; "
        "for `sync`, `sent`, `deleted`; for a dry run, `documents`, `deletions`"
    ),
    "history": (
        "`batches`, and for `absorb` also `stumbles`; for `scan`, `items`, `left_out`; "
        "for `review`, `batch`"
    ),
    "import": "`ids`, `without_signature`, `withheld`",
    "install uninstall": "`hosts`",
    "off on": "`off`",
    "open": "`opened`",
    "overview": (
        "`project` (null outside one), `hosts`, `status`, `days`, `waiting`, and `next` with "
        "`text`, `command` and `kind`, the first that applies of on, install, enter, doctor, "
        "trust, start, review, absorb, stumbles and look"
    ),
    "project": "`projects`",
    "release": (
        "`releases`, `daily`; for `create` and `show`, `id`, `at`, `cause`, `hash`, `memories`, "
        "and `created` or `manifest`; for `diff`, `from`, `to`; for these three also `added`, "
        "`withdrawn`, `revised`; for `rollback`, `release`, `undo`, `taken_out`, `brought_back`, "
        "`left`, `exports`"
    ),
    "remember": "`id`",
    "restore-backup": "`previous`",
    "review": "`results`, `disputes`, `proposals`; for a decision, `receipts`, `refused`",
    "search": "`results`",
    "show": "`id`, `tier`, `state`, `revision`, `body`, `stale`, `stable`, `sources`, `history`",
    "skill": (
        "`skills`; for `draft`, `result`, `memory`, `changes`; for `mine`, `proposals`, "
        "`test_cases`, `occasions`; for an episode, `outcome`, `trace`; else `name`, `current`, "
        "`versions`, `candidates`, `test_cases`, `episodes`, `files`, `waiting`"
    ),
    "status": (
        "`pid`, `events`, `memories`, `work_records`, `cards`, `troubles`, `effects`; `pending`, "
        "which includes the whole spool; and for the whole data folder `set_aside` and `lost`"
    ),
    "stop": "`stopped`",
    "tail": "`at`, `kind`, `text`, `cards`",
    "team": (
        "`team`; for `init`, `name`, `members`; for `join`, `name`, `synced`, "
        "`syncs_in_background`; for `share` and `rule`, `shared` or `rule`, with `synced` or "
        "`trouble`; for a dry run, `changes`; for `sync`, `new`, `changed`, `sent`, `conflicts`, "
        "`held`, `refused`, `may_write`, `hub_was_reset`; for `install`, `id`, `files`; "
        "for `leave`, `unsent`"
    ),
    "updates": "`feed`, `newer`",
    "web": "`url`",
    "why": "`text`, `shown`, `held`",
} | {name: f"`{name}`" for name in ("cases", "hints", "jobs", "semantic", "stumbles", "version")}
JSON_OF = {name: keys for names, keys in JSON.items() for name in names.split()}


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
    if name in JSON_OF:
        parts.append(f"JSON: {JSON_OF[name]}.\n")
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
