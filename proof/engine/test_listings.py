"""Planned listings return the expected objects from moto, with the predicted request count."""

import hashlib
import json
import re
import zlib
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import boto3
import pytest
from botocore import UNSIGNED
from botocore.config import Config
from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends
from moto.server import ThreadedMotoServer

from .command import get_first_design

NOW = datetime(2026, 1, 26, 12, tzinfo=UTC)
DAY = timedelta(days=1)


class Photo(NamedTuple):
    id: str
    user: str
    taken: datetime


# Four days of photos, ending at NOW. `u1` has 2,400 of the 3,600, and is a prefix of `u10`.
USERS = ["u1", "u1", "u10", "u1", "u1", "김"]
PHOTOS = [Photo(f"p{n * 7919 % 10007}", USERS[n % 6], NOW - timedelta(seconds=96 * (3600 - n))) for n in range(3600)]

LAYOUTS = {
    "{user}/{taken | day}/{id}": lambda photo: f"{photo.user}/{photo.taken:%Y-%m-%d}/{photo.id}",
    "{taken | day}/{user}/{id}": lambda photo: f"{photo.taken:%Y-%m-%d}/{photo.user}/{photo.id}",
    "{id | shard(3)}/{user}/{id}": lambda photo: f"{zlib.crc32(photo.id.encode()) % 3}/{photo.user}/{photo.id}",
    "{id | md5 | first(1)}/{user}/{id}": lambda photo: (
        f"{hashlib.md5(photo.id.encode()).hexdigest()[0]}/{photo.user}/{photo.id}"
    ),
    "{id}/{user}": lambda photo: f"{photo.id}/{photo.user}",
}
USER_FIRST, DAY_FIRST, SHARDED, HASHED, ID_FIRST = LAYOUTS

# Key template, `where.user`, `within`, and the expected plan.
READS = [
    (USER_FIRST, "u1", None, "list"),
    (USER_FIRST, "김", None, "list"),
    (USER_FIRST, "u1", "1d", "list"),
    (DAY_FIRST, "u1", "1d", "list"),
    (DAY_FIRST, None, "1d", "list"),
    (SHARDED, "u10", None, "list"),
    (SHARDED, "u1", None, "list"),
    (HASHED, "u1", None, "scan"),
    (ID_FIRST, "u1", None, "scan"),
]


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    config = Config(signature_version=UNSIGNED, proxies={})
    credentials = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
    yield boto3.client("s3", "us-east-1", endpoint_url=endpoint, config=config, **credentials)
    server.stop()


@pytest.fixture(scope="module")
def buckets(s3):
    """Writes directly to moto's backend, which is 100 times faster than one PutObject per object."""
    backend = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
    names = {}
    for index, (layout, format_key) in enumerate(LAYOUTS.items()):
        names[layout] = backend.create_bucket(f"layout-{index}", "us-east-1").name
        for photo in PHOTOS:
            backend.put_object(names[layout], format_key(photo), b"")
    return names


def plan_listing(directory, layout, user, within):
    rows = "".join(f"{photo.id},{photo.user},{photo.taken:%Y-%m-%dT%H:%M:%SZ}\n" for photo in PHOTOS)
    (directory / "photos.csv").write_text(f"id,user,taken\n{rows}", encoding="utf-8")
    read = (f"by = ['user']\nwhere.user = '{user}'\n" if user else "") + (f"within = '{within}'\n" if within else "")
    scenario = (
        f"entity.photo.file = 'photos.csv'\n[[traffic]]\nop = 'read'\nrate = 1\n{read}[[design]]\nkey = '{layout}'"
    )
    (directory / "photos.toml").write_text(scenario, encoding="utf-8")
    return get_first_design("run", directory / "photos.toml")["traffic"][0]


def expand_requests(plan: dict[str, Any]) -> list[dict[str, str]]:
    """Returns each request of the plan, expanded for each shard (`{0…4}`) or hex digit (`{×16}`)."""
    requests = []
    for call in plan["request"].split(" → ")[0].split(" + "):
        request = {name: json.loads(value) for name, value in re.findall(r'(Prefix|StartAfter): ("[^"]*")', call)}
        if match := re.search(r"\{(?:0…(\d+)|×16)\}", request["Prefix"]):
            values = range(int(match[1]) + 1) if match[1] else "0123456789abcdef"
            requests += [
                {name: text.replace(match[0], str(value)) for name, text in request.items()} for value in values
            ]
        else:
            requests.append(request)
    return requests


@pytest.mark.parametrize(("layout", "user", "within", "method"), READS)
def test_listing_matches_plan(s3, buckets, tmp_path, layout, user, within, method):
    plan = plan_listing(tmp_path, layout, user, within)
    paginator = s3.get_paginator("list_objects_v2")
    pages = [
        page for request in expand_requests(plan) for page in paginator.paginate(Bucket=buckets[layout], **request)
    ]
    listed = [entry["Key"] for page in pages for entry in page.get("Contents", [])]

    since = NOW - DAY if within else PHOTOS[0].taken
    expected = {LAYOUTS[layout](photo) for photo in PHOTOS if user in (None, photo.user) and photo.taken >= since}
    assert (plan["plan"], plan["requests"]) == (method, len(pages))
    assert expected <= set(listed) and len(set(listed)) == len(listed)
    assert plan["items_read"] == pytest.approx(len(listed), rel=0.01)
    assert plan["items_returned"] == pytest.approx(len(expected), rel=0.01)
