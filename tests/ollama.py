"""An Ollama on loopback, for search by meaning."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Ollama(BaseHTTPRequestHandler):
    """A scripted model: a text is about money, or it is not."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.may_answer.wait()
        vectors = [[1, 0] if "money" in text or "currency" in text else [0, 1] for text in texts]
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps({"embeddings": vectors}).encode())

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # A flooded encoder asks for many at once.


@contextmanager
def running():
    with _Server(("127.0.0.1", 0), Ollama) as server:
        server.status, server.may_answer = 200, threading.Event()
        server.handle_error = lambda *_: None
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.may_answer.set()
            server.shutdown()
