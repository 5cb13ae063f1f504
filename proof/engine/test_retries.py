"""boto3 retries a throttling stub on loopback as `core/tests/retry-transcript.json` says.

`reference_retries.rs` holds the reference simulator's retry logic to the same transcript.
"""

import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError
from botocore.retries.standard import ExponentialBackoff

TRANSCRIPT = json.loads((Path(__file__).parents[2] / "core/tests/retry-transcript.json").read_text(encoding="utf-8"))
THROTTLING_RESPONSES = {
    "dynamodb": (400, b'{"__type": "com.amazonaws.dynamodb.v20120810#ProvisionedThroughputExceededException"}'),
    "s3": (503, b"<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>"),
}


class ThrottlingServer(HTTPServer):
    """Throttles the next `remaining_throttles` requests."""

    remaining_throttles = 0
    request_count = 0


class ThrottlingHandler(BaseHTTPRequestHandler):
    server: ThrottlingServer

    def send_reply(self, service: str) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body = THROTTLING_RESPONSES[service] if self.server.remaining_throttles > 0 else (200, b"{}")
        self.server.remaining_throttles -= 1
        self.server.request_count += 1
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self) -> None:
        self.send_reply("dynamodb")

    def do_GET(self) -> None:
        self.send_reply("s3")

    def log_message(self, *_: Any) -> None:
        pass


@pytest.fixture
def server() -> Iterator[ThrottlingServer]:
    with ThrottlingServer(("127.0.0.1", 0), ThrottlingHandler) as stub:
        threading.Thread(target=stub.serve_forever, args=(0.01,), daemon=True).start()
        yield stub
        stub.shutdown()


def send_operation(client: Any, service: str) -> bool:
    """Return whether one operation succeeds."""
    try:
        if service == "s3":
            client.get_object(Bucket="bucket", Key="key")["Body"].read()
        else:
            client.get_item(TableName="table", Key={"id": {"S": "key"}})
    except ClientError:
        return False
    return True


@pytest.mark.parametrize("case", TRANSCRIPT["cases"], ids=lambda case: f"{case['service']}-{case['mode']}")
def test_boto3_matches_transcript(case: Any, server: ThrottlingServer, monkeypatch: pytest.MonkeyPatch) -> None:
    delays: list[float] = []
    monkeypatch.setattr("botocore.endpoint.time.sleep", delays.append)
    monkeypatch.setattr("botocore.retryhandler.random.random", lambda: TRANSCRIPT["jitter"])
    initializer = ExponentialBackoff.__init__
    defaults = [
        (lambda: TRANSCRIPT["jitter"]) if callable(value) else value for value in initializer.__defaults__ or ()
    ]
    monkeypatch.setattr(initializer, "__defaults__", tuple(defaults))
    client = boto3.session.Session("stub", "stub", region_name="us-east-1").client(
        case["service"],
        endpoint_url=f"http://127.0.0.1:{server.server_port}",
        config=Config(retries={"mode": "legacy"} if case["mode"] == "legacy" else None, proxies={}),
    )
    totals = []
    for operation_count, throttle_count in TRANSCRIPT["groups"]:
        server.request_count = 0
        delays.clear()
        failure_count = 0
        for _ in range(operation_count):
            server.remaining_throttles = throttle_count
            failure_count += not send_operation(client, case["service"])
        totals.append([server.request_count, failure_count, round(sum(delays) * 1000)])
    assert totals == case["totals"]
