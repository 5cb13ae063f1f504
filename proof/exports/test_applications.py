"""The exported functions of applications: several entities, ranges, pages, batches, steps and transactions."""

import itertools
import json
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from .applications import ACCEPTANCE, SEARCHED, SHOP, Application, Dataset
from .cases import APPLICATIONS, Case, Json, run_keyheat
from .programs import CallError, Program, normalize_name
from .stores import Response, create_bucket, intercept_requests

LANGUAGES = ["python", "typescript", "electrodb"]
# The other scenarios take the three exports in turn, which keeps the test short.
READ_CASES = [
    *itertools.product([SHOP.stem, "found"] if ACCEPTANCE else [SHOP.stem], LANGUAGES),
    *zip((path.stem for path in APPLICATIONS + ACCEPTANCE), itertools.cycle(LANGUAGES)),
]
SHOP_DESIGNS = [0, 1]
MISSING_ID = "missing"

ProgramFactory = Callable[[Case, str], Program]
needs_acceptance = pytest.mark.skipif(not ACCEPTANCE, reason="../shared/acceptance/applications does not exist")


@cache
def get_planned_traffic(scenario: Path) -> dict[tuple[str, str], Json]:
    report = json.loads(run_keyheat("run", scenario, "--json", allowed_codes=(0, 1)))
    return {(design["name"], line["name"]): line for design in report["designs"] for line in design["traffic"]}


def get_plan(case: Case, name: str) -> Json:
    return get_planned_traffic(case.scenario)[case.expected["name"], name]


def check_items(dataset: Dataset, read: Json, entity: str, items: list[Json], expected: list[Json]) -> None:
    """`items` are the rows `expected`. Rows that tie in the read's order may be in any order."""
    fields = dataset.scenario["entity"][entity]["fields"]
    names = [name for name in read.get("select", fields) if name in fields]

    def count_values(rows: list[Json], names: list[str]) -> Counter[tuple[object, ...]]:
        return Counter(tuple(row.get(name) for name in names) for row in rows)

    assert count_values(items, names) == count_values(expected, names), read["name"]
    assert "select" not in read or all(set(item) <= set(names) for item in items), read["name"]
    order = read.get("order", "").lstrip("-")
    if order in fields:
        visible = [order] if order in names else names
        assert [count_values([item], visible) for item in items] == [count_values([row], visible) for row in expected]


def check_read(application: Application, read: Json, parameters: Json) -> tuple[float, int]:
    """Follows the cursor to the last page. Returns the RCU and the API calls of the first."""
    dataset, program = application.dataset, application.program
    entities = dataset.list_entities(read)
    items: dict[str, list[Json]] = {entity: [] for entity in entities}
    expected = {entity: dataset.list_matching_rows(read, entity, parameters) for entity in entities}
    costs = []
    cursor = None
    while not costs or cursor:
        result = application.call_operation(read["name"], **parameters, cursor=cursor)
        # dynalite reports 0 units for an empty result; DynamoDB charges for one item.
        costs.append((sum(max(units, 0.5) for units in program.units), len(program.requests)))
        pages = result if len(entities) > 1 else {entities[0]: result if isinstance(result, list) else [result]}
        assert [*map(normalize_name, pages)] == [*map(normalize_name, entities)]
        pages = dict(zip(entities, pages.values()))
        last_entity = entities[-1]
        if "limit" in read:
            assert len(pages[last_entity]) == min(read["limit"], len(expected[last_entity]) - len(items[last_entity]))
        cursor = getattr(pages[last_entity], "cursor", None)
        for entity, page in pages.items():
            items[entity] += page
    for entity in entities:
        check_items(dataset, read, entity, items[entity], expected[entity])
    return costs[0]


