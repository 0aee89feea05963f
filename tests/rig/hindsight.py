"""A Hindsight server on loopback: the real one where `install-hindsight` has put it, or a stand-in.

Either has `url`, and `chats`, the requests that it has made of its language model.
"""

import hashlib
import json
import os
import re
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

from ..lab import eventually

FOLDER = Path(
    os.environ.get("HARDWON_RIG_HINDSIGHT") or Path(__file__).parents[2] / ".hosts/hindsight"
)
IS_REAL = (FOLDER / "installed").exists()


def ask(url, method, path, body=None):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        data = None if body is None else json.dumps(body)
        connection.request(method, path, data, {"Content-Type": "application/json"})
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read())
    finally:
        connection.close()


@contextmanager
def serving(answer):
    """`answer(method, path, body, headers)` gives status, body and headers, or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = answer(self.command, self.path, json.loads(data or "null"), self.headers)
            if not reply:
                return
            status, body, *more = reply
            with suppress(ConnectionError):
                self.send_response(status)
                for header in [("Content-Type", "application/json"), *more]:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def free_port():
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]


@contextmanager
def _running(command, log, **options):
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        # This ends PostgreSQL at once, with its children. The other needs no good end.
        process.send_signal(signal.SIGQUIT if log.stem == "postgres" else signal.SIGKILL)
        process.wait()


def _start_postgres(stack, scratch):
    programs, data, port = FOLDER / "postgres/bin", scratch / "db", free_port()
    clean = {"env": {"PATH": os.defpath}, "cwd": scratch}
    # It refuses to run as root, and a user who really is another may not get into this checkout.
    user = ["unshare", "--map-user=nobody"] * (os.geteuid() == 0)
    initdb = [programs / "initdb", "-D", data, "-U", "rig", "-A", "trust", "-E", "UTF8", "-N"]
    subprocess.run([*user, *initdb], check=True, stdout=subprocess.DEVNULL, **clean)
    where = ["-h", "127.0.0.1", "-p", str(port)]
    postgres = [*user, programs / "postgres", "-D", data, "-F", "-k", "", *where]
    stack.enter_context(_running(postgres, scratch / "postgres.log", **clean))
    eventually(lambda: subprocess.run([programs / "pg_isready", "-q", *where]).returncode == 0)
    return f"postgresql://rig@127.0.0.1:{port}/postgres"


@contextmanager
def real_server():
    chats = []

    def model(_method, path, body, _headers):
        usage = {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10}
        if path.endswith("/embeddings"):
            vectors = (list(hashlib.sha256(text.encode()).digest()) for text in body["input"])
            data = [{"index": at, "embedding": each} for at, each in enumerate(vectors)]
            return 200, {"data": data, "usage": usage}
        chats.append(json.dumps(body, ensure_ascii=False))
        message = {"role": "assistant", "content": '{"facts": []}'}
        return 200, {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        endpoint, port = stack.enter_context(serving(model)) + "/v1", free_port()
        settings = {
            "DATABASE_URL": _start_postgres(stack, scratch),
            "HOST": "127.0.0.1",
            "PORT": str(port),
            "SKIP_LLM_VERIFICATION": "true",
            "RERANKER_PROVIDER": "rrf",
            "MCP_ENABLED": "false",
            "OTEL_TRACES_ENABLED": "false",
            "WORKER_POLL_INTERVAL_MS": "100",
            "LLM_PROVIDER": "openai",
            "EMBEDDINGS_PROVIDER": "openai",
        }
        for prefix in ("LLM", "EMBEDDINGS_OPENAI"):
            settings |= {f"{prefix}_BASE_URL": endpoint}
            settings |= {f"{prefix}_MODEL": "scripted", f"{prefix}_API_KEY": "none"}
        env = {f"HINDSIGHT_API_{name}": value for name, value in settings.items()}
        env |= {"HOME": str(scratch), "PATH": os.defpath, "DO_NOT_TRACK": "1"}
        env |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}  # Or it would be downloaded.
        log, url = scratch / "server.log", f"http://127.0.0.1:{port}"
        program = [FOLDER / "server/bin/hindsight-api"]
        server = stack.enter_context(_running(program, log, env=env, cwd=scratch))

        def is_up():
            assert server.poll() is None, log.read_text()[-3000:]
            with suppress(OSError):
                return ask(url, "GET", "/health")[0] == 200

        eventually(is_up, limit_s=150)
        yield SimpleNamespace(url=url, chats=chats)


class StandIn:
    """Requests and replies must fit the client's models, which are generated from the schema."""

    DEFAULTS = (
        ("retain_extraction_mode", "concise"),
        ("enable_observations", True),
        ("enable_auto_consolidation", True),
        ("retain_default_strategy", None),
        ("retain_strategies", None),
    )

    def __init__(self):
        self.banks, self.chats = {}, []

    def answer(self, method, address, body, _headers):
        import hindsight_client_api as api

        url = urlsplit(address)
        if not (found := re.fullmatch("/v1/default/banks/([^/]+)/?([^/]*)/?([^/]*)", url.path)):
            return 404, {"detail": "Not Found"}
        name, what, id_ = found.groups()

        def checked(model, fields):
            assert fields.keys() <= {f.alias or n for n, f in model.model_fields.items()}, fields
            model.from_dict(fields)
            return fields

        def reply(model, **fields):
            return 200, checked(model, fields)

        if method in ("PUT", "POST") and name not in self.banks:
            self.banks[name] = dict(self.DEFAULTS), {}, []
        if name not in self.banks:
            return 404, {"detail": f"Bank '{name}' not found"}
        config, documents, models = self.banks[name]
        page = {"limit": 100, "offset": 0}
        match method, what:
            case "PUT", "":
                config |= checked(api.CreateBankRequest, body)
                traits = {"skepticism": 3, "literalism": 3, "empathy": 3}
                profile = {"name": name, "mission": "", "disposition": traits}
                return reply(api.BankProfileResponse, bank_id=name, **profile)
            case "DELETE", "":
                del self.banks[name]
                return reply(api.DeleteResponse, success=True)
            case "GET" | "PATCH", "config":
                config |= checked(api.BankConfigUpdate, body)["updates"] if body else {}
                return reply(api.BankConfigResponse, bank_id=name, config=config, overrides={})
            case "POST", "mental-models":
                checked(api.CreateMentalModelRequest, body)
                models.append(body | {"id": f"mm-{len(models)}", "bank_id": name})
                return 200, {"mental_model_id": models[-1]["id"]}
            case "DELETE", "mental-models":
                models[:] = [model for model in models if model["id"] != id_]
                return 200, {}
            case "GET", "mental-models":
                is_brief = parse_qs(url.query).get("detail", ["metadata"]) == ["metadata"]
                items = [model | {"trigger": None} if is_brief else model for model in models]
                return reply(api.MentalModelListResponse, items=items, total=len(items), **page)
            case "POST", "memories":
                [item] = checked(api.RetainRequest, body)["items"]
                strategy = (config["retain_strategies"] or {}).get(
                    config["retain_default_strategy"]
                )
                asks = (config | (strategy or {}))["retain_extraction_mode"] != "chunks"
                self.chats += [item["content"]] * asks
                documents[checked(api.MemoryItem, item)["document_id"]] = {
                    "id": item["document_id"],
                    "bank_id": name,
                    "original_text": item["content"],
                    "document_metadata": item.get("metadata"),
                    "tags": item.get("tags"),
                    "memory_unit_count": 1,
                    **dict.fromkeys(["content_hash", "created_at", "updated_at"], ""),
                }
                done = {"success": True, "async": False, "usage": {"total_tokens": 10 * asks}}
                return reply(api.RetainResponse, bank_id=name, items_count=1, **done)
            case "GET", "documents" if not id_:
                items = [{"id": each} for each in documents]
                return reply(api.ListDocumentsResponse, items=items, total=len(items), **page)
            case "GET" | "DELETE", "documents" if id_ not in documents:
                return 404, {"detail": "Document not found"}
            case "GET", "documents":
                return reply(api.DocumentResponse, **documents[id_])
            case "DELETE", "documents":
                del documents[id_]
                done = {"success": True, "message": "", "memory_units_deleted": 1}
                return reply(api.DeleteDocumentResponse, document_id=id_, **done)
        return 405, {"detail": "Method Not Allowed"}


@contextmanager
def stand_in():
    server = StandIn()
    with serving(server.answer) as url:
        yield SimpleNamespace(url=url, chats=server.chats)
