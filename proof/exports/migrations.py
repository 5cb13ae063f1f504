"""The stores of the migration proofs, an application that writes to them, and a proxy that observes each write."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from threading import Lock, Thread
from typing import Any
from urllib.parse import unquote, urlsplit

from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends

from .cases import Json, run_keyheat
from .programs import get_resource
from .stores import STORE_IDS

SCENARIOS = Path(__file__).parent / "scenarios/migrations"


@dataclass
class ProxiedRequest:
    method: str
    path: str
    headers: dict[str, str]
    body: bytes

    def is_write(self) -> bool:
        return self.method == "PUT" or self.headers.get("x-amz-target", "").endswith(("PutItem", "UpdateItem"))

    def find_row_id(self) -> str:
        return str(re.findall(r"id\d{3}", self.path + self.body.decode())[0])


# Forwards the request, and returns the response's status.
Forward = Callable[[], int]


@contextmanager
def start_proxy(endpoint: str, handle_request: Callable[[ProxiedRequest, Forward], object]) -> Iterator[str]:
    """Yields the URL of a loopback proxy. A request that is not forwarded fails with 412."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle_proxy_request(self) -> None:
            headers = {name.lower(): value for name, value in self.headers.items() if name.lower() != "expect"}
            body = self.rfile.read(int(headers.get("content-length", 0)))
            status, response_headers, content = 412, {}, b"<Error><Code>PreconditionFailed</Code></Error>"

            def forward_request() -> int:
                nonlocal status, response_headers, content
                connection = HTTPConnection(endpoint.removeprefix("http://"))
                connection.request(self.command, self.path, body, headers)
                upstream = connection.getresponse()
                status, content = upstream.status, upstream.read()
                response_headers = {name.lower(): value for name, value in upstream.getheaders()}
                connection.close()
                return status

            request = ProxiedRequest(self.command, unquote(urlsplit(self.path).path), headers, body)
            handle_request(request, forward_request)
            self.send_response_only(status)
            for name, value in (response_headers | {"content-length": str(len(content))}).items():
                if name not in ("connection", "transfer-encoding"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_proxy_request

        def handle(self) -> None:
            # A test kills the client.
            with suppress(ConnectionError):
                super().handle()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Stores:
    """The old and the new stores of one migration. Expected keys are written by hand, not by keyheat."""

    service: str
    source: str

    def __init__(self, endpoint: str, stores: list[str]) -> None:
        self.endpoint = endpoint
        self.resource = get_resource(self.service, endpoint)
        self.names = {name: f"{name}-{next(STORE_IDS)}" for name in stores}
        # The `(old, new)` revisions of each copy that was overwritten.
        self.overwrites: list[tuple[int, int]] = []
        self.lock = Lock()

    def get_key(self, row: Json) -> Any:
        raise NotImplementedError

    def put_row(self, row: Json, previous: Json | None = None) -> None:
        raise NotImplementedError

    def delete_row(self, row: Json) -> None:
        raise NotImplementedError

    def to_item(self, row: Json) -> Json:
        return row

    def list_migrated_rows(self) -> list[Json]:
        """Returns the rows of the new design, after checking their keys."""
        raise NotImplementedError

    def observe_request(self, request: ProxiedRequest, forward: Forward) -> None:
        raise NotImplementedError


class Tables(Stores):
    service = "dynamodb"
    source = "items"

    def __init__(self, endpoint: str, design: str) -> None:
        text = run_keyheat("export", SCENARIOS / "tables.toml", "--design", design, "--as", "create-table")
        definitions = json.loads(text)
        if design == "rekeyed":
            old = run_keyheat("export", SCENARIOS / "tables.toml", "--design", "current", "--as", "create-table")
            definitions = [json.loads(old), *definitions]
        else:
            definitions = [definitions]
        super().__init__(endpoint, [definition["TableName"] for definition in definitions])
        self.design = design
        self.revisions: dict[tuple[str, ...], int] = {}
        self.tables = {}
        for definition in definitions:
            name = definition["TableName"]
            self.tables[name] = self.resource.create_table(**definition | {"TableName": self.names[name]})
            self.tables[name].meta.client.get_waiter("table_exists").wait(
                TableName=self.names[name], WaiterConfig={"Delay": 0.01, "MaxAttempts": 1000}
            )

    @staticmethod
    def is_note(row: Json) -> bool:
        return int(row["id"][2:]) % 4 == 0

    def get_key(self, row: Json) -> Json:
        return {"pk": f"{'NOTE' if self.is_note(row) else 'ORDER'}#{row['id']}"}

    def to_item(self, row: Json) -> Json:
        return row | self.get_key(row)

    def put_row(self, row: Json, previous: Json | None = None) -> None:
        # An update leaves the attributes of the new index stale, as the old code would.
        updates = {name: {"Value": value} for name, value in row.items()}
        self.tables["items"].update_item(Key=self.get_key(row), AttributeUpdates=updates)

    def delete_row(self, row: Json) -> None:
        self.tables["items"].delete_item(Key=self.get_key(row))

    def list_migrated_rows(self) -> list[Json]:
        rows = []
        for name in ["orders", "notes"] if self.design == "rekeyed" else ["items"]:
            for item in self.tables[name].scan()["Items"]:
                shards = [f"{item['owner']}#{shard}" for shard in range(4)]
                if name == "items":
                    assert item.pop("pk") == self.get_key(item)["pk"]
                    if item["state"] == "open" and not self.is_note(item):
                        assert item.pop("open_pk") in shards
                else:
                    assert self.is_note(item) == (name == "notes")
                    assert name == "notes" or item.pop("pk") in shards
                    del item["_migration_origin"], item["_migration_version"]
                rows.append(item)
        return rows

    def observe_request(self, request: ProxiedRequest, forward: Forward) -> None:
        operation = request.headers["x-amz-target"].split(".")[1]
        parameters = json.loads(request.body)
        if operation not in ("PutItem", "DeleteItem"):
            forward()
            return
        item = parameters.get("Item") or parameters["Key"]
        key = ((item.get("pk") or item["state"])["S"], item["id"]["S"])
        with self.lock:
            if forward() != 200:
                return
            old_revision = self.revisions.pop(key, None)
            if operation == "PutItem":
                self.revisions[key] = int(item["revision"]["N"])
                if old_revision is not None:
                    self.overwrites.append((old_revision, self.revisions[key]))


class Buckets(Stores):
    service = "s3"
    source = "report"

    def __init__(self, endpoint: str) -> None:
        super().__init__(endpoint, ["report", "report-v2"])
        self.backend = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        for name in self.names.values():
            self.resource.create_bucket(Bucket=name)

    def get_key(self, row: Json) -> str:
        return f"{row['state']}/{row['id']}.json"

    def put_row(self, row: Json, previous: Json | None = None) -> None:
        with self.lock:
            self.backend.put_object(self.names["report"], self.get_key(row), json.dumps(row).encode())
        if previous and self.get_key(previous) != self.get_key(row):
            self.delete_row(previous)

    def delete_row(self, row: Json) -> None:
        with self.lock:
            self.backend.delete_object(self.names["report"], self.get_key(row))

    def list_migrated_rows(self) -> list[Json]:
        rows = []
        for summary in self.resource.Bucket(self.names["report-v2"]).objects.all():
            row = json.loads(self.backend.get_object(summary.bucket_name, summary.key).value)
            assert summary.key == f"{hashlib.md5(row['id'].encode()).hexdigest()[:2]}/{row['owner']}/{row['id']}.json"
            rows.append(row)
        return rows

    def find_object(self, path: str) -> Any:
        return self.backend.get_object(*path.removeprefix("/").split("/", 1))

    def observe_request(self, request: ProxiedRequest, forward: Forward) -> None:
        """Serializes requests and checks the conditions of CopyObject, since moto does neither."""
        with self.lock:
            if request.method != "PUT":
                forward()
                return
            source, old = (
                self.find_object(unquote(request.headers["x-amz-copy-source"])),
                self.find_object(request.path),
            )
            conditions = {"x-amz-copy-source-if-match": source, "if-match": old}
            for header, stored in conditions.items():
                if header in request.headers and (stored is None or stored.etag != request.headers[header]):
                    return
            if old is not None and request.headers.get("if-none-match") == "*":
                return
            if old is not None:
                self.overwrites.append((json.loads(old.value)["revision"], json.loads(source.value)["revision"]))
            forward()


class Application:
    """Writes to the old design, calls `sync_item` as the plan says, and keeps the expected rows."""

    def __init__(self, stores: Stores, row_count: int) -> None:
        self.stores = stores
        self.random = Random(17)
        self.rows: dict[str, Json] = {}
        self.inserted_count = 0
        self.lock = Lock()
        self.sync_item: Callable[[str, Any, Json | None], object] = lambda *_: None
        for _ in range(row_count):
            self.write_row("insert")

    def write_row(self, action: str, row_id: str | None = None) -> None:
        """`action` is `insert`, `delete`, `touch`, or `move`, which changes the fields of the keys."""
        with self.lock:
            if action == "insert":
                previous, row_id = None, f"id{self.inserted_count:03}"
                self.inserted_count += 1
            elif (previous := self.rows.get(row_id := row_id or self.random.choice(list(self.rows)))) is None:
                return
            row = (previous or {}) | {"id": row_id, "revision": previous["revision"] + 1 if previous else 0}
            if action in ("insert", "move"):
                row["state"] = self.random.choice(["open", "closed"])
                row["owner"] = self.random.choice([name for name in ["ann", "bob", "초 +"] if name != row.get("owner")])
            if action == "delete":
                self.stores.delete_row(self.rows.pop(row_id))
            else:
                self.stores.put_row(row, previous)
                self.rows[row_id] = row
            if previous and self.stores.get_key(previous) != self.stores.get_key(row):
                self.sync_item(self.stores.source, self.stores.get_key(previous), self.stores.to_item(previous))
                previous = None
            self.sync_item(self.stores.source, self.stores.get_key(row), previous and self.stores.to_item(previous))
