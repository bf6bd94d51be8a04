"""A request's id in a refusal, and a webhook to be told of it."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.clients import shop
from tests.clients.checks import refusal

SECRET = "T0SECRET"


def id_in(message):
    assert len(message.encode()) <= 499
    found = re.search(r"request ([0-9a-f]{8})\b", message)
    assert found, message
    return found[1]


def ask(cursor, sql=shop.COSTLY, *values, **keywords):
    return id_in(refusal(cursor, sql, *values, **keywords))


class Receiver(ThreadingHTTPServer):
    """A webhook, which answers with `statuses` and then with 200, once `answering` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Hook)
        self.url = f"http://127.0.0.1:{self.server_port}/{SECRET}"
        self.posts, self.statuses = [], []
        self.answering = threading.Event()
        self.answering.set()


class Hook(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self):
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.posts.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.server.answering.wait()
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass
