"""`team`."""

from argparse import Namespace

from ...protocol.errors import for_people_only
from ...protocol.exchange import Exchange, ListTargets, TargetStatus
from ..client import Client
from ..exchange import views
from ..grammar.arguments import check_options
from ..output import report

_OPTIONS = {
    "init": ("writer", "reader", "remove"),
    **dict.fromkeys(("share", "rule", "sync"), ("dry_run",)),
    "leave": ("keep",),
}
# The fewest and the most words after each verb.
_WORDS = {"init": (0, 1), "join": (0, 1), "share": (1, 10**6), "rule": (1, 3), "install": (1, 1)}


def team(args: Namespace) -> None:
    _check_usage(args)
    client = Client.here()
    if args.verb == "status":
        _status(args, client)
        return
    for_people_only(client.by, "exchange memories with a team")
    # Here, because `status` needs neither SQLite nor PostgreSQL.
    from ..exchange.session import open_session
    from . import team_members, team_sharing

    verbs = {
        "init": team_members.init,
        "join": team_members.join,
        "leave": team_members.leave,
        "share": team_sharing.share,
        "rule": team_sharing.rule,
        "sync": team_sharing.sync,
        "install": team_sharing.install,
    }
    with open_session(client) as session:
        verbs[args.verb](args, session)


def _check_usage(args: Namespace) -> None:
    check_options(args, _OPTIONS)
    fewest, most = _WORDS.get(args.verb, (0, 0))
    if len(args.names) > most:
        args.usage_error("too many words")
    if len(args.names) < fewest:
        wanted = "recovery, knowledge, skill or none" if args.verb == "rule" else "an id"
        args.usage_error(f"`{args.verb}` needs {wanted}")


def _status(args: Namespace, client: Client) -> None:
    ask = Exchange(project=client.status().project, by=client.by, request=ListTargets())
    found = next((s for s in client.ask(ask, list[TargetStatus]) if s.target.name == "team"), None)
    report(args, {"team": found}, *views.status(found))
