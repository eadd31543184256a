"""Reads lineitem through ODBC, against a bare drain of the same driver and against odbc2parquet."""

import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

from cases import MAPPERS, Case, Cases, check_folder, drain
from servers import (
    LINEITEM_COLUMNS,
    LINEITEM_ROWS,
    LINEITEM_TEXT,
    MARIADB,
    POSTGRES,
    Server,
    floor_selects,
)

ODBC2PARQUET_VERSION = "11.0.1"


@cache
def install_odbc2parquet() -> None:
    install = ["cargo", "install", "--quiet", "--locked", "--root", sys.prefix]
    subprocess.run([*install, f"odbc2parquet@{ODBC2PARQUET_VERSION}"], check=True)


def cases_of(cases: Cases, source: str, url: str, connection: str, selects: list[str]) -> list[Case]:
    def prepare_peer() -> None:
        install_odbc2parquet()
        cases.out.mkdir()

    peer = [f"{sys.prefix}/bin/odbc2parquet", "query", "--connection-string", connection]
    peer += ["--column-compression-default", "snappy", f"{cases.out}/part.parquet", "SELECT * FROM lineitem"]
    return [
        drain(source, ["odbc", connection, *selects], LINEITEM_ROWS),
        cases.local(source, "parquet", {"source": url, "table": "lineitem"}),
        Case(source, "parquet", "odbc2parquet", peer, lambda _: check_folder(cases.out, "parquet"), prepare_peer),
    ]


def of_server(cases: Cases, server: Server) -> list[Case]:
    streaming = "UseDeclareFetch=1;Fetch=10000" if server is POSTGRES else "NO_CACHE=1;FORWARDONLY=1"
    connection = f"{server.odbc_url.removeprefix('odbc:')};{streaming}"
    return cases_of(cases, f"{server.name} by ODBC", server.odbc_url, connection, floor_selects(server, MAPPERS))


def of_sqlite(cases: Cases) -> list[Case]:
    path = cases.scratch / "lineitem.db"

    @cache
    def load() -> None:
        generate = subprocess.Popen(LINEITEM_TEXT, shell=True, stdout=subprocess.PIPE, text=True)
        with closing(sqlite3.connect(path)) as database, database, generate:
            database.execute(f"CREATE TABLE lineitem ({LINEITEM_COLUMNS})")
            rows = (line[:-1].split("|") for line in generate.stdout or ())
            database.executemany(f"INSERT INTO lineitem VALUES ({','.join('?' * 16)})", rows)

    step = LINEITEM_ROWS // MAPPERS + 1
    selects = [f"SELECT * FROM lineitem WHERE rowid > {i * step} AND rowid <= {(i + 1) * step}" for i in range(MAPPERS)]
    floor, *others = cases_of(cases, "SQLite", f"sqlite:{path}", f"Driver=SQLite3;Database={path};StepAPI=1", selects)
    floor.prepare = load
    return [floor, *others]


def odbc_cases(scratch: Path) -> Iterator[Case]:
    cases = Cases(scratch)
    yield from of_server(cases, POSTGRES)
    yield from of_server(cases, MARIADB)
    yield from of_sqlite(cases)
