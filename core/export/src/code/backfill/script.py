# The part of the Python backfill script that is independent of the service. An export joins it with `table.py` or
# `bucket.py`, and adds the constants. The second paragraph has all the imports. `script.ts` is its counterpart.
# ruff: noqa: F401, F821, I001

from __future__ import annotations
import argparse
import base64
import hashlib
import json
import os
import random
import re
import sys
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Context, Decimal
from pathlib import Path
from time import monotonic, sleep
from typing import Any, NotRequired, TypedDict
import boto3
from botocore.config import Config
from botocore.exceptions import ClientError


# Field values as the key builders take them.
Fields = dict[str, Any]
# Attribute values in DynamoDB JSON. An object has its key as the attribute `key`.
StoredValues = dict[str, Any]

PAGE_SIZE = 100
MAX_ATTEMPTS = 10
MAX_CONFLICT_ATTEMPTS = 4
# A dry run looks for key collisions among this many items.
MAX_TRACKED_KEYS = 2_000_000
FAILURES = ("different", "failed")


class KeyPattern(TypedDict):
    attribute: str
    regex: str
    groups: list[str]


class EntityMapping(TypedDict):
    name: str
    source: str
    target: str
    discriminator: str
    patterns: list[KeyPattern]
    specificity: int
    types: dict[str, str]
    inputs: list[str]
    required: list[str]
    computed: list[str]
    removed: list[str]
    storage: NotRequired[str]
    build: Callable[[Any], Fields]


class MigrationError(Exception):
    """One item cannot be migrated."""


@dataclass
class Migration:
    """`names` maps a name in PRIMARY_KEYS to the deployed table or bucket, where the two differ."""

    client: Any
    names: Mapping[str, str] = field(default_factory=dict)

    def get_name(self, store: str) -> str:
        return self.names.get(store, store)


@dataclass
class StoredItem:
    # A JSON array of the store's name and the key's values.
    id: str
    values: StoredValues
    # For a copy, the id of the item that it was copied from.
    origin: str | None = None
    # The value on which a write to this item is conditional.
    version: str | None = None


@dataclass
class Conversion:
    source: StoredItem
    entity: EntityMapping
    target: StoredItem


_random_state = threading.local()


def randrange(count: int) -> int:
    """Derived from the item's key, so that every attempt picks the same shard."""
    return int(_random_state.seed % count)


def uuid4() -> uuid.UUID:
    return uuid.UUID(int=_random_state.seed, version=4)


def normalize_number(text: str) -> str:
    return format(Decimal(text).normalize(Context(prec=38)), "f")


def format_id(store: str, values: StoredValues) -> str:
    parts = [store]
    for name, kind in PRIMARY_KEYS[store]:
        value = values.get(name, {}).get(kind)
        if value is None or len(value) == 0:
            raise MigrationError(f"key attribute {name} of {store} must be a non-empty value of type {kind}")
        if kind == "B":
            value = base64.b64encode(value).decode()
        parts.append(normalize_number(value) if kind == "N" else value)
    return json.dumps(parts, ensure_ascii=False, separators=(",", ":"))


def parse_id(item_id: str) -> tuple[str, StoredValues]:
    store, *parts = json.loads(item_id)
    pairs = zip(PRIMARY_KEYS[store], parts, strict=True)
    return store, {name: {kind: base64.b64decode(part) if kind == "B" else part} for (name, kind), part in pairs}


def encode_value(value: Any) -> StoredValues:
    if isinstance(value, str):
        return {"S": value}
    if isinstance(value, int | float | Decimal):
        return {"N": normalize_number(str(value))}
    return {"B": bytes(value)}


