"""Exports lineitem into an empty table with its primary key, against each database's own all-or-nothing loads."""

import json
import shlex
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from cases import AGENT, MAPPERS, Case, expect, peer_command, source_key_sum
from servers import DATABASE, KEY, LINEITEM_COLUMNS, LINEITEM_ROWS, MARIADB, POSTGRES, Server

TABLE = "exported"


def agent_command(path: Path, job: dict[str, object]) -> list[str]:
    path.write_text(json.dumps({"mappers": MAPPERS, **job}))
    return [AGENT, "run", str(path)]


@cache
def write_files(scratch: Path) -> None:
    layouts: dict[str, dict[str, object]] = {
        "text": {"text": {"field-delimiter": "|"}},
        "parquet": {"format": "parquet"},
    }
    for name, keys in layouts.items():
        job = {"source": POSTGRES.url, "table": "lineitem", "target-dir": (scratch / name).as_uri(), **keys}
        subprocess.run(agent_command(scratch / "files.yaml", job), check=True, capture_output=True)


def bulk_load(server: Server, table: str, files: str) -> str:
    if server is POSTGRES:
        sql = f"COPY {table} FROM STDIN (DELIMITER '|')"
    else:
        sql = f"LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE {table} FIELDS TERMINATED BY '|'"
    return f"cat {files} | {shlex.join(server.client(sql, DATABASE))}"


def staged_load(server: Server, folder: Path) -> str:
    def run(sql: str) -> str:
        return shlex.join(server.client(sql, DATABASE))

    create = run(f"CREATE {'UNLOGGED' if server is POSTGRES else ''} TABLE staged ({LINEITEM_COLUMNS})")
    loads = " & ".join(bulk_load(server, "staged", f"{folder}/part-m-0000{n}") for n in range(MAPPERS))
    return f"{create}; {loads} & wait; {run(f'INSERT INTO {TABLE} SELECT * FROM staged; DROP TABLE staged')}"


def cases_of(server: Server, scratch: Path) -> Iterator[Case]:
    def prepare() -> None:
        write_files(scratch)
        subprocess.run(
            server.client(f"DROP TABLE IF EXISTS {TABLE}, staged", DATABASE), check=True, capture_output=True
        )
        server.ask(f"CREATE TABLE {TABLE} ({LINEITEM_COLUMNS}, {KEY})")
        server.ask("CHECKPOINT" if server is POSTGRES else "RESET MASTER")

    def check(_: str) -> int:
        totals = server.ask(f"SELECT concat(count(*), ' ', sum(l_partkey)) FROM {TABLE}")
        expect(totals, f"{LINEITEM_ROWS} {source_key_sum()}")
        server.ask(f"DROP TABLE {TABLE}")
        return 0

    commands = {
        ("text", "floor"): ["sh", "-c", bulk_load(server, TABLE, f"{scratch}/text/part-*")],
        ("text, staged", "floor"): ["sh", "-c", staged_load(server, scratch / "text")],
        ("parquet", "DuckDB"): peer_command("DuckDB export", server.url, str(scratch / "parquet"), "--into", TABLE),
    }
    for name in ("parquet", "text"):
        job: dict[str, object] = {"source": server.url, "table": TABLE, "export-dir": (scratch / name).as_uri()}
        commands[name, "agent"] = agent_command(scratch / f"{server.name}-{name}.yaml", job)
    for (name, tool), command in commands.items():
        yield Case(f"Export to {server.name}", name, tool, command, check, prepare)


def export_cases(scratch: Path) -> list[Case]:
    return [*cases_of(POSTGRES, scratch), *cases_of(MARIADB, scratch)]
