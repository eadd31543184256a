"""cat, verify, merge and compact on the local disk, against DuckDB on the same files; and how fast others scan ours.

DuckDB reads no Avro, so the report holds Avro to its Parquet.
"""

import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import duckdb

from cases import AGENT, HERE, MAPPERS, Case, count_avro_rows, expect
from servers import LINEITEM_COLUMNS, POSTGRES

FORMATS = ("parquet", "text", "avro")
KEY = ["l_orderkey", "l_linenumber"]
LAST_ORDER = 6_000_000
CHANGED = "l_orderkey % 97 = 1"
IN_DUCKDB = "import duckdb, sys; print(*duckdb.connect().execute(sys.argv[1]).fetchone())"
DUCKDB_SETTINGS = "SET enable_progress_bar = false; SET preserve_insertion_order = {};"
DUCKDB_OUTPUT = {"parquet": "FORMAT parquet, COMPRESSION snappy", "text": "FORMAT csv, HEADER false"}


def run(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def in_duckdb(sql: str, keeps_order: bool = False) -> list[str]:
    return [sys.executable, "-c", IN_DUCKDB, DUCKDB_SETTINGS.format(keeps_order) + sql]


@cache
def column_types() -> dict[str, str]:
    table = duckdb.connect().execute(f"CREATE TABLE t ({LINEITEM_COLUMNS}); DESCRIBE t")
    return {name: kind for name, kind, *_ in table.fetchall()}


def as_table(folder: Path, file_format: str, header: bool = False) -> str:
    if file_format == "parquet":
        return f"read_parquet('{folder}/part*')"
    return f"read_csv('{folder}/part*', auto_detect = false, header = {header}, columns = {column_types()})"


@cache
def source_totals(table: str, merged: bool = False) -> tuple[int, ...]:
    """A changed row has a part key that is higher by one."""
    change = f"count(*) FILTER (WHERE {CHANGED} AND {merged})"
    return tuple(map(int, POSTGRES.ask(f"SELECT count(*), sum(l_partkey) + {change} FROM {table}").split("|")))


def check_files(folder: Path, file_format: str, totals: tuple[int, ...], header: bool = False) -> int:
    """Then removes them."""
    size = sum(path.stat().st_size for path in folder.glob("part*"))
    if file_format == "avro":
        expect(sum(map(count_avro_rows, folder.glob("part*"))), totals[0])
    else:
        table = as_table(folder, file_format, header)
        expect(duckdb.sql(f"SELECT count(*), sum(l_partkey) FROM {table}").fetchone(), totals)
    shutil.rmtree(folder)
    return size


@dataclass(frozen=True)
class Dataset:
    """Imported on first use."""

    scratch: Path
    name: str
    format: str
    table: str = "lineitem"
    runs: int = 1
    mappers: int = MAPPERS

    @property
    def folder(self) -> Path:
        return self.scratch / f"{self.name} {self.format}".replace(" ", "-")

    @property
    def changes(self) -> "Dataset":
        return Dataset(self.scratch, "changed", self.format, "changed_rows", mappers=1)

    @property
    def sql(self) -> str:
        return as_table(self.folder, self.format)

    def job(self, target: Path, keys: dict[str, object] | None = None, purpose: str = "") -> str:
        path = self.scratch / f"{self.folder.name}-{purpose or target.name}.yaml"
        job = {"name": "files", "source": POSTGRES.url, "table": self.table, "format": self.format}
        path.write_text(json.dumps({**job, "target-dir": target.as_uri(), **(keys or {})}))
        return str(path)

    def load(self) -> None:
        if self.folder.exists():
            return
        make_changed_rows()
        for index in range(self.runs):
            keys: dict[str, object] = {"mappers": self.mappers}
            if self.runs > 1:
                first, last = (LAST_ORDER * n // self.runs for n in (index, index + 1))
                keys |= {"where": f"l_orderkey > {first} AND l_orderkey <= {last}", "split-by": "l_orderkey"}
                keys |= {"append": True, "split-when": "always"}
            run(AGENT, "run", "--quiet", self.job(self.folder, keys, "load"))


@cache
def make_changed_rows() -> None:
    """One row in a hundred, from all over the table."""
    columns = ", ".join(f"{name} + 1 AS {name}" if name == "l_partkey" else name for name in column_types())
    POSTGRES.ask(f"""
        SET client_min_messages = error;
        CREATE TABLE IF NOT EXISTS changed_rows AS SELECT {columns} FROM lineitem WHERE {CHANGED}""")


class FileCases:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.out = scratch / "out"

    def checker(self, data: Dataset, merged: bool = False) -> Callable[[str], int]:
        return lambda _: check_files(self.out, data.format, source_totals(data.table, merged))

    def loader(self, *datasets: Dataset, makes_out: bool = False) -> Callable[[], None]:
        def prepare() -> None:
            for data in datasets:
                data.load()
            if makes_out:
                self.out.mkdir()

        return prepare

    def copy_out(self, data: Dataset) -> None:
        data.load()
        run("cp", "-al", str(data.folder), str(self.out))

    def cat(self, data: Dataset) -> Iterator[Case]:
        def check(_: str) -> int:
            return check_files(self.out, "text", source_totals(data.table), header=True)

        rows = self.out / "part"
        ours = ["sh", "-c", f"exec {shlex.join([AGENT, 'cat', data.folder.as_uri()])} > {shlex.quote(str(rows))}"]
        theirs = in_duckdb(f"COPY (FROM {data.sql}) TO '{rows}' (FORMAT csv)", keeps_order=True)
        yield Case(f"cat {data.name}", data.format, "agent", ours, check, self.loader(data, makes_out=True))
        if data.format in DUCKDB_OUTPUT:
            yield Case(f"cat {data.name}", data.format, "DuckDB", theirs, check, self.loader(data, makes_out=True))

    def verify(self, data: Dataset) -> Iterator[Case]:
        def check_ours(output: str) -> int:
            report = json.loads(output)
            expect(report["rows"], source_totals(data.table)[0])
            return int(report["bytes"])

        ours = [AGENT, "verify", "--json", data.job(data.folder)]
        yield Case(f"verify {data.name}", data.format, "agent", ours, check_ours, self.loader(data))
        if data.name == "lineitem" and data.format == "parquet":
            yield Case("verify --source", data.format, "agent", [*ours, "--source"], check_ours, self.loader(data))
        if data.format in DUCKDB_OUTPUT:
            yield scan_by_duckdb(f"verify {data.name}", data.format, "DuckDB", data, self.loader(data))

    def merge_in_duckdb(self, name: str, old: Dataset, new: Dataset) -> Case:
        kept = f"SELECT old.* FROM {old.sql} old ANTI JOIN {new.sql} USING ({', '.join(KEY)})"
        rows = f"SELECT * FROM {new.sql} UNION ALL {kept}"
        output = f"{DUCKDB_OUTPUT[old.format]}, PER_THREAD_OUTPUT, FILENAME_PATTERN 'part{{i}}'"
        command = in_duckdb(f"COPY ({rows}) TO '{self.out}' ({output})")
        return Case(name, old.format, "DuckDB", command, self.checker(old, merged=True), self.loader(old, new))

    def merge(self, old: Dataset) -> Iterator[Case]:
        new = old.changes
        folders = ["--new-data", new.folder.as_uri(), "--onto", old.folder.as_uri(), "--target-dir", self.out.as_uri()]
        ours = [AGENT, "merge", *folders, "--merge-key", ",".join(KEY)]
        yield Case("merge 1%", old.format, "agent", ours, self.checker(old, merged=True), self.loader(old, new))
        if old.format in DUCKDB_OUTPUT:
            yield self.merge_in_duckdb("merge 1%", old, new)

    def merge_increment(self, old: Dataset) -> Iterator[Case]:
        """Only agent has to fetch the new rows from the database, and to carry a column of versions."""
        view = "SET client_min_messages = error; CREATE OR REPLACE VIEW versioned AS"
        view += " SELECT *, l_orderkey AS version FROM lineitem"
        incremental = {"mode": "lastmodified", "check-column": "version", "lookback": "0s", "merge-key": KEY}
        keys: dict[str, object] = {"incremental": incremental, "split-by": "l_orderkey"}
        data = replace(old, name="versioned", table="versioned")
        ours = [AGENT, "run", "--quiet", data.job(self.out, keys)]

        def prepare() -> None:
            if not data.folder.exists():
                make_changed_rows()
                POSTGRES.ask(view)
                for _ in range(2):  # The second run moves the floor above the first load.
                    run(*ours)
                self.out.rename(data.folder)
            POSTGRES.ask(f"{view} UNION ALL SELECT *, l_orderkey + {LAST_ORDER} FROM changed_rows")
            self.copy_out(data)

        name = "merge 1% in an increment"
        yield Case(name, old.format, "agent", ours, self.checker(old, merged=True), prepare)
        yield self.merge_in_duckdb(name, old, old.changes)

    def compact(self, data: Dataset) -> Iterator[Case]:
        def check(output: str) -> int:
            expect(json.loads(output)["joined"], data.runs * data.mappers)
            return self.checker(data)(output)

        name = f"compact {data.name}"
        ours = [AGENT, "compact", "--json", data.job(self.out)]
        yield Case(name, data.format, "agent", ours, check, lambda: self.copy_out(data))
        if data.format in DUCKDB_OUTPUT:
            theirs = in_duckdb(f"COPY (FROM {data.sql}) TO '{self.out}/part' ({DUCKDB_OUTPUT[data.format]})", True)
            yield Case(name, data.format, "DuckDB", theirs, self.checker(data), self.loader(data, makes_out=True))

    def scans(self, ours: Dataset) -> Iterator[Case]:
        """The tool is the one that wrote the files."""
        theirs = replace(ours, name="by DuckDB")

        def write_theirs() -> None:
            ours.load()
            if not theirs.folder.exists():
                output = f"{DUCKDB_OUTPUT['parquet']}, PER_THREAD_OUTPUT, FILENAME_PATTERN 'part{{i}}'"
                run(*in_duckdb(f"SET threads = {MAPPERS}; COPY (FROM {ours.sql}) TO '{theirs.folder}' ({output})"))

        for writer, data in (("agent", ours), ("DuckDB", theirs)):
            by_duckdb = scan_by_duckdb("DuckDB scans", "parquet", writer, data, write_theirs)
            yield by_duckdb
            in_spark = [sys.executable, str(HERE / "spark_scan.py"), data.folder.as_uri()]
            yield replace(by_duckdb, source="Spark scans", command=in_spark, costs=[], once=True, times_itself=True)


def scan_by_duckdb(source: str, target: str, tool: str, data: Dataset, prepare: Callable[[], None]) -> Case:
    """Hashes every value."""

    def check(output: str) -> int:
        expect(tuple(map(int, output.split()[:2])), source_totals(data.table))
        return sum(path.stat().st_size for path in data.folder.glob("part*"))

    sql = f"SELECT count(*), sum(l_partkey), bit_xor(hash(*COLUMNS(*))) FROM {data.sql}"
    return Case(source, target, tool, in_duckdb(sql), check, prepare)


def file_cases(scratch: Path) -> list[Case]:
    cases = FileCases(scratch)
    whole = [Dataset(scratch, "lineitem", name) for name in FORMATS]
    scattered = [Dataset(scratch, "1000 files", name, runs=40, mappers=25) for name in FORMATS]
    five = Dataset(scratch, "five rows", "parquet", "five", mappers=1)
    groups = [
        *(step(data) for step in (cases.cat, cases.verify) for data in (*whole, scattered[0], five)),
        *map(cases.merge, whole),
        cases.merge_increment(whole[0]),
        *map(cases.compact, scattered),
        cases.scans(whole[0]),
    ]
    return [case for group in groups for case in group]
