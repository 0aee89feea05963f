"""`mcp`."""

import os
from argparse import Namespace
from dataclasses import replace
from typing import BinaryIO, TextIO

from ..startup import importing_quickly


def mcp(args: Namespace) -> None:
    # Both are the server's alone. What a library prints, even at import, goes to stderr.
    with (
        open(os.dup(0), "rb") as input_,
        open(os.dup(1), "w", encoding="utf-8", newline="\n") as output,
        open(os.devnull, "rb") as nothing,
    ):
        os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        _serve(args, input_, output)


def _serve(args: Namespace, input_: BinaryIO, output: TextIO) -> None:
    with importing_quickly():
        import trio

        from ...bridges.mcp.server import serve
        from ..client import Client
        from ..opening.consoles import Consoles

    if args.home:  # Hosts pass a server little of their environment, and each in its own way.
        os.environ["HARDWON_HOME"] = args.home
    client = replace(
        Client.here(),
        folder_counts="never" if args.shared else "if known",
        by="admin" if args.role == "admin" else "agent",
    )

    def supervisor_for(conversation: str) -> Client:
        return replace(client, conversation=conversation)

    trio.run(serve, supervisor_for, Consoles(client.home), args.host, args.role, input_, output)
