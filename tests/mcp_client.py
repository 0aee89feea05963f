"""A client of the MCP server, as a process on stdio."""

import json
import subprocess
from contextlib import contextmanager


@contextmanager
def serve(lab, cwd, *options, capabilities=None, **env):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with lab.start("mcp", *options, cwd=cwd, env={"LANG": "C"} | env, **pipes) as server:

        def send(line):
            server.stdin.write(line + b"\n")
            server.stdin.flush()

        def ask(method, **params):
            send(
                json.dumps(
                    {"jsonrpc": "2.0", "id": 1, "method": method, "params": params},
                    ensure_ascii=False,
                ).encode()
            )
            return json.loads(server.stdout.readline())["result"]

        def call(name, _meta=None, **arguments):
            result = ask("tools/call", name=name, arguments=arguments, _meta=_meta or {})
            return ("refused: " if result.get("isError") else "") + result["content"][0]["text"]

        ask(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities=capabilities or {},
            clientInfo={"name": "t", "version": "1"},
        )
        send(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}')
        call.ask, call.send, call.read = ask, send, server.stdout.readline
        call.rest = lambda: server.stdin.close() or server.stdout.read()
        yield call


def serve_for(chat, *options):
    """The server that Claude Code starts for this conversation."""
    shop, session = chat.project, chat.fields["session_id"]
    return serve(shop.lab, shop.path, *options, CLAUDE_CODE_SESSION_ID=session)
