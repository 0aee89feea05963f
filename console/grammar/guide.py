"""What the help says beyond the arguments. It is imported only for help and for mistakes."""

import textwrap
from collections.abc import Iterable

from ...protocol.spelling import did_you_mean
from .verbs import VERBS

# By what a user wants to do. A row has one command, or a few that belong together.
GROUPS = {
    "Get started": {
        "demo": "watch a fix being learned and handed back",
        "install, uninstall": "connect your agents' hosts, or let them go",
        "history": "learn from the project's past, with no model",
    },
    "See what it knows and does": {
        "overview, tail, web, open": "on one screen, live, or in your browser",
        "search, show": "find memories; read one with its evidence",
        "why, stumbles, eval": "why a card came; what fails; whether it helps",
    },
    "Teach, correct and share it": {
        "remember, import, export": "store notes of your own, and move them",
        "review, cases, hints": "decide what waits for you",
        "edit, supersede, expire": "bring a memory up to date",
        "dispute, dismiss, release": "doubt one, settle that; roll all back",
        "revoke, restore, forget": "withdraw one, bring it back, or erase it",
        "team, hindsight": "sync with your team; send to Hindsight",
    },
    "Direct the work": {
        "task, guard, account-changed": "declare a task, and hold tool calls to it",
        "skill": "turn what works into a tested procedure",
        "admin, jobs, mcp": "a model's reviews; background work; MCP tools",
    },
    "Look after it": {
        "status, doctor, stop": "count, check and repair; stop the supervisor",
        "config, semantic, off, on": "settings; search by meaning; pause a project",
        "project, backup, restore-backup": "link or erase projects; copy all memory",
        "completion, updates, version": "Tab in your shell; news of releases",
    },
}

