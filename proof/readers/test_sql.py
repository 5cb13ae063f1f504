"""The sample selected by the `keyheat sql` query gives the same verdicts and top keys as the full file."""

import csv
import shutil
from collections import Counter

import duckdb
import pytest
from pyspark.sql import SparkSession

from .command import get_designs, get_key_counts, run_keyheat

ROW_COUNT = 300_000
# One customer has 8% of the orders and the rest follow a power law; 10% of the orders have no coupon.
ORDERS = f"""SELECT md5(i::VARCHAR) AS id,
    CASE WHEN hash(i, 1) % 100 < 8 THEN 'o''whale'
        ELSE 'c' || floor(pow(hash(i, 2) % 100000 / 100000, 2) * 40000)::INT END AS "customer name",
    ['NEW', 'PAID', 'PAID', 'SENT'][1 + (hash(i, 3) % 4)::INT] AS status,
    strftime(TIMESTAMP '2026-01-01' + to_seconds(i * 4), '%Y-%m-%dT%H:%M:%SZ') AS placed,
    CASE WHEN i % 10 > 0 THEN 'SAVE' END AS coupon
FROM range({ROW_COUNT}) t(i)"""
SCENARIO = """
entity.orders = { file = "orders.csv", clock = "placed" }
traffic = [{ name = "add", op = "insert", rate = 1800 }]
design = [
    { name = "customer", pk = "{`customer name`}", sk = "{placed}#{id}" },
    { name = "status", pk = "{status}", sk = "{id}" },
    { name = "day", pk = "{placed | day}", sk = "{placed}#{id}" },
    { name = "id", pk = "{id}" },
]
"""


@pytest.fixture(scope="module")
def scenario_path(tmp_path_factory):
    scenario = tmp_path_factory.mktemp("orders") / "whole.toml"
    duckdb.sql(f"COPY ({ORDERS}) TO '{scenario.parent}/orders.csv'")
    scenario.write_text(SCENARIO)
    return scenario


def query_duckdb(query, directory):
    database = duckdb.connect(config={"threads": 1})
    database.execute(f"SET file_search_path = '{directory}'; SELECT setseed(0.5)")
    result = database.execute(query)
    return [column[0] for column in result.description], result.fetchall()


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    """A Spark session in local mode. Adaptive execution and the optimizing JIT cost more than they save on small files."""
    if not shutil.which("java"):
        pytest.skip("Spark needs Java 17 or later, and `java` is not on PATH")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture(params=["duckdb", "spark"])
def sample_entities(request, tmp_path):
    """Returns a function that samples the CSV file of each entity, and returns the path of each sample."""
    spark = request.getfixturevalue("spark") if request.param == "spark" else None

    def write_samples(scenario, entities, row_count):
        paths = {entity: tmp_path / f"{entity}-sample.csv" for entity in entities}
        for entity in entities if spark else []:
            # A query scans its table several times, and Spark reads Parquet much faster than CSV.
            table = tmp_path / f"{entity}.parquet"
            duckdb.read_csv(str(scenario.parent / f"{entity}.csv"), all_varchar=True).to_parquet(str(table))
            spark.read.parquet(str(table)).createOrReplaceTempView(entity)
        for entity, path in paths.items():
            query = run_keyheat("sql", scenario, "--dialect", request.param, "--rows", row_count, "--entity", entity)
            if spark:
                result = spark.sql(query.stdout)
                column_names, rows = result.columns, result.collect()
            else:
                column_names, rows = query_duckdb(query.stdout, scenario.parent)
            with path.open("w", newline="") as sample:
                csv.writer(sample).writerows([column_names, *rows])
        return paths

    return write_samples


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def run_on_samples(scenario, paths):
    overrides = [argument for name, path in paths.items() for argument in ("--set", f"entity.{name}.file={path}")]
    return get_designs("run", scenario, *overrides)


