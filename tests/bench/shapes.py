"""Imports tables of shapes that lineitem lacks, and one table with every codec."""

import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import duckdb

from cases import AGENT, MAPPERS, Case, Cases, count_avro_rows, drain, expect, peer_command
from servers import MARIADB, POSTGRES, Server
from shape_tables import ORDINARY, SHAPES, Shape, make

CODECS = {
    "parquet": ["none", "snappy", "gzip", "zstd"],
    "avro": ["none", "snappy", "gzip", "zstd"],
    "text": ["none", "snappy", "gzip", "zstd", "lz4", "bzip2"],
    "sequence": ["none", "snappy", "gzip"],
}


def duckdb_has(file_format: str, codec: str | None) -> bool:
    return file_format == "parquet" or (file_format == "text" and codec in (None, "none", "gzip", "zstd"))


def check_files(folder: Path, shape: Shape, file_format: str, codec: str | None) -> int:
    """What neither DuckDB nor fastavro reads is made plain text by `agent cat` first."""
    files = [path for path in folder.glob("*=*/*" if shape.partition_by else "*") if path.name[0] not in "._"]
    size = sum(path.stat().st_size for path in files)
    if file_format == "avro":
        expect(sum(map(count_avro_rows, files)), shape.rows)
    else:
        source = str([str(path) for path in files])
        by_cat = not duckdb_has(file_format, codec)
        if by_cat:
            with (folder / ".text").open("w") as text:
                subprocess.run([AGENT, "cat", folder.as_uri()], stdout=text, check=True)
            source, codec = f"'{text.name}'", None
        dialect = f"header = {by_cat}, all_varchar = true, parallel = false, compression = '{codec or 'none'}'"
        csv = f"read_csv({source}, {dialect}, delim = ',', quote = '\"', escape = '\"')"
        table = f"read_parquet({source})" if file_format == "parquet" else csv
        totals = duckdb.sql(f"SELECT count(*), sum(n::bigint) FROM {table} t(n)").fetchone()
        expect(totals, (shape.rows, shape.rows * (shape.rows + 1) // 2))
    shutil.rmtree(folder)
    return size


def floor_statements(server: Server, shape: Shape) -> list[str]:
    """Equal shares, by page or by key, and in no order even for partitions."""
    if server is POSTGRES:
        pages = int(server.ask(f"SELECT pg_relation_size('{shape.table}') / 8192"))
        column, cuts = "t.ctid", [f"({pages * i // MAPPERS},0)" for i in range(1, MAPPERS)]
    else:
        keys = f"SELECT {shape.key} FROM {shape.table} ORDER BY 1 LIMIT 1 OFFSET"
        column, cuts = shape.key, [server.ask(f"{keys} {shape.rows * i // MAPPERS}") for i in range(1, MAPPERS)]
    between = [f"{column} >= '{low}' AND {column} < '{high}'" for low, high in pairwise(cuts)]
    ranges = [f"{column} < '{cuts[0]}'", *between, f"{column} >= '{cuts[-1]}'"]
    return [server.drain_statement(f"{shape.select()} WHERE {condition}") for condition in ranges]


class ShapeCases:
    def __init__(self, cases: Cases, server: Server, shape: Shape) -> None:
        self.cases, self.server, self.shape = cases, server, shape
        self.source = f"{server.name} {shape.name}"

    def floor(self) -> Case:
        case = drain(self.source, self.server.drain_login, self.shape.rows)
        program = case.command

        def prepare() -> None:
            make(self.server, self.shape)
            case.command = [*program, *floor_statements(self.server, self.shape)]

        case.prepare = prepare
        return case

    def case(self, tool: str, command: list[str], file_format: str, codec: str | None) -> Case:
        return Case(
            self.source,
            f"{file_format} {codec}" if codec else file_format,
            tool,
            command,
            lambda _: check_files(self.cases.out, self.shape, file_format, codec),
            lambda: make(self.server, self.shape),
        )

    def agent(self, file_format: str, codec: str | None = None) -> Case:
        shape = self.shape
        query = {"query": f"{shape.select()} WHERE $CONDITIONS", "split-by": "t.n"}
        job = {"source": self.server.url, "format": file_format, "target-dir": self.cases.out.as_uri()}
        job |= query if shape.joined else {"table": shape.table}
        job |= {"partition-by": shape.partition_by} if shape.partition_by else {}
        job |= {"compression": codec} if codec else {}
        return self.case("agent", self.cases.agent_command(job), file_format, codec)

    def duckdb(self, file_format: str, codec: str | None = None) -> Case:
        options = ["--format", file_format, "--select", self.shape.select()]
        options += ["--partition-by", self.shape.partition_by] if self.shape.partition_by else []
        options += ["--codec", "uncompressed" if codec == "none" else codec] if codec else []
        command = peer_command("DuckDB", self.server.url, str(self.cases.out), *options)
        return self.case("DuckDB", command, file_format, codec)


def shape_cases(scratch: Path) -> Iterator[Case]:
    """From MariaDB, where DuckDB is slow, only Parquet is written, and DuckDB runs once."""
    cases = Cases(scratch)
    for shape in SHAPES:
        of = ShapeCases(cases, POSTGRES, shape)
        yield from (of.floor(), *map(of.agent, ("parquet", "avro", "text")), *map(of.duckdb, ("parquet", "text")))
        if shape.mariadb_columns:
            of = ShapeCases(cases, MARIADB, shape)
            yield from (of.floor(), of.agent("parquet"), replace(of.duckdb("parquet"), once=True))


def codec_cases(scratch: Path) -> Iterator[Case]:
    of = ShapeCases(Cases(scratch), POSTGRES, ORDINARY)
    yield of.floor()
    for file_format, codecs in CODECS.items():
        for codec in codecs:
            yield of.agent(file_format, codec)
            if duckdb_has(file_format, codec):
                yield of.duckdb(file_format, codec)
