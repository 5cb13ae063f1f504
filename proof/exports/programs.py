"""A common interface for calling the functions of Python and TypeScript exports."""

import importlib.util
import json
import re
import subprocess
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import boto3
from boto3.dynamodb.types import Binary
from botocore.exceptions import ClientError

from .cases import Case, Json


@dataclass(frozen=True)
class Store:
    kind: str
    endpoint: str
    name: str


@dataclass
class Function:
    name: str
    # (name, type) pairs.
    parameters: list[tuple[str, str]]


@dataclass
class Request:
    """One call of the SDK."""

    operation: str
    parameters: Json


class Page(list[Json]):
    """A list that TypeScript returned with a cursor."""

    cursor: str


class CallError(Exception):
    """An exported function failed. The message starts with the error's code or class."""


def normalize_name(name: str) -> str:
    """Lowercases `name` and strips separators, so that field and parameter names compare equal."""
    return re.sub(r"[\W_]", "", name).lower() or "field"


@cache
def get_resource(service: Any, endpoint: str) -> Any:
    return boto3.resource(service, endpoint_url=endpoint)


class Program:
    def __init__(self, source: str) -> None:
        self.source = source
        signatures = re.findall(
            r"^(?:def|export(?: async)? function) ([^\W_]\w*)\((.*?)\)(?: ->|:) ", source, re.MULTILINE | re.DOTALL
        )
        functions = [
            Function(name, re.findall(r"(\w+)(?::| =) ([^,\n]+)", parameter_list))
            for name, parameter_list in signatures
        ]
        self.operations = [
            function
            for function in functions
            if function.parameters[:1] in ([("table", "Table")], [("tables", "Tables")], [("bucket", "Bucket")])
        ]
        self.builders = [function for function in functions if function not in self.operations]
        # The consumed capacity units of each request of the last call.
        self.units: list[float] = []
        # The requests of the last call, and its backoff delays in seconds.
        self.requests: list[Request] = []
        self.delays: list[float] = []

    def find_function(self, name: str) -> Function:
        """Returns the function whose name in Python is `name`."""
        functions = self.operations + self.builders
        return next(function for function in functions if normalize_name(function.name) == normalize_name(name))

    def call_by_name(self, name: str, *values: object) -> Any:
        return self.call_function(self.find_function(name), *values)

    def list_table_members(self) -> list[str]:
        """Returns the members of the type `Tables`, which a design with one table lacks."""
        return re.findall(r"^ +(\w+): Table;?$", self.source, re.MULTILINE)

    def build_arguments(self, arguments: Json) -> Json:
        """Returns an element of a repeated step's list, from its members' names in Python."""
        return arguments

    def list_operations(self) -> list[str]:
        return [request.operation for request in self.requests]

    def call_function(self, function: Function, *values: object) -> Any:
        raise NotImplementedError

    def call_with_fields(self, function: Function, row: Json, **overrides: object) -> Any:
        """Passes each parameter by its name: one of `overrides`, a field of `row`, or else the `item` or `items`."""
        arguments_by_name = {normalize_name(name): value for name, value in (row | overrides).items()}

        def resolve_argument(name: str, kind: str) -> object:
            if name == "previous":
                return overrides.get(name)
            if normalize_name(name) in arguments_by_name or re.match(r"str|int|number|bigint", kind):
                # A parameter name that collides has a numeric suffix.
                return arguments_by_name.get(normalize_name(name), arguments_by_name.get(normalize_name(name)[:-1]))
            return overrides["items" if "[" in kind else "item"]

        return self.call_function(function, *(resolve_argument(*parameter) for parameter in function.parameters))