EXAMPLES = {
    "overview": ["hardwon", "hardwon --json"],
    "help": ["hardwon help", "hardwon help review"],
    "version": ["hardwon --version"],
    "completion": [
        'eval "$(hardwon completion bash)"  # in ~/.bashrc',
        'eval "$(hardwon completion zsh)"  # in ~/.zshrc, after compinit',
        "hardwon completion fish | source  # in ~/.config/fish/config.fish",
    ],
    "config": [
        "hardwon config",
        "hardwon config explain pack_characters",
        "hardwon config set keep_events_days 30",
        "hardwon config set ignore_paths clients/ '*.sql'",
        "hardwon config set admin_environment.OPENAI_API_KEY  # asks, and shows nothing",
        "hardwon config unset keep_events_days",
    ],
    "demo": ["hardwon demo", "hardwon demo --keep playground"],
    "install": [
        "hardwon install  # finds your hosts, shows the changes and asks",
        "hardwon install claude-code codex",
        "hardwon install codex --project --dry-run",
    ],
    "uninstall": ["hardwon uninstall", "hardwon uninstall codex"],
    "history": [
        "hardwon history scan  # only lists what would be read",
        "hardwon history absorb",
        "hardwon history absorb notes/runbook.md --max-commits 200",
        "hardwon history review --provider codex --calls 3",
    ],
    "open": ["hardwon open"],
    "web": ["hardwon web", "hardwon web --no-open --read-only"],
    "tail": [
        "hardwon tail",
        "hardwon tail --since 2h --kind card",
        "hardwon tail --project all --host codex --json",
    ],
    "search": [
        "hardwon search no module named yaml",
        "hardwon search migration --tier recovery --limit 3",
        "hardwon search deploy --state revoked",
    ],
    "show": ["hardwon show m_7f3a9c2e01bd", "hardwon show 7f3a  # the beginning is enough"],
    "why": ["hardwon why", "hardwon why 'add a column to the orders table'"],
    "stumbles": [
        "hardwon stumbles",
        "hardwon stumbles --rule 1",
        "hardwon stumbles --write 2 --to CLAUDE.md",
    ],
    "eval": [
        "hardwon eval run --host codex  # the shipped suite; says what it spends, and asks",
        "hardwon eval freeze shop --suite tasks.toml --host claude-code --repeats 3",
        "hardwon eval run shop",
        "hardwon eval report shop --json",
    ],
    "remember": [
        "hardwon remember 'Install with pnpm, never with npm.'",
        "hardwon remember 'Keep batches under 500.' --file src/export.py",
        "hardwon remember 'Update the changelog first.' --on release",
    ],
    "import": ["hardwon import notes.jsonl"],
    "export": [
        "hardwon export > notes.jsonl",
        "hardwon export --format markdown --into AGENTS.md",
        "hardwon export --format markdown --to docs/memory",
    ],
    "release": [
        "hardwon release create",
        "hardwon release daily on",
        "hardwon release diff  # from the last release to now",
        "hardwon release diff 2030-12-01 rel_41d0",
        "hardwon release rollback last --dry-run",
    ],
    "review": [
        "hardwon review",
        "hardwon review show 7f3a",
        "hardwon review approve 7f3a 90bc",
        "hardwon review reject 7f3a --reason 'Only true on the old runner.'",
    ],
    "cases": ["hardwon cases", "hardwon cases c_41d0"],
    "hints": ["hardwon hints on"],
    "edit": [
        "hardwon edit 7f3a --revision 1 --text 'Keep batches under 200.'",
        "hardwon edit 7f3a --revision 2 --reanchor",
    ],
    "supersede": ["hardwon supersede 7f3a --by 90bc"],
    "expire": ["hardwon expire 7f3a", "hardwon expire 7f3a --on 2030-12-31"],
    "dispute": ["hardwon dispute 7f3a --reason 'It fails on Python 3.13.'"],
    "dismiss": ["hardwon dismiss 7f3a --reason 'That was another error.'"],
    "revoke": ["hardwon revoke 7f3a --reason 'We moved to pnpm.'"],
    "restore": ["hardwon restore 7f3a --reason 'Revoked by mistake.'"],
    "forget": ["hardwon forget 7f3a  # shows it and asks", "hardwon forget m_7f3a9c2e01bd --yes"],
    "task": [
        "hardwon task set 'Fix the login form' --path src/login --budget 200",
        "hardwon task",
        "hardwon task pause",
    ],
    "guard": [
        "hardwon guard observe  # only notes what it would deny",
        "hardwon guard approve Bash",
        "hardwon guard enforce",
    ],
    "account-changed": ["hardwon account-changed"],
    "admin": [
        "hardwon admin enable claude-code --daily 50000",
        "hardwon admin run --dry-run",
        "hardwon admin status",
    ],
    "skill": [
        "hardwon skill  # each skill, with its next step",
        "hardwon skill draft 'Cut a release' --name release --never 'push to main'",
        "hardwon skill draft --conversation last",
        "hardwon skill mine",
        "hardwon skill test release --add cases.toml",
        "hardwon skill check release",
        "hardwon skill repair release --attempts 2",
        "hardwon skill promote release",
        "hardwon skill rollback release --to 1",
    ],
    "hindsight": [
        "hardwon hindsight enable http://127.0.0.1:8888 --dry-run",
        "hardwon hindsight enable https://memory.example.com --key-file ~/.hindsight-key",
        "hardwon hindsight",
        "hardwon hindsight sync --retry",
        "hardwon hindsight disable --delete",
    ],
    "team": [
        "PGSERVICE=hub hardwon team init --writer developers --reader ci  # once, by the owner",
        "PGSERVICE=hub hardwon team join",
        "hardwon team share 7f3a --dry-run",
        "hardwon team rule recovery  # each fix that is learned here",
        "hardwon team sync",
        "hardwon team install 90bc  # a teammate's skill",
    ],
    "jobs": ["hardwon jobs", "hardwon jobs run index"],
    "status": ["hardwon status", "hardwon status --days 30", "hardwon status --json"],
    "doctor": ["hardwon doctor", "hardwon doctor --fix"],
    "stop": ["hardwon stop"],
    "semantic": ["hardwon semantic on", "hardwon semantic on --ollama nomic-embed-text"],
    "off": ["hardwon off"],
    "on": ["hardwon on"],
    "project": [
        "hardwon project",
        "hardwon project link ~/old/shop  # after the repository has moved",
        "hardwon project forget 3",
    ],
    "backup": ["hardwon backup ~/hardwon-backup.db"],
    "restore-backup": ["hardwon restore-backup ~/hardwon-backup.db"],
    "updates": ["hardwon updates", "hardwon updates snooze 14"],
    "mcp": ["hardwon mcp", "hardwon mcp --role admin"],
}

# Words that other programs use, and verbs that were given without their command.
_OTHER_WORDS = {
    "install": ("init", "setup"),
    "search": ("find", "list", "ls"),
    "remember": ("add", "note"),
    "revoke": ("delete", "remove", "rm"),
    "tail": ("log", "logs", "watch"),
    "config": ("settings",),
    "off": ("pause", "disable"),
    "history absorb": ("absorb",),
    "review approve": ("approve",),
    "review reject": ("reject",),
    "team sync": ("sync", "push", "pull"),
    "team share": ("share",),
    "skill draft": ("draft",),
    "skill promote": ("promote",),
    "skill rollback": ("rollback",),
}


def after_arguments(command: str) -> str:
    """The end of a command's help: its verbs, if it has any, and its examples."""
    verbs = [
        textwrap.fill(does, 78, initial_indent=f"  {verb:<20}  ", subsequent_indent=" " * 24)
        for verb, does in VERBS.get(command, {}).items()
    ]
    examples = [f"  {example}" for example in EXAMPLES[command]]
    return "\n".join([*(["", "verbs:", *verbs] if verbs else []), "", "examples:", *examples, ""])


def guess(word: str, commands: Iterable[str]) -> str:
    for command, words in _OTHER_WORDS.items():
        if word.lower() in words:
            return did_you_mean(command, [command])
    return did_you_mean(word, commands)
