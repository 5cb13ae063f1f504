"""Creates tables and buckets on the emulators, and provides a proxy that modifies their responses."""

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends

from .cases import Case, Json
from .programs import Store, get_resource

STORE_IDS = itertools.count()
PADDING = "padding"


def create_table(case: Case, endpoint: str, table_index: int = 0) -> tuple[Store, Any]:
    """Returns the table as exported functions take it, and as a boto3 resource."""
    store = Store("table", endpoint, f"table-{next(STORE_IDS)}")
    request = case.list_create_requests()[table_index] | {"TableName": store.name}
    table = get_resource("dynamodb", endpoint).create_table(**request)
    while table.table_status != "ACTIVE":
        time.sleep(0.005)
        table.reload()
    return store, table


def pad_item(item: Json, size: float | None) -> Json:
    """Returns `item` with an attribute that brings it to `size` bytes. A number's size is at most its digit count."""
    item_size = sum(len(f"{name}{value}".encode()) for name, value in item.items()) + len(PADDING) + 1
    return item | {PADDING: "x" * int(size - item_size)} if size else item


def create_bucket(endpoint: str) -> tuple[Store, Any]:
    """Returns the bucket as exported functions take it, and as a boto3 resource."""
    store = Store("bucket", endpoint, f"bucket-{next(STORE_IDS)}")
    return store, get_resource("s3", endpoint).create_bucket(Bucket=store.name)


def store_object(store: Store, key: str, body: bytes, modified_ms: int) -> None:
    """Writes directly to the backend of the `s3` fixture."""
    stored = s3_backends[DEFAULT_ACCOUNT_ID]["aws"].put_object(store.name, key, body)
    stored.last_modified = datetime.fromisoformat("1970-01-01") + timedelta(milliseconds=modified_ms)


@dataclass
class Response:
    status: int
    body: bytes


# Takes the request's method, its body, and a function that forwards a body to the emulator.
Interceptor = Callable[[str, bytes, Callable[[bytes], Response]], Response]


@contextmanager
def intercept_requests(store: Store, interceptor: Interceptor) -> Iterator[Store]:
    """Yields `store` behind a loopback proxy."""

    class Handler(BaseHTTPRequestHandler):
        def handle_request(self) -> None:
            response_headers: dict[str, str] = {}

            def forward_request(body: bytes) -> Response:
                connection = HTTPConnection(store.endpoint.removeprefix("http://"))
                headers = {name.lower(): value for name, value in self.headers.items() if name.lower() != "expect"}
                connection.request(self.command, self.path, body, headers | {"content-length": str(len(body))})
                upstream = connection.getresponse()
                response_headers.update({"ETag": upstream.getheader("ETag", "")})
                response = Response(upstream.status, upstream.read())
                connection.close()
                return response

            request_body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            response = interceptor(self.command, request_body, forward_request)
            self.send_response(response.status)
            for name, value in (response_headers | {"Content-Length": str(len(response.body))}).items():
                self.send_header(name, value)
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(response.body)

        # HTTP/1.1 answers `Expect: 100-continue`.
        protocol_version = "HTTP/1.1"
        do_GET = do_PUT = do_POST = do_DELETE = handle_request

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield replace(store, endpoint=f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()