def capture_key_values(entity: EntityMapping, values: StoredValues) -> StoredValues | None:
    """Returns the values that the old key holds unambiguously, or None if it is not a key of `entity`."""
    captured: StoredValues = {}
    for pattern in entity["patterns"]:
        [(kind, text)] = values[pattern["attribute"]].items()
        if kind == "B":
            continue
        lazy = re.fullmatch(pattern["regex"], text, re.DOTALL)
        greedy = re.fullmatch(pattern["regex"].replace("(.*?)", "(.*)"), text, re.DOTALL)
        if not lazy or not greedy:
            return None
        for name, value, other in zip(pattern["groups"], lazy.groups(), greedy.groups(), strict=True):
            expected_kind = entity["types"].get(name, "S")
            if value == other and expected_kind == "S":
                captured[name] = {"S": value}
            elif value == other and expected_kind == "N" and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value):
                captured[name] = {"N": normalize_number(value)}
    return captured


def identify_entity(item: StoredItem) -> tuple[EntityMapping, StoredValues]:
    """Returns the entity of `item`, and the values in its key."""
    store = parse_id(item.id)[0]
    entities = [entity for entity in ENTITIES if entity["source"] == store]
    matches = []
    for entity in entities:
        captured = capture_key_values(entity, item.values)
        if len(entities) == 1 or item.values.get(entity["discriminator"]) == {"S": entity["name"]}:
            return entity, captured or {}
        if captured is not None:
            rank = (len(entity["types"].keys() & item.values.keys()), entity["specificity"])
            matches.append((rank, entity, captured))
    best = [match for match in matches if match[0] == max(other[0] for other in matches)]
    if len(best) != 1:
        raise MigrationError(f"the key must match one entity, but matches {len(best)}")
    return best[0][1], best[0][2]


def build_attributes(entity: EntityMapping, values: StoredValues, seed: int) -> StoredValues:
    """Returns the computed attributes of the new design."""
    fields: Fields = {}
    for name in entity["inputs"]:
        kind = entity["types"].get(name, "S")
        if "NULL" in values.get(name, {"NULL": True}):
            if name in entity["required"]:
                raise MigrationError(f"{name} is missing")
        elif kind not in values[name]:
            raise MigrationError(f"{name} must have type {kind}, but has {next(iter(values[name]))}")
        elif kind == "N":
            number = Decimal(values[name]["N"])
            fields[name] = int(number) if number == int(number) else number
        else:
            fields[name] = values[name][kind]
    _random_state.seed = seed
    try:
        built = entity["build"](fields)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise MigrationError(f"the new key cannot be built: {error!r}") from error
    return {name: encode_value(built[name]) for name in entity["computed"] if name in built}


def compute_seed(item: StoredItem) -> int:
    return int(hashlib.sha256(item.id.encode()).hexdigest()[:32], 16)


def is_up_to_date(current: StoredItem, conversion: Conversion) -> bool:
    return (current.values, current.origin) == (conversion.target.values, conversion.target.origin)


def wait_before_retry(attempt: int) -> None:
    sleep(random.uniform(0.5, 1) * min(0.02 * 2**attempt, 2))


def reconcile_item(migration: Migration, source_id: str, target_id: str, can_write: bool = True) -> str:
    """Makes the item `target_id` agree with the old design, and returns the outcome.

    The copy is read before its source, and the write is conditional on the copy's version, so older data never
    replaces newer data. The loop ends only on a pass that finds no difference.
    """
    outcome = "unchanged"
    for attempt in range(MAX_ATTEMPTS):
        current = get_item(migration, target_id)
        is_foreign = current is not None and current.origin is None and target_id != source_id
        claims = []
        for origin in dict.fromkeys([current and current.origin or source_id, source_id]):
            source = current if origin == target_id else get_item(migration, origin)
            conversion = convert_item(migration, source) if source else None
            if conversion and conversion.target.id == target_id:
                claims.append(conversion)
        if is_foreign and claims:
            raise MigrationError(f"{target_id} exists, and is not a copy")
        if is_foreign or (not claims and not current):
            return outcome
        if len(claims) == 1 and current and is_up_to_date(current, claims[0]):
            return outcome
        if len(claims) > 1 or not can_write:
            # A write of the application may be in progress.
            if attempt + 1 >= MAX_CONFLICT_ATTEMPTS:
                if len(claims) > 1:
                    raise MigrationError(f"{claims[0].source.id} has the same new key, {target_id}")
                return "different"
            wait_before_retry(attempt)
            continue
        if claims:
            is_written = write_item(migration, claims[0], current)
        else:
            is_written = current is not None and delete_item(migration, current)
        if is_written:
            outcome = "written"
        else:
            wait_before_retry(attempt)
    if outcome == "written":
        # The item is written continuously, and each of its writers reconciles it again.
        return outcome
    raise MigrationError(f"{target_id} changed during each of {MAX_ATTEMPTS} attempts")


