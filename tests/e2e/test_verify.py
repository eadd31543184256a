"""`agent verify` finds, and names, each way in which a target can differ from its record or its source."""

import json
import shutil

import jsonschema
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import sample
from support.program import ROOT

CODECS = {
    "parquet": ["none", "snappy", "gzip", "zstd"],
    "avro": ["none", "snappy", "deflate", "gzip", "zstd"],
    "text": ["none", "gzip", "zstd", "bzip2"],
}
SCHEMA = json.loads((ROOT / "schemas/verdict.schema.json").read_text())


class Disk:
    """The local disk, with the methods of `Hdfs`."""

    def __init__(self, root):
        self.root = root

    def url(self, name):
        return str(self.root / name)

    def names(self, folder):
        return sorted(path.name for path in (self.root / folder).iterdir())

    def read(self, name):
        return (self.root / name).read_bytes()

    def write(self, name, data):
        (self.root / name).write_bytes(data)


@pytest.fixture(params=["local", "hdfs"])
def store(request, agent, tmp_path):
    if request.param == "local":
        return Disk(tmp_path)
    hdfs = request.getfixturevalue("hdfs")
    agent.site(filesystem=hdfs.settings)
    return hdfs


def delete(store, name):
    if isinstance(store, Disk):
        (store.root / name).unlink()
    else:
        store.call("DELETE", name, "DELETE").raise_for_status()


def verify(agent, *jobs, flags=(), expect=0):
    files = [agent.write(f"job{i}.yaml", job) for i, job in enumerate(jobs)]
    verdicts = agent("verify", "--json", *flags, *files, expect=expect).reports
    for verdict in verdicts:
        jsonschema.validate(verdict, SCHEMA)
    return verdicts


def found(verdict):
    return sorted((finding["kind"], finding.get("name")) for finding in verdict["findings"])


def sample_job(database, target, **keys):
    return {"source": database.source, "table": "sample", "target-dir": str(target), **keys}


