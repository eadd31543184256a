"""Work whose cost is round trips or planning: many small tables, distant servers, views and joins."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from cases import MAPPERS, PROGRAMS, Case, Cases, check_report, check_rows, drain, expect
from servers import DATABASE, LINEITEM_COLUMNS, LINEITEM_ROWS, MARIADB, POSTGRES, Server

SMALL_TABLES = 200
SMALL_ROWS = 100
ROUND_TRIP_MS = 20
PORTS = [POSTGRES.port, MARIADB.port, 9870, 9864, 10000]  # Then the NameNode, the DataNode and Hive.
PART_KEYS = 200_000
QUARTER_ROWS = 1_500_000


@cache
def make_tables(server: Server) -> None:
    """The last is made last, so it shows that all are there."""
    if subprocess.run(server.client("SELECT 1 FROM returned", DATABASE), capture_output=True, check=False).returncode:
        small = f"AS SELECT * FROM lineitem LIMIT {SMALL_ROWS}"
        server.ask("".join(f"CREATE TABLE small_{n} {small};" for n in range(SMALL_TABLES)))
        server.ask(f"""
            CREATE TABLE quarter_items AS SELECT * FROM lineitem LIMIT {QUARTER_ROWS};
            CREATE VIEW quarter_view AS SELECT * FROM quarter_items;
            CREATE TABLE parts (p_partkey int PRIMARY KEY, p_name varchar(44));
            INSERT INTO parts SELECT l_partkey, min(l_comment) FROM lineitem GROUP BY l_partkey""")
        server.ask(f"{'VACUUM (FREEZE, ANALYZE)' if server is POSTGRES else 'ANALYZE TABLE'} quarter_items, parts")
        server.ask(f"CREATE TABLE returned ({LINEITEM_COLUMNS})")


def afar(case: Case) -> Case:
    delay = [str(PROGRAMS / "delay"), str(ROUND_TRIP_MS), ",".join(map(str, PORTS))]
    return replace(case, source=f"{case.source} at {ROUND_TRIP_MS} ms", command=delay + case.command)


def small_tables(cases: Cases, server: Server, target: str, keys: dict[str, str]) -> Case:
    def check(output: str) -> int:
        expect(len(output.splitlines()), SMALL_TABLES)
        return sum(check_report(line, SMALL_ROWS) for line in output.splitlines())

    folder = f"/tmp/bench/small/{server.name}_{target}".replace(" ", "_")
    command = cases.agent_command({"source": server.url, "tables": ["small_*"], "warehouse-dir": folder, **keys})
    return Case(f"{server.name} {SMALL_TABLES} tables", target, "agent", command, check, lambda: make_tables(server))


def small_runs(cases: Cases, server: Server) -> Iterator[Case]:
    source, five = f"{server.name} five rows", {"source": server.url, "table": "five"}
    to_hdfs = cases.hdfs(source, "HDFS text", five, 5)
    yield to_hdfs
    yield cases.hdfs(source, "Hive parquet", {**five, "hive-table": f"bench.{server.name}"}, 5)

    incremental = {"mode": "append", "check-column": "l_orderkey", "lookback": "0s"}
    yield cases.increment(source, "empty increment", {**five, "incremental": incremental}, lambda: 0)

    def import_five() -> None:
        subprocess.run(to_hdfs.command, check=True, capture_output=True)

    def check_status(output: str) -> int:
        expect(json.loads(output)["last-commit"]["rows"], 5)
        return 0

    status = [word if word != "run" else "status" for word in to_hdfs.command]
    yield Case(source, "status", "agent", status, check_status, import_five)

    def prepare_export() -> None:
        import_five()
        make_tables(server)
        server.ask("DELETE FROM returned")

    def check_export(_: str) -> int:
        expect(server.ask("SELECT count(*) FROM returned"), "5")
        return 0

    folder = json.loads(Path(to_hdfs.command[-1]).read_text())["target-dir"]
    job = cases.scratch / f"{server.name}-export.yaml"
    job.write_text(json.dumps({"source": server.url, "table": "returned", "export-dir": folder}))
    yield Case(source, "export", "agent", [*to_hdfs.command[:-1], str(job)], check_export, prepare_export)


def distant(cases: Cases, server: Server) -> Iterator[Case]:
    yield cases.floor(server)
    for file_format in ("parquet", "text"):
        job = {"source": server.url, "table": "lineitem", "format": file_format}
        yield cases.hdfs(server.name, f"HDFS {file_format}", job, LINEITEM_ROWS)
    yield from small_runs(cases, server)


def planned(cases: Cases, server: Server, name: str, select: str) -> Iterator[Case]:
    """The floor is told the cuts that agent has to find."""

    def prepare() -> None:
        make_tables(server)

    source, step = f"{server.name} {name}", PART_KEYS // MAPPERS
    shares = [f"{select} WHERE l_partkey > {step * i} AND l_partkey <= {step * (i + 1)}" for i in range(MAPPERS)]
    arguments = [*server.drain_login, *map(server.drain_statement, shares)]
    yield replace(drain(source, arguments, QUARTER_ROWS), prepare=prepare)
    job = {"source": server.url, "query": f"{select} WHERE $CONDITIONS", "split-by": "l_partkey", "format": "parquet"}
    command = cases.agent_command({**job, "target-dir": (cases.scratch / "planned").as_uri()})
    yield Case(source, "parquet", "agent", command, lambda output: check_rows(output, QUARTER_ROWS), prepare)


def latency_cases(scratch: Path) -> list[Case]:
    cases, found = Cases(scratch), []
    for server in (POSTGRES, MARIADB):
        found.append(small_tables(cases, server, "HDFS text", {}))
        found += map(afar, distant(cases, server))
        found += planned(cases, server, "view", "SELECT * FROM quarter_view")
        found += planned(cases, server, "join", "SELECT * FROM quarter_items JOIN parts ON p_partkey = l_partkey")
    to_hive = small_tables(cases, POSTGRES, "Hive parquet", {"hive-table": "bench.*"})
    return [*found, replace(to_hive, once=True)]