def check_batch_read(application: Application, read: Json, plan: Json) -> None:
    dataset, program = application.dataset, application.program
    [entity] = dataset.list_entities(read)
    rows = dataset.rows[entity][::-1]
    keys = [program.build_arguments({name: row[name] for name in read["by"]}) for row in rows]
    keys = [key if len(key) > 1 else next(iter(key.values())) for key in keys]
    function = program.find_function(read["name"])
    items = program.call_function(function, application.store, keys)
    assert all(row.items() <= item.items() for row, item in zip(rows, items, strict=True))
    assert sum(program.units) == plan["units"] * len(rows) / read["batch"]
    sizes = [
        len(batch["Keys"]) for request in program.requests for batch in request.parameters["RequestItems"].values()
    ]
    assert sizes == [100, len(rows) - 100]
    absent = dict.fromkeys(keys[0], MISSING_ID) if isinstance(keys[0], dict) else MISSING_ID
    assert program.call_function(function, application.store, [keys[0], absent, keys[0]]) == [items[0], None, items[0]]


def check_reads(application: Application, case: Case) -> None:
    dataset = application.dataset
    for read in dataset.scenario["traffic"]:
        if read.get("op") != "read":
            continue
        plan = get_plan(case, read["name"])
        if "batch" in read:
            check_batch_read(application, read, plan)
            continue
        counts = Counter(tuple(parameters.items()) for parameters in dataset.list_parameters(read)).most_common(4)
        costs = [check_read(application, read, dict(parameters)) for parameters, _ in counts]
        weights = [count / sum(count for _, count in counts) for _, count in counts]
        units, api_calls = (sum(weight * cost for weight, cost in zip(weights, column)) for column in zip(*costs))
        units = (1 - read.get("miss", 0)) * units + read.get("miss", 0) * 0.5
        # The plan of a Query is a mean over all keys and times, and the sample is small.
        tolerance = 0 if plan["plan"] == "get" and isinstance(read.get("entity", ""), str) else 0.35
        label = (case.expected["name"], read["name"])
        assert units == pytest.approx(plan["units"], rel=tolerance, abs=1e-6 + (tolerance and 0.5)), label
        assert api_calls == pytest.approx(plan["api_calls"], rel=tolerance, abs=1e-6), label


@pytest.mark.parametrize(("scenario", "language"), READ_CASES)
def test_reads_return_the_matching_rows_at_the_planned_cost(
    scenario: str,
    language: str,
    applications: dict[str, list[Case]],
    create_program: ProgramFactory,
    request: pytest.FixtureRequest,
) -> None:
    for case in applications[scenario]:
        if any(line.get("op") == "read" for line in Dataset(case).scenario["traffic"]):
            endpoint = request.getfixturevalue("moto" if case.has_multi_attribute_key() else "dynalite")
            check_reads(Application(case, create_program(case, language), endpoint), case)


@pytest.fixture(params=LANGUAGES)
def open_application(
    applications: dict[str, list[Case]], create_program: ProgramFactory, request: pytest.FixtureRequest
) -> Callable[..., Application]:
    def create_application(scenario: str, design: int, emulator: str, row_limit: int | None) -> Application:
        case = applications[scenario][design]
        return Application(case, create_program(case, request.param), request.getfixturevalue(emulator), row_limit)

    return create_application


@pytest.mark.parametrize("design", SHOP_DESIGNS)
def test_transitions_and_rewrites_maintain_every_key(open_application: Callable[..., Application], design: int) -> None:
    shop = open_application("shop", design, "dynalite", 20)
    orders = shop.dataset.rows["order"][:20]
    order = next(order for order in orders if order["status"] == "OPEN")
    shipped = order | {"status": "SHIPPED", "carrier": "post"}
    shop.call_operation("ship", **shipped, order=order)
    assert shop.has_row("order", shipped)
    with pytest.raises(CallError, match="ConditionalCheckFailed"):
        shop.call_operation("ship", **order, carrier="air", order=order)
    shop.call_operation("reopen", **shipped, order=shipped)
    assert shop.has_row("order", order)

    customer = next(row for row in shop.dataset.rows["customer"] if row["id"] == order["customer_id"])
    children = [row for row in orders if row["customer_id"] == customer["id"]]
    shop.call_operation("rename", id=customer["id"], name="Kim", orders=children)
    assert shop.program.list_operations() == ["UpdateItem"] * (1 + len(children))
    assert shop.has_row("customer", customer | {"name": "Kim"})
    assert all(shop.has_row("order", row | {"customer_name": "Kim"} if row in children else row) for row in orders)