def test_sample_matches_full_dataset(scenario_path, sample_entities):
    paths = sample_entities(scenario_path, ["orders"], 5000)
    assert len(read_rows(paths["orders"])) < ROW_COUNT / 8
    sampled = run_on_samples(scenario_path, paths)
    exact = get_designs("run", scenario_path)

    assert len({design["verdict"] for design in exact}) > 1
    for actual, expected in zip(sampled, exact, strict=True):
        assert actual["verdict"] == expected["verdict"], actual["name"]
        assert actual["headroom"] == pytest.approx(expected["headroom"], rel=0.1), actual["name"]
        assert actual["stores"][0]["items"] == pytest.approx(ROW_COUNT)
    for actual, expected in zip(sampled[:3], exact, strict=False):
        top = dict(list(get_key_counts(expected["stores"][0]).items())[:10])
        assert top.items() <= get_key_counts(actual["stores"][0]).items(), actual["name"]


def test_query_supports_multiple_files_weight_column_and_extracted_timestamp(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"key,n\n{name}#2026-01-01,2\n{name}#2026-01-02,3\n")
    (tmp_path / "s.toml").write_text("""design = [{ pk = "{user}" }]
entity.row = { file = "a.csv | b.csv", weight = "n", clock = "day", match = { key = "{user}#{day:%Y-%m-%d}" } }""")
    column_names, rows = query_duckdb(run_keyheat("sql", tmp_path / "s.toml", "--dialect", "duckdb").stdout, tmp_path)
    assert sum(row[column_names.index("keyheat_weight")] for row in rows) == 10


# Project `p0` has a tenth of the issues, and issue `i0` a fifth of the comments.
RELATED_TABLES = {
    "project": "SELECT 'p' || i AS project_id FROM range(5000) t(i)",
    "issue": """SELECT 'i' || i AS issue_id, 'p' || if(i % 10 = 0, 0, hash(i, 1) % 5000) AS project_id
        FROM range(20000) t(i)""",
    "comment": "SELECT i AS id, 'i' || if(i % 5 = 0, 0, hash(i, 2) % 20000) AS issue_id FROM range(40000) t(i)",
}
RELATED_SCENARIO = """
entity.project = { file = "project.csv" }
entity.issue = { file = "issue.csv", relations.project_id = { kind = "ref", entity = "project" } }
entity.comment = { file = "comment.csv", relations.issue_id = { kind = "ref", entity = "issue" } }
traffic = [
    { entity = "comment", op = "insert", rate = 6000 },
    { entity = "comment", op = "read", by = ["issue_id"], rate = 1 },
    { entity = "issue", op = "read", by = ["project_id"], rate = 1 },
]

[[design]]
pk = { project = "P#{project_id}", issue = "P#{project_id}", comment = "I#{issue_id}" }
sk = { project = "P", issue = "I#{issue_id}", comment = "C#{id}" }
"""


def test_samples_keep_related_entities_together(tmp_path, sample_entities):
    scenario = tmp_path / "s.toml"
    scenario.write_text(RELATED_SCENARIO)
    for name, table in RELATED_TABLES.items():
        duckdb.sql(f"COPY ({table}) TO '{tmp_path}/{name}.csv'")
    paths = sample_entities(scenario, RELATED_TABLES, 1200)
    samples = {name: read_rows(path) for name, path in paths.items()}
    tables = {name: read_rows(tmp_path / f"{name}.csv") for name in RELATED_TABLES}

    for name, rows in samples.items():
        assert len(rows) < 0.7 * len(tables[name])
        assert sum(float(row["keyheat_weight"]) for row in rows) == pytest.approx(len(tables[name]))
    for child, parent, key in [("comment", "issue", "issue_id"), ("issue", "project", "project_id")]:
        parent_weights = {row[key]: float(row["keyheat_weight"]) for row in samples[parent]}
        child_weights = Counter()
        for row in samples[child]:
            assert parent_weights[row[key]] == 1
            child_weights[row[key]] += float(row["keyheat_weight"])
        for parent_id, child_count in Counter(row[key] for row in tables[child]).most_common(100):
            assert child_weights[parent_id] == pytest.approx(child_count)

    [actual], [expected] = run_on_samples(scenario, paths), get_designs("run", scenario)
    assert actual["verdict"] == expected["verdict"] != "ok"
    assert actual["headroom"] == pytest.approx(expected["headroom"], rel=0.1)
    child_counts = [[pattern["items"] for pattern in design["traffic"]] for design in (actual, expected)]
    assert child_counts[0] == pytest.approx(child_counts[1], rel=0.1)
