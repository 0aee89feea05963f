"""`web`."""

from argparse import Namespace
from contextlib import ExitStack

from ...protocol.errors import for_people_only
from ..client import Client
from ..opening import desktop
from ..output import report
from ..web.access import WebAccess
from ..web.browser import browser_sent_to
from ..web.server import serve


def web(args: Namespace) -> None:
    client = Client.here()
    for_people_only(client.by, "be given the console's token")
    desktop.note(client.home)

    def on_ready(access: WebAccess) -> None:
        report(
            args, {"url": access.url}, access.url, "Keep this address to yourself. Ctrl-C ends it."
        )
        if not args.no_open:
            stack.enter_context(browser_sent_to(client.home, access))

    with ExitStack() as stack:
        serve(client, WebAccess(port=args.port, read_only=args.read_only), on_ready)