def sync_versions(migration: Migration, source_id: str, previous: StoredItem | None) -> None:
    """Reconciles the copies of the current and the previous version of `source_id`."""
    conversions = [convert_item(migration, item) for item in (get_item(migration, source_id), previous) if item]
    for target_id in dict.fromkeys(conversion.target.id for conversion in conversions if conversion):
        reconcile_item(migration, source_id, target_id)


def migrate_item(migration: Migration, conversion: Conversion) -> str:
    source, target = conversion.source, conversion.target
    if source.id == target.id:
        if is_up_to_date(source, conversion):
            return "unchanged"
        if write_item(migration, conversion, source):
            return "written"
    elif write_item(migration, conversion, None):
        # The source may have been updated or deleted since the scan.
        if get_item(migration, source.id) != source:
            reconcile_item(migration, source.id, target.id)
        return "written"
    return reconcile_item(migration, source.id, target.id)


def verify_source(migration: Migration, conversion: Conversion, can_write: bool) -> str:
    source, target = conversion.source, conversion.target
    current = source if source.id == target.id else get_item(migration, target.id)
    if current and is_up_to_date(current, conversion):
        return "unchanged"
    return reconcile_item(migration, source.id, target.id, can_write)


def verify_copy(migration: Migration, copy: StoredItem, can_write: bool) -> str:
    if copy.origin is None:
        raise MigrationError("is not a copy")
    source = get_item(migration, copy.origin)
    conversion = convert_item(migration, source) if source else None
    if conversion and conversion.target.id == copy.id:
        return "unchanged"
    return reconcile_item(migration, copy.origin, copy.id, can_write)


class RateLimiter:
    def __init__(self, rate: float) -> None:
        self.interval = 1 / rate
        self.next_time = monotonic()
        self.lock = threading.Lock()

    def wait_for_turn(self) -> None:
        with self.lock:
            self.next_time = max(self.next_time + self.interval, monotonic())
            delay = self.next_time - monotonic()
        sleep(max(delay, 0))


def save_json(path: Path, value: object, can_replace: bool = True) -> None:
    temporary_path = path.with_suffix(f".{uuid.uuid4().hex}.tmp")
    with temporary_path.open("w", encoding="utf-8") as file:
        json.dump(value, file)
        file.flush()
        os.fsync(file.fileno())
    try:
        (os.replace if can_replace else os.link)(temporary_path, path)
    except FileExistsError:
        pass
    finally:
        temporary_path.unlink(missing_ok=True)


