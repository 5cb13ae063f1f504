import json
import logging
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from moto.server import ThreadedMotoServer

from .applications import prepare_applications
from .cases import ROOT, Case, Json, list_design_ids, list_electrodb_design_ids, prepare_cases, run_command
from .programs import Program, PythonProgram, TypeScriptProgram


@pytest.fixture(scope="session", autouse=True)
def isolate_aws_environment(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Sets dummy credentials, and disables the SDKs' profile and instance metadata lookups."""
    missing_path = str(tmp_path_factory.mktemp("aws") / "missing")
    with pytest.MonkeyPatch.context() as patch:
        for name in ["AWS_PROFILE", "AWS_SESSION_TOKEN"]:
            patch.delenv(name, raising=False)
        for name, value in {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_REGION": "us-east-1",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": missing_path,
            "AWS_SHARED_CREDENTIALS_FILE": missing_path,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
            # A large UTC offset detects code that depends on the local time zone.
            "TZ": "Pacific/Chatham",
        }.items():
            patch.setenv(name, value)
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(scope="session")
def output_directory(tmp_path_factory: pytest.TempPathFactory) -> Path:
    output_directory = tmp_path_factory.mktemp("exports")
    (output_directory / "node_modules").symlink_to(ROOT / "node_modules")
    (output_directory / "package.json").write_text('{"type": "module"}')
    return output_directory


@pytest.fixture(scope="session")
def cases(output_directory: Path) -> dict[str, Case]:
    return prepare_cases(output_directory)


@pytest.fixture(scope="session")
def applications(output_directory: Path) -> dict[str, list[Case]]:
    return prepare_applications(output_directory)


@pytest.fixture(scope="session")
def imported_case() -> Case:
    """A case with binary fields, which the sample rows of `cases` cannot represent."""
    return Case("imported_blobs", Path(__file__).parent / "scenarios/imported/blobs.toml", {"name": "current"})


@pytest.fixture(scope="session")
def production_cases() -> dict[str, Case]:
    paths = (Path(__file__).parent / "scenarios/production").glob("*.toml")
    return {path.stem: Case(f"production_{path.stem}", path, {"name": "current"}) for path in paths}


@pytest.fixture
def case(cases: dict[str, Case], design: str) -> Case:
    return cases[design]


@pytest.fixture(scope="session")
def tsc_result(
    output_directory: Path,
    cases: dict[str, Case],
    imported_case: Case,
    applications: dict[str, list[Case]],
    production_cases: dict[str, Case],
) -> subprocess.CompletedProcess[str]:
    """Runs `tsc --strict` on every TypeScript export, emitting JavaScript into `output_directory`."""
    application_cases = [case for designs in applications.values() for case in designs]
    table_cases = [case for case in application_cases if not case.expected["bucket"]]
    exports = [
        *((case, "typescript", "ts") for case in [imported_case, *cases.values(), *application_cases]),
        *((case, "cdk", "stack.ts") for case in cases.values() if not case.expected["bucket"]),
        (production_cases["append"], "typescript", "ts"),
        *((production_cases[name], "cdk", "stack.ts") for name in ["lifecycle", "features"]),
        *((case, "electrodb", "electrodb.ts") for case in [*table_cases, production_cases["append"]]),
        *((cases[name], "electrodb", "electrodb.ts") for name in list_electrodb_design_ids()),
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sources = pool.map(lambda export: export[0].export_as(export[1]), exports)
        for (case, _, suffix), source in zip(exports, sources):
            (output_directory / f"{case.id}.{suffix}").write_text(source)
    strict_options = [
        "--strict",
        "--noUnusedLocals",
        "--noUnusedParameters",
        "--noUncheckedIndexedAccess",
        "--verbatimModuleSyntax",
    ]
    target_options = [
        "--target",
        "es2025",
        "--lib",
        "es2025",
        "--module",
        "nodenext",
        "--skipLibCheck",
        "--types",
        "node",
    ]
    command = [
        str(ROOT / "node_modules/.bin/tsc"),
        *strict_options,
        *target_options,
        *(path.name for path in output_directory.glob("*.ts")),
    ]
    return subprocess.run(command, cwd=output_directory, capture_output=True, text=True, check=False)


@pytest.fixture(scope="session")
def node_process(tsc_result: object) -> Iterator["subprocess.Popen[bytes]"]:
    command = ["node", "--no-warnings", str(Path(__file__).with_name("driver.mjs"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process
        process.terminate()


@pytest.fixture
def create_program(request: pytest.FixtureRequest, output_directory: Path) -> Callable[[Case, str], Program]:
    def create_from_export(case: Case, kind: str) -> Program:
        if kind == "python":
            return PythonProgram(case, output_directory)
        return TypeScriptProgram(case, output_directory, request.getfixturevalue("node_process"), kind)

    return create_from_export


@pytest.fixture(params=["python", "typescript"])
def program(request: pytest.FixtureRequest, case: Case, create_program: Callable[[Case, str], Program]) -> Program:
    return create_program(case, request.param)


@pytest.fixture(scope="session")
def synthesized_templates(output_directory: Path, tsc_result: object) -> Json:
    script = Path(__file__).with_name("synth.mjs")
    templates: Json = json.loads(
        run_command("node", script, output_directory / "cdk.out", *list_design_ids(bucket=False), cwd=output_directory)
    )
    return templates


@contextmanager
def start_server(*command: str) -> Iterator[str]:
    """Starts a server on a free loopback port, and yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    devnull = subprocess.DEVNULL
    with subprocess.Popen(
        [*command, "--host", "127.0.0.1", "--port", str(port)], stdout=devnull, stderr=devnull
    ) as server:
        try:
            deadline = time.monotonic() + 120
            while True:
                assert server.poll() is None and time.monotonic() < deadline, (
                    f"{command} exited or did not listen on port {port} within 120 s"
                )
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def dynalite() -> Iterator[str]:
    with start_server(str(ROOT / "node_modules/.bin/dynalite"), "--createTableMs", "0") as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def moto() -> Iterator[str]:
    with start_server(sys.executable, "-m", "moto.server") as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def s3() -> Iterator[str]:
    """moto in this process, so that a test can store thousands of objects quickly and set their `LastModified`."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()
