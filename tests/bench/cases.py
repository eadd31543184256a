"""What the benchmark runs. Each case checks the rows of every run."""

import json
import shutil
import sys
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import fastavro

from measure import Cost
from servers import DATABASE, LINEITEM_ROWS, MARIADB, POSTGRES, Server, floor_statements

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parents[1] / "build/bin"
MAPPERS = 4
WEBHDFS = "localhost:9870"
SITE = {"filesystem": {"url": f"webhdfs://{WEBHDFS}"}, "hive": {"url": "jdbc:hive2://localhost:10000"}}


@dataclass
class Case:
    source: str
    target: str
    tool: str
    command: list[str]
    check: Callable[[str], int]  # Given the command's output: checks the rows, cleans up, and returns the bytes.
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


def check_folder(folder: Path, file_format: str, copies: int = 1) -> int:
    files = [path for path in folder.iterdir() if not path.name.startswith((".", "_"))]
    names = f"{folder}/[!._]*"
    if file_format == "avro":
        rows = 0
        for path in files:
            with path.open("rb") as file:
                rows += sum(block.num_records for block in fastavro.block_reader(file))
        expect(rows, LINEITEM_ROWS * copies)
    else:
        table = duckdb.read_parquet(names) if file_format == "parquet" else duckdb.read_csv(names, header=False)
        totals = table.aggregate(f"count(*), sum({table.columns[1]})").fetchone()
        expect(totals, (LINEITEM_ROWS * copies, source_key_sum() * copies))
    size = sum(path.stat().st_size for path in files)
    shutil.rmtree(folder)
    return size


def check_report(output: str, rows: int) -> int:
    report = json.loads(output)
    expect(report["rows"], rows)
    url = f"http://{WEBHDFS}/webhdfs/v1{report['target'].split(WEBHDFS)[1]}?op=LISTSTATUS"
    with urllib.request.urlopen(url) as reply:
        expect(sum(entry["length"] for entry in json.load(reply)["FileStatuses"]["FileStatus"]), report["bytes"])
    return int(report["bytes"])


class Cases:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.out = scratch / "out"
        self.site = scratch / "site.yaml"
        self.site.write_text(json.dumps(SITE))

    def agent_command(self, job: dict[str, Any]) -> list[str]:
        path = self.scratch / f"job{len(list(self.scratch.iterdir()))}.yaml"
        path.write_text(json.dumps({"mappers": MAPPERS, "delete-target": True, **job}))
        return [str(PROGRAMS / "agent"), "run", "--json", "--config", str(self.site), str(path)]

    def floor(self, server: Server) -> Case:
        def check(output: str) -> int:
            expect(int(output), LINEITEM_ROWS)
            return 0

        login = ["postgres" if server is POSTGRES else "mysql", str(server.port), DATABASE]
        command = [str(PROGRAMS / "drain"), *login, *floor_statements(server, MAPPERS)]
        return Case(server.name, "nothing", "floor", command, check)

    def peer(self, server: Server, file_format: str, tool: str) -> Case:
        command = [sys.executable, str(HERE / "peers.py"), tool, server.url, file_format, str(self.out)]
        return Case(server.name, file_format, tool, command, lambda _: check_folder(self.out, file_format))

    def local(self, source: str, file_format: str, job: dict[str, Any], copies: int = 1) -> Case:
        command = self.agent_command({**job, "format": file_format, "target-dir": self.out.as_uri()})
        return Case(source, file_format, "agent", command, lambda _: check_folder(self.out, file_format, copies))

    def hdfs(self, source: str, target: str, job: dict[str, Any], rows: int) -> Case:
        folder = f"/tmp/bench/{source} {target}".replace(" ", "_")
        command = self.agent_command({**job, "target-dir": folder})
        return Case(source, target, "agent", command, lambda output: check_report(output, rows))

    def of_server(self, server: Server) -> Iterator[Case]:
        lineitem = {"source": server.url, "table": "lineitem"}
        yield self.floor(server)
        for file_format in ("parquet", "text"):
            yield self.local(server.name, file_format, lineitem)
            yield from (self.peer(server, file_format, tool) for tool in ("DuckDB", "ConnectorX"))
        yield self.local(server.name, "avro", lineitem)
        for file_format in ("parquet", "text"):
            yield self.hdfs(server.name, f"HDFS {file_format}", {**lineitem, "format": file_format}, LINEITEM_ROWS)
        yield self.local(f"{server.name} by ODBC", "parquet", {**lineitem, "source": server.odbc_url})

        ten = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(10))
        query = f"SELECT l.* FROM lineitem l CROSS JOIN ({ten}) ten WHERE $CONDITIONS"
        bounds = "SELECT min(l_orderkey), max(l_orderkey) FROM lineitem"
        tenfold = {"source": server.url, "query": query, "split-by": "l_orderkey", "boundary-query": bounds}
        yield self.local(f"{server.name} tenfold", "parquet", tenfold, copies=10)

        five = {"source": server.url, "table": "five"}
        yield self.hdfs(f"{server.name} five rows", "HDFS text", five, 5)
        yield self.hdfs(f"{server.name} five rows", "Hive parquet", {**five, "hive-table": f"bench.{server.name}"}, 5)

    def all(self) -> list[Case]:
        return [*self.of_server(POSTGRES), *self.of_server(MARIADB)]
