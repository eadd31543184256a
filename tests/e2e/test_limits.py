"""Input past a limit of docs/limits.md is refused, by a program that has little memory and time."""

import gzip
import json
import struct

import pytest
import zstandard

from support.program import OPTIMISED_PROGRAM
from support.proxy import Reply

MB = 2**20
JOB = {"source": "sqlite:none.db", "table": "t", "target-dir": "out"}


def refusal(agent, *args, megabytes=128):
    """Failing to get memory is a crash, and using up the seconds of CPU a signal: neither passes."""
    capped = ("prlimit", f"--data={megabytes * MB}", "--cpu=10", "--core=0", OPTIMISED_PROGRAM)
    result = agent.wait(agent.start(*args, program=capped), expect=None)
    assert result.code != 0
    return result.stderr


def sparse(agent, name, start=b"", end=b"", size=3000 * MB):
    """Zeros, which take no room, lie between `start` and `end`."""
    path = agent.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(start)
        file.truncate(len(start) + size)
        file.seek(0, 2)
        file.write(end)
    return path


def written(agent, name, content):
    return sparse(agent, name, content, size=0)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def test_settings(agent):
    huge = sparse(agent, "huge")
    aliases = "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(12))
    job = agent.write("job.yaml", JOB)
    for path, cause in [
        (huge, "larger than 1 MB"),
        (agent.write("deep.yaml", "[" * 500_000), "nested more than 16 deep"),
        (agent.write("aliases.yaml", aliases), "more than 100000 values"),
    ]:
        assert cause in refusal(agent, "check", path)
        assert cause in refusal(agent, "check", "--config", path, job)
    assert "larger than 1 MB" in refusal(agent, "import", "--options-file", huge)

    for key, value, cause in [
        ("password-file", str(huge), "larger than 1 MB"),
        ("password-file", huge.as_uri(), "larger than"),
        ("password-command", "yes | head -c 2M", "more than 1 MB"),
    ]:
        job = agent.write("job.yaml", {**JOB, "source": {"url": "postgresql://localhost/none", key: value}})
        assert cause in refusal(agent, "run", job, megabytes=256)


def test_hadoops_files(agent):
    job = agent.write("job.yaml", {**JOB, "target-dir": "hdfs:///out"})
    agent.env["HADOOP_CONF_DIR"] = str(agent.folder)
    sparse(agent, "huge.xml")
    doubling = "<property><name>fs.defaultFS</name><value>${fs.defaultFS}${fs.defaultFS}</value></property>"
    for inner, cause in [
        ('<xi:include href="huge.xml"/>', "larger than 1 MB"),
        ('<xi:include href="core-site.xml"/>' * 9, "more than 64 files"),
        ("<a>" * 100_000, "nested more than 16 deep"),
        (doubling, "address has a ${...} that is not set, or refers to itself"),
    ]:
        agent.write("core-site.xml", f"<configuration>{inner}</configuration>")
        assert cause in refusal(agent, "run", job)


def test_commit_records(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY)")
    agent.run({**JOB, "source": sqlite.source})
    (record,) = (agent.folder / "out/.agent").glob("*/*.json")
    record.write_text("[" * 1_000_000)
    assert "nested more than 2048 deep" in refusal(agent, "cat", "out")
    sparse(agent, record)
    assert "larger than 64 MB" in refusal(agent, "cat", "out")


def test_replies(agent, hdfs, proxy):
    for body, cause in [(b"[" * MB, "not from WebHDFS"), (b" " * 257 * MB, "sent more than")]:
        proxy.handle = lambda _, body=body: Reply(200, body)
        assert cause in refusal(agent, "cat", hdfs.path("t"), megabytes=512)


def test_avro(agent):
    def header(schema, size=None):
        return b"Obj\1\2\x16avro.schema" + varint(2 * (size or len(schema))) + schema + bytes(17)

    def record(count):
        fields = [{"name": f"c{i}", "type": "int"} for i in range(count)]
        return json.dumps({"type": "record", "name": "r", "fields": fields}).encode()

    for path, cause in [
        (sparse(agent, "schema.avro", header(b"", 17 * MB)), "over the limit of 16 MB"),
        (written(agent, "deep.avro", header(b"[" * MB)), "nested more than 2048 deep"),
        (written(agent, "wide.avro", header(record(20_001))), "more than 20000 fields"),
        (sparse(agent, "block.avro", header(record(1)) + b"\2" + varint(2 * 2**31)), "over the limit of 2048 MB"),
    ]:
        assert cause in refusal(agent, "cat", path)


def test_parquet(agent):
    def file(name, footer):
        return written(agent, name, b"PAR1" + footer + struct.pack("<I", len(footer)) + b"PAR1")

    field_of_structs, field_of_bytes = b"\x1c", b"\x19\xf3"
    for path, cause in [
        (sparse(agent, "long", b"PAR1", struct.pack("<I", 65 * MB) + b"PAR1"), "over the limit of 64 MB"),
        (file("deep", field_of_structs * MB), "footer is malformed"),
        (file("claims", field_of_bytes + varint(2**31 - 1)), "footer is malformed"),
        (file("many", field_of_bytes + varint(20 * MB) + bytes(20 * MB + 1)), "more than 16777216 values"),
    ]:
        assert cause in refusal(agent, "cat", path)


@pytest.mark.parametrize("command", ["cat", "export"])
def test_text(agent, sqlite, command):
    sqlite.execute("CREATE TABLE t (a TEXT, b TEXT)")
    packed = zstandard.compress(b'1,a\n2,"b\n') + zstandard.compress(b"3,c\n" * MB) * 50
    for path, cause in [
        (sparse(agent, "open.csv", b'1,a\n2,"b\n', size=200 * MB), "line 2, field 2: a quote is never closed"),
        (written(agent, "open.zst", packed), "line 2, field 2: a quote is never closed"),
        (sparse(agent, "late.csv", b'"1,a\n', b'"b"\n', 200 * MB), "line 1, field 1: text follows the closing quote"),
        (written(agent, "cr.zst", zstandard.compress(b"1,a\r" * MB) * 50), "line 1 has more than 20000 fields"),
    ]:
        job = agent.write("job.yaml", {"source": sqlite.source, "table": "t", "export-dir": path.name, "mappers": 1})
        assert cause in refusal(agent, *(("cat", "--delimiter", ",", path) if command == "cat" else ("run", job)))


def test_a_row_may_be_long_but_not_endless(agent):
    rows = [["1", 'a"\n,' * 3 * MB], ["2", "short"], ["3", "x" * 9 * MB], ["4", "y" * 9 * MB]]
    text = '1,"' + 'a""\n,' * 3 * MB + '"\r\n' + "\n".join(",".join(row) for row in rows[1:])
    for path in written(agent, "long.csv", text.encode()), written(agent, "long.gz", gzip.compress(text.encode(), 1)):
        lines = agent("cat", path, "--format", "jsonl").stdout.splitlines()
        assert [list(json.loads(line).values()) for line in lines] == rows, path.name
    endless = written(agent, "endless.zst", zstandard.compress(b'"') + zstandard.compress(b"x" * 8 * MB) * 300)
    assert "line 1: the record is longer than 2 GB" in refusal(agent, "cat", endless)
