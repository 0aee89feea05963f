"""A scripted reviewer behind an OpenAI-compatible server, and work for it to review."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from hardwon.console.client import Client
from hardwon.protocol.admin import GetAdminStatus
from hardwon.protocol.messages import ManageJobs

from .lab import eventually

ERROR = (
    'Traceback (most recent call last):\n  File "shop/tax.py", line 9, in gross\n'
    "TypeError: unsupported operand type(s) for *: 'decimal.Decimal' and 'float'"
)
LESSON = "In shop/tax.py a rate must be a Decimal: a float operand raises TypeError."
PREFERENCE = "Invoices go to the customer as one PDF per month, since accounting files them so."
FACT = "Invoices go to the customer as one PDF per month."
USAGE = {
    "prompt_tokens": 900,
    "completion_tokens": 100,
    "prompt_tokens_details": {"cached_tokens": 600},
}


def fix_a_bug(shop, said="Make the tax test pass.", between=(), chat=None):
    """A finished stage, in which a source edit cures a failure."""
    chat = chat or shop.chat()
    chat.prompt(said)
    chat.fails("pytest tests/test_tax.py", ERROR)
    chat.edit("shop/tax.py", "rate = 0.2", 'rate = Decimal("0.2")')
    for command in between:
        chat.passes(command)
    chat.passes("pytest tests/test_tax.py", "1 passed in 0.01s")
    return finish(chat)


def work(shop, said, answer="I changed the settings as you asked.", chat=None):
    chat = chat or shop.chat()
    chat.prompt(said)
    chat.edit("settings.py", "a = 1", f"a = {len(said)}")
    return finish(chat, answer)


def finish(chat, answer="The rate is now exact, and the test passes."):
    chat.stop(answer)
    chat.send("SessionEnd", reason="other")
    chat.project.settle()
    return chat


def numbers(packet, *kinds):
    return [each["n"] for each in packet["evidence"] if each["kind"] in kinds]


def candidate(packet, kind, conclusion, evidence, **more):
    case = packet["cases"][0]["id"]
    fields = {"case": case, "kind": kind, "conclusion": conclusion}
    return fields | {"evidence": evidence} | more


def solution(packet, text=LESSON, **more):
    return candidate(packet, "solution", text, numbers(packet, "command", "edit"), **more)


def fact(packet, text=FACT, **more):
    return candidate(packet, "fact", text, numbers(packet, "user"), **more)


def reply(*candidates, **more):
    return json.dumps({"candidates": candidates, "proposals": [], "summaries": []} | more)


def status_of(shop):
    return Client(shop.lab.data, str(shop.path)).about_project(GetAdminStatus(), dict)


def idle(shop):
    """The admin's status, once nothing more is sent by itself."""
    shop.settle()
    client = Client(shop.lab.data, str(shop.path))
    # So as not to wait for the next look, or for the lease of a process that was killed.
    client.about_project(ManageJobs(action="run", kind="review"), object)
    return eventually(lambda: not (status := status_of(shop))["is_busy"] and status)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        server.requests.append(request)
        server.packets.append(packet := json.loads(request["messages"][-1]["content"]))
        server.may_answer.wait()
        choice = {"message": {"content": server.answer(packet)}, "finish_reason": "stop"}
        body = {"model": request["model"], "choices": [choice], "usage": server.usage}
        self.send_response(server.status)
        self.end_headers()
        self.wfile.write(json.dumps(body if server.status == 200 else {"error": "limit"}).encode())

    def log_message(self, *_):
        pass


class Reviewer(ThreadingHTTPServer):
    def __init__(self, shop):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.shop, self.requests, self.packets = shop, [], []
        self.status, self.usage, self.answer = 200, USAGE, lambda packet: reply()
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.options = ["--endpoint", f"http://127.0.0.1:{self.server_port}/v1", "--model", "m"]

    def handle_error(self, *_):
        pass

    def enable(self, *options, host="claude-code"):
        return self.shop.cli("admin", "enable", host, *self.options, "--yes", *options)

    def idle(self):
        return idle(self.shop)

    def rulings(self):
        """Of the last packet."""
        return self.idle()["reviews"][-1]["rulings"]


@contextmanager
def reviewer_for(shop):
    with Reviewer(shop) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()