class Job:
    """One pass over all segments. Only `run` has a checkpoint: one file for each segment."""

    def __init__(self, migration: Migration, options: argparse.Namespace) -> None:
        self.migration = migration
        self.options = options
        self.directory: Path | None = options.checkpoint if options.command == "run" else None
        self.limiter = RateLimiter(options.rate / options.parts)
        self.lock = threading.Lock()
        self.is_stopped = threading.Event()
        self.counts: Counter[str] = Counter()
        self.origins: dict[int, int] = {}
        self.report_time = monotonic()
        self.sources = list(dict.fromkeys(entity["source"] for entity in ENTITIES))

    def load_segments(self) -> list[Any]:
        is_verifying = self.options.command in ("verify", "repair")
        stores = list(PRIMARY_KEYS) if is_verifying else self.sources
        names = [self.migration.get_name(store) for store in PRIMARY_KEYS]
        mappings = [[entity["name"], entity["computed"], entity["inputs"]] for entity in ENTITIES]
        # A resumed run, and every part of a command, must divide the keys in the same way.
        is_saved = self.directory or self.options.parts > 1
        path = self.options.checkpoint / ("verify.json" if is_verifying else "run.json") if is_saved else None
        if not path or not path.exists():
            segments = [
                [store, segment]
                for store in stores
                for segment in list_segments(self.migration, store, self.options.segments)
            ]
            if not path:
                return segments
            path.parent.mkdir(parents=True, exist_ok=True)
            save_json(path, {"identity": [names, mappings], "segments": segments}, can_replace=False)
        saved = json.loads(path.read_text(encoding="utf-8"))
        if saved["identity"] != [names, mappings]:
            sys.exit(f"--checkpoint {path.parent} belongs to another migration, of {saved['identity'][0]}")
        return list(saved["segments"])

    def preview_item(self, conversion: Conversion) -> str:
        source, target = conversion.source, conversion.target
        if source.id == target.id:
            return "unchanged" if is_up_to_date(source, conversion) else "planned"
        with self.lock:
            if len(self.origins) < MAX_TRACKED_KEYS:
                self.origins.setdefault(hash(target.id), hash(source.id))
            if self.origins.get(hash(target.id), hash(source.id)) != hash(source.id):
                raise MigrationError(f"another item has the same new key, {target.id}")
        return "planned"

    def process_item(self, item: StoredItem, conversion: Conversion | None) -> str:
        command = self.options.command
        if conversion is None:
            return verify_copy(self.migration, item, command == "repair")
        if command == "run":
            return migrate_item(self.migration, conversion)
        if command == "dry-run":
            return self.preview_item(conversion)
        return verify_source(self.migration, conversion, command == "repair")

    def process_segment(self, index: int, store: str, segment: Any) -> Iterator[None]:
        """Yields after each page."""
        path = self.directory and self.directory / f"{index}.json"
        state: dict[str, Any] = {"cursor": None, "done": False, "pending": [], "counts": {}}
        if path and path.exists():
            state = json.loads(path.read_text(encoding="utf-8"))
        self.add_counts(state["counts"])
        counts: Counter[str] = Counter()

        def record_failure(item_id: str, error: Exception) -> None:
            if isinstance(error, ClientError) and error.response.get("Error", {}).get("Code") not in ITEM_ERRORS:
                raise error
            counts["failed"] += 1
            sys.stderr.write(f"{item_id}: {error}\n")

        # An interrupted run may have copied an item that was then deleted, and that no scan returns again.
        for source_id, target_id in state["pending"]:
            self.limiter.wait_for_turn()
            try:
                reconcile_item(self.migration, source_id, target_id)
            except (MigrationError, ClientError) as error:
                record_failure(source_id, error)
        while not state["done"]:
            items, cursor = scan_page(self.migration, store, segment, state["cursor"])
            random.shuffle(items)
            page = []
            for item in items:
                try:
                    conversion = convert_item(self.migration, item) if store in self.sources else None
                    if conversion or store not in self.sources:
                        page.append((item, conversion))
                except (MigrationError, ClientError) as error:
                    self.limiter.wait_for_turn()
                    record_failure(item.id, error)
            if path and page:
                pending = [[item.id, conversion.target.id] for item, conversion in page if conversion]
                save_json(path, state | {"pending": pending})
            for item, conversion in page:
                self.limiter.wait_for_turn()
                if self.is_stopped.is_set():
                    return
                try:
                    outcome = self.process_item(item, conversion)
                except (MigrationError, ClientError) as error:
                    record_failure(item.id, error)
                    continue
                counts[outcome] += 1
                if outcome == "different":
                    sys.stderr.write(f"{item.id}: the two designs differ\n")
            totals = dict(Counter(state["counts"]) + counts)
            state = {"cursor": cursor, "done": cursor is None, "pending": [], "counts": totals}
            if path:
                save_json(path, state)
            self.add_counts(counts)
            counts.clear()
            yield

    def add_counts(self, counts: Mapping[str, int]) -> None:
        with self.lock:
            self.counts.update(counts)
            if monotonic() - self.report_time > 10:
                self.report_time = monotonic()
                sys.stderr.write(json.dumps(self.counts) + "\n")

    def run_workers(self) -> None:
        """Each worker takes one page at a time from a random segment, which spreads the load over the partitions."""
        segments = list(enumerate(self.load_segments()))[self.options.part :: self.options.parts]
        queue = [self.process_segment(index, store, segment) for index, (store, segment) in segments]

        def process_pages() -> None:
            while not self.is_stopped.is_set():
                with self.lock:
                    if not queue:
                        return
                    pages = queue.pop(random.randrange(len(queue)))
                try:
                    next(pages)
                except StopIteration:
                    continue
                except BaseException:
                    self.is_stopped.set()
                    raise
                with self.lock:
                    queue.append(pages)

        with ThreadPoolExecutor(self.options.workers) as pool:
            try:
                for future in [pool.submit(process_pages) for _ in range(self.options.workers)]:
                    future.result()
            finally:
                self.is_stopped.set()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("command", choices=["dry-run", "run", "verify", "repair"])
    parser.add_argument("--name", action="append", default=[], help=f"NAME=DEPLOYED, for NAME in {list(PRIMARY_KEYS)}")
    parser.add_argument("--rate", type=float, default=DEFAULT_RATE, help="items per second, over all parts")
    parser.add_argument("--workers", type=int, default=32, help="concurrent segments")
    parser.add_argument("--segments", type=int, default=DEFAULT_SEGMENT_COUNT, help="segments of a new scan")
    parser.add_argument(
        "--checkpoint", type=Path, default="backfill-checkpoint", help="the directory of run's progress"
    )
    parser.add_argument("--parts", type=int, default=1, help="the number of processes that share the work")
    parser.add_argument("--part", type=int, default=0, help="this process's index, from 0")
    parser.add_argument("--endpoint-url", help="by default AWS's")
    options = parser.parse_args()
    for name in ["rate", "workers", "segments", "parts"]:
        if not getattr(options, name) > 0:
            parser.error(f"--{name} must be positive, but is {getattr(options, name)}")
    if not 0 <= options.part < options.parts:
        parser.error(f"--part must be from 0 to {options.parts - 1}, but is {options.part}")
    options.names = {name: deployed for name, _, deployed in (pair.partition("=") for pair in options.name)}
    for name, deployed in options.names.items():
        if name not in PRIMARY_KEYS or not deployed:
            parser.error(f"--name must be NAME=DEPLOYED with NAME in {list(PRIMARY_KEYS)}, but is {name}={deployed}")
    deployed_names = [options.names.get(name, name) for name in PRIMARY_KEYS]
    if len(set(deployed_names)) < len(deployed_names):
        parser.error(f"--name must give distinct names, but gives {deployed_names}")
    return options


def main() -> int:
    """Prints the count of each outcome. Returns 1 if any item failed or differs."""
    options = parse_options()
    config = Config(retries={"mode": "standard", "max_attempts": MAX_ATTEMPTS}, max_pool_connections=options.workers)
    job = Job(Migration(create_client(options.endpoint_url, config), options.names), options)
    job.run_workers()
    print(json.dumps(job.counts, sort_keys=True))
    return int(any(job.counts[outcome] for outcome in FAILURES))