@pytest.mark.parametrize("design", SHOP_DESIGNS)
def test_transaction_is_one_call_that_fails_whole(open_application: Callable[..., Application], design: int) -> None:
    shop = open_application("shop", design, "moto", 1)
    customer = shop.dataset.rows["customer"][0]
    existing, *orders = shop.dataset.rows["order"][:3]
    stale = customer | {"credit": customer["credit"] + 1}
    for arguments in [{"orders": [orders[0], existing]}, {"orders": orders, "previous": stale}]:
        with pytest.raises(CallError, match="TransactionCanceled"):
            shop.call_operation("check out", id=customer["id"], credit=999, **arguments)
        assert shop.get_stored_item("order", orders[0]) is None and shop.has_row("customer", customer)
    shop.call_operation("check out", id=customer["id"], credit=999, orders=orders, previous=customer)
    assert shop.program.list_operations() == ["TransactWriteItems"]

    keys = [{name: order[name] for name in ["customer_id", "order_id"]} for order in orders]
    keys.insert(1, keys[0] | {"order_id": MISSING_ID})
    result = shop.call_operation("snapshot", id=customer["id"], order_keys=[*map(shop.program.build_arguments, keys)])
    assert shop.program.list_operations() == ["TransactGetItems"]
    assert result["customer"]["credit"] == 999
    assert [item and item["order_id"] for item in result["order"]] == [keys[0]["order_id"], None, keys[2]["order_id"]]


def test_batch_writes_are_split_and_resent(open_application: Callable[..., Application]) -> None:
    shop = open_application("shop", 0, "dynalite", 0)
    orders = shop.dataset.rows["order"][:60]
    sizes = []

    def reject_last_request(_: str, body: bytes, forward: Callable[[bytes], Response]) -> Response:
        request = json.loads(body)
        [(table, writes)] = request["RequestItems"].items()
        sizes.append(len(writes))
        if len(writes) == 1:
            return forward(body)
        forward(json.dumps({"RequestItems": {table: writes[:-1]}}).encode())
        return Response(200, json.dumps({"UnprocessedItems": {table: writes[-1:]}}).encode())

    keys = [shop.program.build_arguments({name: row[name] for name in ["customer_id", "order_id"]}) for row in orders]
    with intercept_requests(shop.store, reject_last_request) as proxy:
        for name, argument, item_count in [("import orders", orders, 60), ("purge orders", keys[5:], 5)]:
            shop.program.call_by_name(name, proxy, argument)
            assert len(shop.program.delays) == 3
            assert shop.tables["order"].scan()["Count"] == item_count
    assert sizes == [25, 1, 25, 1, 10, 1, 25, 1, 25, 1, 5, 1]
    assert all(shop.has_row("order", order) for order in orders[:5])


def test_pages_neither_skip_nor_repeat_when_items_change(open_application: Callable[..., Application]) -> None:
    # In this design, the client sorts `largest orders`, and `recent open orders` merges shards and days.
    shop = open_application("shop", 1, "dynalite", None)
    reads = {line["name"]: line for line in shop.dataset.scenario["traffic"]}
    for name, parameters in [("largest orders", {"customer_id": "c1"}), ("recent open orders", {})]:
        rows = shop.dataset.list_matching_rows(reads[name], "order", parameters)
        first = shop.call_operation(name, **parameters)
        last_row = next(row for row in rows if row["order_id"] == first[-1]["order_id"])
        shop.call_operation("purge orders", order_keys=[shop.program.build_arguments(last_row)])
        # The cursor has the time of the first page.
        second = shop.call_operation(name, **parameters, cursor=first.cursor, until=None)
        check_items(shop.dataset, reads[name], "order", first + second, rows[: 2 * len(first)])
        shop.call_operation("import orders", orders=[last_row])
        with pytest.raises(CallError, match="cursor .* was not returned by this read"):
            shop.call_operation(name, **parameters, cursor="invalid")