class PythonProgram(Program):
    consumed_units: ClassVar[list[float]] = []
    sent_requests: ClassVar[list[Request]] = []

    def __init__(self, case: Case, directory: Path) -> None:
        super().__init__(case.export_as("python"))
        path = directory / f"{case.id}.py"
        path.write_text(case.export_as("python"))
        spec = importlib.util.spec_from_file_location(case.id, path)
        assert spec and spec.loader
        self.module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.module)
        vars(self.module)["_sleep"] = lambda seconds: self.delays.append(seconds)

    @classmethod
    def record_request(cls, params: Json, model: Any, **_: object) -> None:
        cls.sent_requests.append(Request(model.name, deepcopy(params)))

    @staticmethod
    def request_consumed_capacity(params: Json, **_: object) -> None:
        params["ReturnConsumedCapacity"] = "TOTAL"

    @classmethod
    def record_consumed_capacity(cls, parsed: Json, **_: object) -> None:
        capacity = parsed.get("ConsumedCapacity", [])
        cls.consumed_units.extend(
            entry["CapacityUnits"] for entry in (capacity if isinstance(capacity, list) else [capacity])
        )

    def open_store(self, store: Store) -> Any:
        service = "s3" if store.kind == "bucket" else "dynamodb"
        events = get_resource(service, store.endpoint).meta.client.meta.events
        events.register(f"provide-client-params.{service}", self.record_request, "record_request")
        if store.kind == "bucket":
            return get_resource("s3", store.endpoint).Bucket(store.name)
        table = get_resource("dynamodb", store.endpoint).Table(store.name)
        for action in [
            "GetItem",
            "PutItem",
            "UpdateItem",
            "DeleteItem",
            "Query",
            "Scan",
            "BatchGetItem",
            "BatchWriteItem",
        ]:
            table.meta.client.meta.events.register(
                f"before-parameter-build.dynamodb.{action}",
                self.request_consumed_capacity,
                f"request_capacity_{action}",
            )
        table.meta.client.meta.events.register("after-call.dynamodb", self.record_consumed_capacity, "record_capacity")
        return table

    def call_function(self, function: Function, *values: object) -> Any:
        self.consumed_units.clear()
        self.sent_requests.clear()
        self.delays = []
        arguments = [self.open_store(value) if isinstance(value, Store) else value for value in values]
        if ("tables", "Tables") in function.parameters:
            arguments[0] = {name: self.open_store(store) for name, store in arguments[0].items()}
        try:
            result = getattr(self.module, function.name)(*arguments)
        except ClientError as error:
            raise CallError(f"{error.response['Error']['Code']}: {error}") from error
        except (RuntimeError, ValueError) as error:
            raise CallError(f"{type(error).__name__}: {error}") from error
        finally:
            self.units = self.consumed_units.copy()
            self.requests = self.sent_requests.copy()
        return result._asdict() if hasattr(result, "_asdict") else result


class TypeScriptProgram(Program):
    def __init__(self, case: Case, directory: Path, node: "subprocess.Popen[bytes]", kind: str = "typescript") -> None:
        super().__init__(case.export_as(kind))
        self.module = (directory / (f"{case.id}.js" if kind == "typescript" else f"{case.id}.{kind}.js")).as_uri()
        self.node = node
        self.kind = kind

    def build_arguments(self, arguments: Json) -> Json:
        return {re.sub(r"_(.)", lambda match: match[1].upper(), name): value for name, value in arguments.items()}

    @classmethod
    def encode_value(cls, value: Any) -> object:
        match value:
            case dict():
                return {name: cls.encode_value(element) for name, element in value.items()}
            case list() | tuple():
                return [cls.encode_value(element) for element in value]
            case Store():
                return {"$store": [value.kind, value.endpoint, value.name]}
            case datetime():
                return {"$time": round(value.timestamp() * 1000)}
            case int() | Decimal() if abs(value) >= 2**53:
                return {"$big": str(value)}
            case Decimal():
                return float(value)
            case bytes() | Binary():
                return {"$bytes": bytes(value).hex()}
        return value

    @staticmethod
    def decode_value(value: Json) -> object:
        if "$cursor" in value:
            page = Page(value["items"])
            page.cursor = value["$cursor"]
            return page
        if "$bytes" in value:
            return bytes.fromhex(value["$bytes"])
        return int(value["$big"]) if "$big" in value else value

    def call_function(self, function: Function, *values: object) -> Any:
        assert self.node.stdin and self.node.stdout
        request = {"module": self.module, "name": function.name, "values": self.encode_value(values)}
        self.node.stdin.write(json.dumps(request).encode() + b"\n")
        self.node.stdin.flush()
        line = self.node.stdout.readline()
        response = json.loads(line, parse_float=Decimal, object_hook=self.decode_value)
        self.units = [float(units) for units in response["units"]]
        self.requests = [Request(**request) for request in response["requests"]]
        self.delays = [milliseconds / 1000 for milliseconds in response["delays"]]
        if "error" in response:
            raise CallError(response["error"])
        return response["result"]