def test_every_format_and_codec_and_each_harm_to_a_file(agent, postgres, store):
    sample.create(postgres)
    layouts = {f"{name}-{codec}": (name, codec) for name, codecs in CODECS.items() for codec in codecs}
    jobs = [sample_job(postgres, store.url(folder), format=f, compression=c) for folder, (f, c) in layouts.items()]
    reports = agent.run(*jobs).reports
    for report, verdict in zip(reports, verify(agent, *jobs, flags=["--source"]), strict=True):
        assert [verdict[key] for key in ("status", "rows", "files", "bytes")] == ["ok", 5, 4, report["bytes"]]

    expected = []
    for folder in layouts:
        flipped, cut, deleted, copied = (name for name in store.names(folder) if name.startswith("part-"))
        data = bytearray(store.read(f"{folder}/{flipped}"))
        data[len(data) // 2] ^= 1
        store.write(f"{folder}/{flipped}", bytes(data))
        store.write(f"{folder}/{cut}", store.read(f"{folder}/{cut}")[:-1])
        delete(store, f"{folder}/{deleted}")
        store.write(f"{folder}/copy", store.read(f"{folder}/{copied}"))
        expected.append([("changed", flipped), ("changed", cut), ("extra", "copy"), ("missing", deleted)])
    assert [found(verdict) for verdict in verify(agent, *jobs, expect=1)] == expected


def test_every_route_agrees_with_every_format(agent, database, tmp_path):
    sample.create(database)
    jobs = [sample_job(database, tmp_path / name, format=name) for name in CODECS]
    agent.run(*jobs)
    assert [verdict["status"] for verdict in verify(agent, *jobs, flags=["--source"])] == ["ok"] * 3


def test_each_change_to_the_source_is_named(agent, postgres, tmp_path):
    changes = {
        "UPDATE {} SET price = price + 0.01 WHERE id = 7": [("column", "price")],
        "UPDATE {} SET label = label || ' ', ratio = '-0' WHERE id = 9": [("column", "label"), ("column", "ratio")],
        "UPDATE {} SET ratio = NULL WHERE id = 9": [("column", "ratio")],
        "UPDATE {} SET price = 5001 - id WHERE id IN (1, 5000)": [("column", "price")],
        "UPDATE {} SET price = 3 - id, label = 'n' || 3 - id WHERE id < 3": [("rows", None)],
        "DELETE FROM {} WHERE id = 4999": [("rows", None)],
        "ALTER TABLE {} ADD added INT": [("column", "added")],
        "ALTER TABLE {} ALTER price TYPE NUMERIC(12,3)": [("column", "price")],
        "UPDATE {} SET id = id WHERE id % 3 = 0": [],
    }
    columns = "n AS id, n::NUMERIC(10,2) AS price, 'n' || n AS label, 0::FLOAT8 AS ratio, n % 2 AS odd"
    postgres.execute(
        *(f"CREATE TABLE t{i} AS SELECT {columns} FROM {postgres.series(5000)}" for i in range(len(changes)))
    )
    job = {"source": postgres.source, "tables": ["t*"], "format": "parquet", "warehouse-dir": str(tmp_path / "out")}
    agent.run(job)
    postgres.execute(*(change.format(f"t{i}") for i, change in enumerate(changes)))

    assert {verdict["status"] for verdict in verify(agent, job)} == {"ok"}
    verdicts = sorted(verify(agent, job, flags=["--source"], expect=1), key=lambda verdict: verdict["target"])
    assert [found(verdict) for verdict in verdicts] == list(changes.values())
    words = agent("verify", "--source", "job0.yaml", expect=1)
    assert "column 'price' has the source's values, but in other rows" in words.stderr
    assert "the rows number 5000 in the target, and 4999 in the source" in words.stderr
    assert "ok: 5000 rows" in words.stdout


def test_the_source_is_read_as_the_job_reads_it(agent, postgres, tmp_path):
    postgres.execute(
        'CREATE TABLE t (id INT, "a note" TEXT, day DATE, ratio FLOAT8, at TIMESTAMPTZ, ms TIMESTAMPTZ(3))'
    )
    moment = "2026-03-29 02:30:00.123456+02"
    rows = [(1, "a,b\r\nc|", "infinity", "-NaN", moment, moment), (2, "null", "2000-01-01", "-0", None, None)]
    postgres.insert("t", [*rows, (3, "left out", None, None, None, None)])
    base = {"source": postgres.source, "table": "t", "where": "id < 3", "unrepresentable": "set-null"}
    variants = [
        {"text": {"replace-delimiters": "<>", "field-delimiter": "|"}},
        {"text": {"header": True, "quoting": "all"}},
        {"format": "avro"},
        {"format": "parquet", "column-types": {"id": "string"}, "exclude-columns": ["ratio"]},
    ]
    jobs = [{**base, **keys, "target-dir": str(tmp_path / str(i))} for i, keys in enumerate(variants)]
    agent.run(*jobs)
    assert [(verdict["status"], verdict["rows"]) for verdict in verify(agent, *jobs, flags=["--source"])] == [
        ("ok", 2)
    ] * 4


def test_appends_are_held_against_each_commit(agent, sqlite, tmp_path):
    sample.create(sqlite)
    out = tmp_path / "out"
    job = sample_job(sqlite, out, append=True, mappers=1)
    for codec in ("none", "gzip", "none"):
        agent.run({**job, "compression": codec})
    assert verify(agent, job)[0]["rows"] == 15

    first = out / "part-m-00000"
    content = first.read_bytes()
    first.write_bytes(content.replace(b"plain", b"plane"))
    assert found(*verify(agent, job, expect=1)) == [("changed", first.name)]
    shutil.rmtree(out / ".agent/1")  # As after a hundred more commits.
    assert found(*verify(agent, job, expect=1)) == [("totals", None)]
    first.write_bytes(content[: content.rindex(b"\n5,") + 1])
    assert "fewer than" in agent("cat", out, expect=1).stderr
    first.write_bytes(content)
    assert "no commit record lists 1 of its files" in verify(agent, job)[0]["notes"][0]

    (out / "part-m-00001.gz").unlink()
    assert found(*verify(agent, job, expect=1)) == [("missing", "part-m-00001.gz")]
    agent.run(job)  # It warns of the loss, and accepts it.
    assert verify(agent, job)[0]["rows"] == 15


def test_a_value_that_its_column_cannot_hold_is_a_finding(agent, sqlite, tmp_path):
    """No record has a checksum of the file that was there first, so only reading it can tell."""
    sqlite.execute("CREATE TABLE t (d DATE)", "INSERT INTO t VALUES ('2020-01-02')")
    (tmp_path / "out").mkdir()
    pq.write_table(pa.table({"d": pa.array([0, 2**31 - 1], pa.date32())}), tmp_path / "out/part-m-00000.parquet")
    job = {"source": sqlite.source, "table": "t", "target-dir": "out", "format": "parquet", "append": True}
    agent.run(job)
    (verdict,) = verify(agent, job, expect=1)
    assert found(verdict) == [("unreadable", "part-m-00000.parquet")]
    assert "row 2 holds" in verdict["error"]


def test_a_hive_table_says_where_the_target_is(agent, postgres, hdfs, hive4):
    sample.create(postgres)
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    hive4.execute(f"CREATE DATABASE {hive4.database} LOCATION 'hdfs://localhost:8020{hdfs.root}'")
    job = {"source": postgres.source, "table": "sample", "format": "text", "hive-table": f"{hive4.database}.t"}
    target = agent.run(job).report["target"]
    (verdict,) = verify(agent, job, flags=["--source"])
    assert (verdict["target"], verdict["rows"]) == (target, 5)


def test_it_writes_nothing_and_tells_a_failure_from_a_difference(agent, sqlite, tmp_path):
    sample.create(sqlite)
    out = tmp_path / "out"
    job = sample_job(sqlite, out)
    assert verify(agent, job, expect=1)[0]["status"] == "failed"
    assert not out.exists()
    out.mkdir()
    assert "no commit record" in verify(agent, job, expect=1)[0]["error"]

    agent.run(job)
    before = {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    sqlite.execute("DROP TABLE sample")
    assert verify(agent, job)[0]["status"] == "ok"
    assert verify(agent, job, flags=["--source"], expect=1)[0]["status"] == "failed"
    assert {path: path.stat().st_mtime_ns for path in out.rglob("*")} == before
    agent("verify", agent.write("wrong.yaml", {"tabel": "t"}), expect=2)


def test_a_name_that_equals_a_secret_does_not_give_it_away(agent, sqlite, tmp_path):
    sample.create(sqlite)
    agent.env |= {"A_TOKEN": "nightly"}
    job = sample_job(sqlite, tmp_path / "nightly", name="nightly", where="'${A_TOKEN}' <> ''")
    agent.run(job)
    (verdict,) = verify(agent, job)
    assert (verdict["job"], verdict["target"]) == ("nightly", job["target-dir"])