@pytest.mark.parametrize("language", ["python", "typescript"])
@pytest.mark.parametrize("design", [0, 1])
def test_steps_ranges_and_batches_on_a_bucket(
    design: int, language: str, applications: dict[str, list[Case]], create_program: ProgramFactory, s3: str
) -> None:
    case = applications["archive"][design]
    dataset, program = Dataset(case), create_program(case, language)
    reads = {line["name"]: line for line in dataset.scenario["traffic"]}
    store, bucket = create_bucket(s3)
    album_id = dataset.rows["photo"][0]["album_id"]
    photos = [program.build_arguments(row) | {"body": b""} for row in dataset.rows["photo"]]
    keys = program.call_by_name("upload", store, album_id, b"album", photos)["photo"]
    assert [key.rpartition("/")[2] for key in keys] == [row["photo_id"] for row in dataset.rows["photo"]]

    page = program.call_by_name("album page", store, album_id)
    assert page["album"] == [b"album"]
    old_keys = program.call_by_name("old photos", store, album_id, dataset.now)
    for name, actual in [("album page", page["photo"]), ("old photos", old_keys)]:
        rows = dataset.list_matching_rows(reads[name], "photo", {"album_id": album_id})
        assert rows and sorted(key.rpartition("/")[2] for key in actual) == sorted(row["photo_id"] for row in rows)

    program.call_by_name("purge", store, [program.build_arguments(row) for row in dataset.rows["photo"][1:]])
    assert program.list_operations() == ["DeleteObjects"]
    assert {entry.key for entry in bucket.objects.all()} == {f"albums/{album_id}", keys[0]}


@needs_acceptance
def test_steps_run_in_order_at_the_planned_cost(open_application: Callable[..., Application]) -> None:
    feed = open_application("transaction", 0, "dynalite", 0)
    post, *_ = feed.dataset.rows["post"]
    items = [feed.dataset.rows["feed_item"][0] | {"item_id": f"item{index}"} for index in range(200)]
    feed.call_operation("post", post=post, feed_items=items)
    assert sum(feed.program.units) == get_plan(feed.dataset.case, "post")["units"] == 201
    with pytest.raises(CallError, match="ConditionalCheckFailed"):
        feed.call_operation("post", post=post, feed_items=items)
    assert feed.program.list_operations() == ["PutItem"]

    users = open_application("transaction", 0, "moto", 0)
    (first, second, *_), (email, *_) = users.dataset.rows["user"], users.dataset.rows["email"]
    users.call_operation("sign up", user=first, email=email)
    assert users.program.list_operations() == ["TransactWriteItems"]
    with pytest.raises(CallError, match="TransactionCanceled"):
        users.call_operation("sign up", user=second, email=email)
    assert users.has_row("user", first) and users.get_stored_item("user", second) is None


@needs_acceptance
def test_updates_of_acceptance_scenarios(
    open_application: Callable[..., Application], applications: dict[str, list[Case]]
) -> None:
    jobs = open_application("state-transition", 0, "dynalite", 0)
    job = jobs.dataset.rows["job"][0] | {"status": "PENDING"}
    jobs.tables["job"].put_item(Item=jobs.build_item("job", job))
    for name, status, entry_count in [("claim", "RUNNING", 1), ("finish", "DONE", 0)]:
        jobs.call_operation(name, **job, job=job)
        job = job | {"status": status}
        assert jobs.has_row("job", job) and jobs.tables["job"].scan(IndexName="running")["Count"] == entry_count

    projects = open_application("denormalized-update", 0, "dynalite", 12)
    issues = [row for row in projects.dataset.rows["issue"][:12] if row["project_id"] == "p1"]
    projects.call_operation("rename project", project_id="p1", name="new", issues=issues)
    assert issues and all(projects.has_row("issue", issue | {"project_name": "new"}) for issue in issues)

    for scenario in [SEARCHED, "found"]:
        for design, case in enumerate(applications[scenario]):
            tracker = open_application(scenario, design, "moto", 0)
            issue: Any = tracker.dataset.rows["issue"][0] | {"status": "OPEN"}
            tracker.call_operation("create issue", issue=issue)
            tracker.call_operation("close issue", **issue, issue=issue)
            assert tracker.has_row("issue", issue | {"status": "DONE"}), case.expected["name"]
