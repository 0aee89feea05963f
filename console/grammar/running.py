"""Commands that set Hardwon up, run it and look after it."""

from argparse import ArgumentTypeError

from ...bridges.hosts import SESSION_VARIABLES as HOSTS
from .arguments import Commands, add_verb, add_yes, limit, name
from .tail import add_options


def _host(argument: str) -> str:
    if name(argument) not in HOSTS:
        from ...protocol.spelling import none_of

        raise ArgumentTypeError(none_of(argument, HOSTS))
    return name(argument)


def add_to(commands: Commands) -> None:
    demo = commands.add(
        "demo", "demo.demo", "watch a fix being learned and handed back, in a scratch project"
    )
    demo.add_argument(
        "--keep", metavar="FOLDER", help="play in this new folder, to look at it later"
    )
    for verb, summary in (
        ("install", "add Hardwon's hooks to a host's settings"),
        ("uninstall", "remove Hardwon's hooks from a host; the memory stays"),
    ):
        hosts = commands.add(verb, f"install.{verb}", summary)
        every = f"{', '.join(HOSTS)}; with none, it finds them and asks"
        hosts.add_argument("hosts", nargs="*", type=_host, metavar="HOST", help=every)
        hosts.add_argument("--project", action="store_true", help="for this repository only")
        hosts.add_argument("--dry-run", action="store_true", help="only print the changes")
        add_yes(hosts.add_argument)
    status = commands.add(
        "status", "status.status", "count this project's events, memories and effects"
    )
    status.add_argument(
        "--days", type=limit, default=7, metavar="N", help="effects of the last N days; default: 7"
    )
    commands.add("stop", "status.stop", "stop the supervisor; the next hook starts it again")
    tail = commands.add("tail", "tail.tail", "follow events, cards and restarts as they happen")
    add_options(tail, _host)
    doctor = commands.add("doctor", "doctor.doctor", "check the hosts, the store and the memories")
    doctor.add_argument("--fix", action="store_true", help="apply the remedies that lose nothing")
    commands.add("off", "projects.switch", "record and inject nothing in this project")
    commands.add("on", "projects.switch", "record and inject again in this project")
    project = commands.add(
        "project", "projects.project", "list projects, join this folder to one, or erase one"
    )
    add_verb(project, ["list", "link", "forget"], default="list")
    project.add_argument("project", nargs="?", metavar="PROJECT", help="its number or its folder")
    add_yes(project.add_argument)
    backup = commands.add("backup", "backups.backup", "copy the memory of all projects to a file")
    backup.add_argument("file", metavar="FILE", help="a new one; Hardwon may be in use meanwhile")
    restore = commands.add(
        "restore-backup",
        "backups.restore_backup",
        "put a backup in place, and keep what it replaces",
    )
    restore.add_argument("file", metavar="FILE", help="one that `backup` wrote")
    updates = commands.add(
        "updates", "updates.updates", "be told of new releases; it is off by default"
    )
    add_verb(updates, ["status", "on", "off", "check", "snooze"], default="status")
    updates.add_argument(
        "value",
        nargs="?",
        metavar="FEED|DAYS",
        help="a feed is the address of JSON with the newest version",
    )

    jobs = commands.add("jobs", "jobs.jobs", "list, run or cancel this project's background jobs")
    add_verb(jobs, ["list", "run", "cancel"], default="list")
    jobs.add_argument(
        "job",
        nargs="?",
        choices=["index", "review", "history", "skill", "sync", "release"],
        default="index",
        help="default: index",
    )

    semantic = commands.add("semantic", "semantic.semantic", "switch search by meaning on or off")
    semantic.add_argument("switch", choices=["on", "off"])
    semantic.add_argument(
        "--model",
        default="Xenova/all-MiniLM-L6-v2",
        help="an ONNX model to download; default: %(default)s",
    )
    semantic.add_argument(
        "--ollama", metavar="MODEL", help="use this model of a local Ollama instead"
    )

    mcp = commands.add("mcp", "mcp.mcp", "serve the MCP tools on stdio; `install` registers this")
    mcp.add_argument("--home", metavar="FOLDER", help="in place of HARDWON_HOME")
    mcp.add_argument(
        "--shared", action="store_true", help="many projects use it, so its folder tells nothing"
    )
    mcp.add_argument("--host", choices=HOSTS, default="", help="the one that starts it")
    mcp.add_argument(
        "--role", choices=["worker", "admin"], default="worker", help="an admin also reviews cases"
    )
