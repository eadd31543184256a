"""What the benchmark runs. Each case checks the rows of every run."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import fastavro

from measure import CLUSTER_DIR, Cost
from servers import LINEITEM_ROWS, MARIADB, MYSQL, POSTGRES, Server, floor_statements, load

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parents[1] / "build/bin"
AGENT = str(PROGRAMS / "agent")
MAPPERS = 4
WEBHDFS = "localhost:9870"
SITE = {"filesystem": {"url": f"webhdfs://{WEBHDFS}"}, "hive": {"url": "jdbc:hive2://localhost:10000"}}

SECURE = CLUSTER_DIR / "secure"
SECURE_SITE = {
    "filesystem": "swebhdfs://localhost:9871",
    "kerberos": {"keytab": str(SECURE / "test.keytab")},
    "ca-file": str(SECURE / "ca.pem"),
}


@dataclass
class Case:
    source: str
    target: str
    tool: str
    command: list[str]
    check: Callable[[str], int]  # Given the command's output: checks the rows, cleans up, and returns the bytes.
    prepare: Callable[[], None] = lambda: None  # Before each run, and not timed.
    once: bool = False  # It is slow, and has no peer to be compared with.
    times_itself: bool = False  # The last word it prints is its wall time, without its start.
    costs: list[Cost] = field(default_factory=list)
    size: int = 0

    @property
    def name(self) -> str:
        return f"{self.source}, {self.target}, {self.tool}"


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"wrong rows: found {found}, wanted {wanted}")


@cache
def source_key_sum() -> int:
    return int(POSTGRES.ask("SELECT sum(l_partkey) FROM lineitem"))


def count_avro_rows(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.num_records for block in fastavro.block_reader(file))


def check_folder(folder: Path, file_format: str, copies: int = 1) -> int:
    files = [path for path in folder.iterdir() if not path.name.startswith((".", "_"))]
    names = f"{folder}/[!._]*"
    if file_format == "avro":
        expect(sum(map(count_avro_rows, files)), LINEITEM_ROWS * copies)
    else:
        table = duckdb.read_parquet(names) if file_format == "parquet" else duckdb.read_csv(names, header=False)
        totals = table.aggregate(f"count(*), sum({table.columns[1]})").fetchone()
        expect(totals, (LINEITEM_ROWS * copies, source_key_sum() * copies))
    size = sum(path.stat().st_size for path in files)
    shutil.rmtree(folder)
    return size


def check_rows(output: str, rows: int) -> int:
    report = json.loads(output)
    expect(report["rows"], rows)
    return int(report["bytes"])


def list_hdfs(folder: str) -> list[dict[str, Any]]:
    with urllib.request.urlopen(f"http://{WEBHDFS}/webhdfs/v1{folder}?op=LISTSTATUS") as reply:
        return list(json.load(reply)["FileStatuses"]["FileStatus"])


def check_report(output: str, rows: int) -> int:
    report = json.loads(output)
    expect(sum(entry["length"] for entry in list_hdfs(report["target"].split(WEBHDFS)[1])), report["bytes"])
    return check_rows(output, rows)


def check_secure_report(output: str, rows: int) -> int:
    report = json.loads(output)
    url = report["target"].replace("swebhdfs://localhost:9871", "https://localhost:9871/webhdfs/v1")
    fetch = ["curl", "-fsS", "--negotiate", "-u:", "--cacert", str(SECURE / "ca.pem"), f"{url}?op=LISTSTATUS"]
    env = {**os.environ, "KRB5CCNAME": str(SECURE / "bench.cache")}
    subprocess.run(["kinit", "-kt", SECURE / "test.keytab", "test"], check=True, env=env)
    listing = json.loads(subprocess.run(fetch, check=True, env=env, stdout=subprocess.PIPE).stdout)
    expect(sum(entry["length"] for entry in listing["FileStatuses"]["FileStatus"]), report["bytes"])
    return check_rows(output, rows)


def drain(source: str, arguments: list[str], rows: int) -> Case:
    def check(output: str) -> int:
        expect(int(output), rows)
        return 0

    return Case(source, "nothing", "floor", [str(PROGRAMS / "drain"), *arguments], check)


def peer_command(*arguments: str) -> list[str]:
    return [sys.executable, str(HERE / "peers.py"), *arguments]


class Cases:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.out = scratch / "out"
        self.site = scratch / "site.yaml"
        self.site.write_text(json.dumps(SITE))
        self.secure_site = scratch / "secure-site.yaml"
        self.secure_site.write_text(json.dumps(SECURE_SITE))
        os.environ["KRB5_CONFIG"] = str(SECURE / "krb5.conf")

    def agent_command(self, job: dict[str, Any], site: Path | None = None) -> list[str]:
        path = self.scratch / f"job{len(list(self.scratch.iterdir()))}.yaml"
        path.write_text(json.dumps({"mappers": MAPPERS, "delete-target": True, **job}))
        return [AGENT, "run", "--json", "--config", str(site or self.site), str(path)]

    def floor(self, server: Server) -> Case:
        return drain(server.name, [*server.drain_login, *floor_statements(server, MAPPERS)], LINEITEM_ROWS)

    def peer(self, server: Server, file_format: str, tool: str) -> Case:
        command = peer_command(tool, server.url, str(self.out), "--format", file_format)
        return Case(server.name, file_format, tool, command, lambda _: check_folder(self.out, file_format))

    def local(self, source: str, file_format: str, job: dict[str, Any], copies: int = 1) -> Case:
        command = self.agent_command({**job, "format": file_format, "target-dir": self.out.as_uri()})
        return Case(source, file_format, "agent", command, lambda _: check_folder(self.out, file_format, copies))

    def hdfs(self, source: str, target: str, job: dict[str, Any], rows: int) -> Case:
        folder = f"/tmp/bench/{source} {target}".replace(" ", "_")
        command = self.agent_command({**job, "target-dir": folder})
        return Case(source, target, "agent", command, lambda output: check_report(output, rows))

    def secure_hdfs(self, source: str, table: str, file_format: str, rows: int) -> Case:
        """Each run logs in anew, from a keytab."""
        job = {
            "source": POSTGRES.url,
            "table": table,
            "format": file_format,
            "target-dir": f"/tmp/bench/{table}-{file_format}",
        }
        command = self.agent_command(job, self.secure_site)
        target = f"HDFS {file_format} with TLS and Kerberos"
        return Case(source, target, "agent", command, lambda output: check_secure_report(output, rows))

    def of_yarn(self) -> Iterator[Case]:
        """Tasks of a few rows show what an application and each further container cost."""
        os.environ["PATH"] = f"{HERE.parent}/cluster/bin:{os.environ['PATH']}"
        job = {"source": POSTGRES.url, "engine": "yarn", "format": "parquet"}
        few = {"query": "SELECT id FROM events WHERE id <= 1000 AND $CONDITIONS", "split-by": "id"}
        for tasks in (1, 9):
            keys = {**job, **few, "mappers": tasks, "split-when": "always"}
            yield self.hdfs(f"{POSTGRES.name} 1000 rows", f"YARN with {tasks} tasks", keys, 1000)
        yield self.hdfs(POSTGRES.name, "YARN parquet", {**job, "table": "lineitem"}, LINEITEM_ROWS)

    def of_secure_cluster(self) -> Iterator[Case]:
        large = [(POSTGRES.name, "lineitem", file_format, LINEITEM_ROWS) for file_format in ("parquet", "text")]
        for source, table, file_format, rows in [*large, (f"{POSTGRES.name} five rows", "five", "text", 5)]:
            job = {"source": POSTGRES.url, "table": table, "format": file_format}
            yield self.hdfs(source, f"HDFS {file_format}", job, rows)
            yield self.secure_hdfs(source, table, file_format, rows)

    def increment(self, source: str, target: str, job: dict[str, Any], change: Callable[[], int]) -> Case:
        """The first load is not timed, nor is the run after it, which moves the floor above it."""
        folder = f"/tmp/bench/{source} {target}".replace(" ", "_")
        command = self.agent_command({**job, "target-dir": folder, "format": "parquet", "delete-target": False})

        changed: list[int] = []

        @cache
        def load_once() -> None:
            subprocess.run([*command, "--reload"], check=True, capture_output=True)

        def prepare() -> None:
            load_once()
            subprocess.run(command, check=True, capture_output=True)
            changed.append(change())

        return Case(source, target, "agent", command, lambda output: check_rows(output, changed[-1]), prepare)

    def small_increment(self, server: Server) -> Case:
        def add_rows() -> int:
            top = server.ask("SELECT max(id) FROM events")
            server.ask(f"INSERT INTO events SELECT id + 100, amount FROM events WHERE id > {top} - 100")
            return 100

        incremental = {"mode": "append", "check-column": "id", "lookback": "0s"}
        job = {"source": server.url, "table": "events", "incremental": incremental}
        return self.increment(f"{server.name} 100 new rows", "HDFS parquet", job, add_rows)

    def nth_increment(self, count: int) -> Case:
        """Each increment before it left a file. They are kept for the next benchmark."""
        table = f"ticks_{count}"
        incremental = {"mode": "append", "check-column": "id", "lookback": "0s"}
        job = {"name": table, "source": POSTGRES.url, "table": table, "incremental": incremental}
        command = self.agent_command({**job, "target-dir": f"/tmp/bench/{table}", "delete-target": False})

        def add_row() -> int:
            return int(POSTGRES.ask(f"INSERT INTO {table} DEFAULT VALUES RETURNING id"))

        def prepare() -> None:
            POSTGRES.ask(f"SET client_min_messages = error; CREATE TABLE IF NOT EXISTS {table} (id serial PRIMARY KEY)")
            subprocess.run(command, check=True, capture_output=True)
            while add_row() < count:
                subprocess.run(command, check=True, capture_output=True)

        return Case(f"Increment {count:,}", "HDFS text", "agent", command, lambda out: check_rows(out, 1), prepare)

    def merge(self) -> Case:
        remainders = itertools.count(1)

        def change_rows() -> int:
            """Other rows each time, spread over every file."""
            update = f"UPDATE changing SET version = nextval('versions') WHERE l_orderkey % 97 = {next(remainders)}"
            return int(POSTGRES.ask(f"WITH changed AS ({update} RETURNING 1) SELECT count(*) FROM changed"))

        incremental = {"mode": "lastmodified", "check-column": "version", "lookback": "0s"}
        merge_key = {"merge-key": ["l_orderkey", "l_linenumber"]}
        job = {"source": POSTGRES.url, "table": "changing", "incremental": {**incremental, **merge_key}}
        return self.increment("PostgreSQL 1% merged", "HDFS parquet", job, change_rows)

    def spark(self, server: Server) -> Case:
        folder = "/tmp/bench/spark"

        def check(_: str) -> int:
            self.out.mkdir()
            for entry in list_hdfs(folder):
                name = entry["pathSuffix"]
                urllib.request.urlretrieve(f"http://{WEBHDFS}/webhdfs/v1{folder}/{name}?op=OPEN", self.out / name)
            return check_folder(self.out, "parquet")

        jars = subprocess.check_output([HERE.parent / "cluster/cluster", "jdbc-jars"], text=True).strip()
        command = peer_command("Spark", server.url, f"hdfs://localhost:8020{folder}", "--jars", jars)
        return Case(server.name, "HDFS parquet", "Spark", command, check)

    def tenfold(self, server: Server) -> Case:
        ten = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(10))
        query = f"SELECT l.* FROM lineitem l CROSS JOIN ({ten}) ten WHERE $CONDITIONS"
        bounds = "SELECT min(l_orderkey), max(l_orderkey) FROM lineitem"
        job = {"source": server.url, "query": query, "split-by": "l_orderkey", "boundary-query": bounds}
        return replace(self.local(f"{server.name} tenfold", "parquet", job, copies=10), once=True)

    def large(self) -> Iterator[Case]:
        for server in (POSTGRES, MARIADB):
            lineitem = {"source": server.url, "table": "lineitem"}
            yield self.floor(server)
            for file_format in ("parquet", "text", "avro"):
                yield self.local(server.name, file_format, lineitem)
            for file_format in ("parquet", "text"):
                yield self.hdfs(server.name, f"HDFS {file_format}", {**lineitem, "format": file_format}, LINEITEM_ROWS)
            for file_format in ("parquet", "text"):
                yield from (self.peer(server, file_format, tool) for tool in ("DuckDB", "ConnectorX"))
            if server is POSTGRES:
                yield self.peer(server, "parquet", "ADBC")
            yield self.spark(server)
            yield self.tenfold(server)

    def of_mysql(self) -> Iterator[Case]:
        load(MYSQL)
        yield self.floor(MYSQL)
        for file_format in ("parquet", "text", "avro"):
            yield self.local(MYSQL.name, file_format, {"source": MYSQL.url, "table": "lineitem"})

    def small(self) -> Iterator[Case]:
        for server in (POSTGRES, MARIADB):
            source, five = f"{server.name} five rows", {"source": server.url, "table": "five"}
            yield self.hdfs(source, "HDFS text", five, 5)
            yield self.hdfs(source, "Hive parquet", {**five, "hive-table": f"bench.{server.name}"}, 5)
            yield self.small_increment(server)
        yield from map(self.nth_increment, (10, 1000))

    def merging(self) -> Iterator[Case]:
        afresh = {"source": POSTGRES.url, "table": "changing", "format": "parquet"}
        yield self.hdfs("PostgreSQL afresh", "HDFS parquet", afresh, LINEITEM_ROWS)
        yield self.merge()
