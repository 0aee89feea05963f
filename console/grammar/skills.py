"""The command for skills."""

from ...protocol.skill_requests import Allowance
from .arguments import Commands, add_verb, add_yes, name, number, text

# Each verb, with the options that it takes.
VERBS = {
    "list": (),
    "show": ("version", "locked"),
    "draft": (
        *("conversation", "file", "name", "goal", "never", "deliver"),
        *("same", "changed", "no_model"),
    ),
    "mine": ("no_model",),
    "test": ("add", "accept", "remove"),
    "check": ("unsandboxed",),
    "repair": ("episode", "attempts", "tokens", "minutes", "unsandboxed"),
    "cancel": (),
    "promote": ("yes", "accept_review"),
    "rollback": ("to", "reason", "yes"),
}


def add_to(commands: Commands) -> None:
    skill = commands.add("skill", "skills.skill", "draft, test and promote procedures for agents")
    add_verb(skill, VERBS, default="list")
    skill.add_argument(
        "words",
        nargs="*",
        type=text,
        metavar="NAME|REQUEST",
        help="a skill's name or id; for `draft`, what it is to do; for `show`, also an episode",
    )

    add = (drafting := skill.add_argument_group("draft")).add_argument
    source = drafting.add_mutually_exclusive_group().add_argument
    source("--conversation", type=text, metavar="ID", help="draft it from this one, or `last`")
    source("--file", metavar="FILE", help="take it from a SKILL.md")
    add("--name", type=name, help="small letters, digits and hyphens")
    add("--goal", type=text, metavar="TEXT", help="in place of the one in the request")
    add("--never", action="append", type=text, metavar="TEXT", help="a prohibition")
    add("--deliver", action="append", type=text, metavar="TEXT", help="a deliverable")
    answer = drafting.add_mutually_exclusive_group().add_argument
    answer("--same", action="store_true", help="an unclear change is only a rewording")
    answer("--changed", action="store_true", help="an unclear change is meant")
    add("--no-model", action="store_true", help="call no model; also for `mine`")

    add = skill.add_argument_group("test").add_argument
    add("--add", metavar="FILE", help="TOML with [[case]] tables, each with a prompt and a check")
    add("--accept", action="append", type=text, metavar="CASE", help="let a proposed one count")
    add("--remove", action="append", type=text, metavar="CASE", help="drop that one")

    add = skill.add_argument_group("check and repair").add_argument
    add("--unsandboxed", action="store_true", help="run a model's commands even with no sandbox")
    add("--episode", type=name, metavar="ID", help="the failure; default: the last one")
    for limit in Allowance.__struct_fields__:
        said = f"for the whole repair; at first {getattr(Allowance(), limit):,}"
        add(f"--{limit}", type=number, metavar="N", help=said)

    add = skill.add_argument_group("promote and rollback").add_argument
    add_yes(add)
    add("--accept-review", action="store_true", help="accept what the gate asks you to review")
    add("--to", type=number, metavar="VERSION", help="default: the one that it replaced")
    add("--reason", type=text, metavar="TEXT", help="it is kept in the skill's history")

    add = skill.add_argument_group("show").add_argument
    add("--version", type=number, metavar="N", help="the text of that version")
    add("--locked", action="store_true", help="also what is in the locked test cases")
