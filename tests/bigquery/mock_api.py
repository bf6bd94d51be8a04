"""A scripted mock of the two calls of BigQuery's REST API that CostFence makes, on loopback."""

import json
import re
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote, urlsplit

GIB = 2**30
POSTS = {"projectId": "public-data", "datasetId": "forum", "tableId": "posts"}
Json = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    status: int
    body: Json | str
    stalls: bool = False


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    body: Json | None
    token: str | None
    client_port: int


def estimate(
    scanned: float | None,
    accuracy: str = "PRECISE",
    kind: str = "SELECT",
    tables: tuple[Json, ...] = (POSTS,),
) -> Reply:
    query: Json = {"statementType": kind, "referencedTables": list(tables), "cacheHit": False}
    if scanned is not None:
        query["totalBytesProcessed"] = str(int(scanned))
        query["totalBytesProcessedAccuracy"] = accuracy
    return Reply(200, {"status": {"state": "DONE"}, "statistics": {"query": query}})


def failure(status: int, reason: str, message: str) -> Reply:
    errors = [{"reason": reason, "message": message, "domain": "global"}]
    return Reply(status, {"error": {"code": status, "message": message, "errors": errors}})


@dataclass
class Api:
    url: str = ""
    rules: list[tuple[str, Reply]] = field(default_factory=list)  # the last match wins
    next_replies: list[Reply] = field(default_factory=list)  # to dry runs, before any rule
    tables: dict[str, Json] = field(default_factory=dict)  # by project.dataset.table
    requests: list[Request] = field(default_factory=list)
    closing: threading.Event = field(default_factory=threading.Event)

    def jobs(self) -> list[Json]:
        return [request.body for request in self.requests if request.body is not None]

    def answer(self, request: Request) -> Reply:
        self.requests.append(request)
        pattern = r"/bigquery/v2/projects/([^/]+)/datasets/([^/]+)/tables/([^/]+)"
        if request.method == "GET" and (found := re.fullmatch(pattern, request.path)):
            names = [unquote(name) for name in found.groups()]
            if (table := self.tables.get(".".join(names))) is None:
                return failure(404, "notFound", f"Not found: Table {'.'.join(names)}")
            return Reply(200, {"tableReference": dict(zip(POSTS, names, strict=True)), **table})
        if request.body is None or not re.fullmatch(
            r"/bigquery/v2/projects/[^/]+/jobs", request.path
        ):
            return failure(404, "notFound", "No such call")
        query = json.dumps(request.body["configuration"]["query"])
        matches = [reply for pattern, reply in self.rules if re.search(pattern, query)]
        reply = self.next_replies.pop(0) if self.next_replies else [estimate(GIB), *matches][-1]
        if reply.status == 200 and isinstance(reply.body, dict):
            return Reply(200, request.body | reply.body, reply.stalls)  # a job echoes its request
        return reply


@contextmanager
def serving(tls: ssl.SSLContext | None = None) -> Iterator[Api]:
    api = Api()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            token = self.headers.get("Authorization", "").removeprefix("Bearer ") or None
            path, body = urlsplit(self.path).path, json.loads(sent) if sent else None
            reply = api.answer(Request(self.command, path, body, token, self.client_address[1]))
            if reply.stalls:
                api.closing.wait()
            text = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
            with suppress(ConnectionError):
                self.send_response(reply.status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        api.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield api
        finally:
            api.closing.set()
            server.shutdown()
            thread.join()
