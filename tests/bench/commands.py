"""The other ways in and out: S3, Sqoop's flags, and the commands that move no rows."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from cases import AGENT, MAPPERS, Case, Cases, check_folder, check_rows, expect
from latency import SMALL_TABLES, make_tables
from servers import DATABASE, LINEITEM_ROWS, POSTGRES

CONNECT = ["--connect", f"jdbc:postgresql://127.0.0.1:{POSTGRES.port}/{DATABASE}", "--username", POSTGRES.user]
S3_LOGIN = {
    "AWS_ENDPOINT_URL": "http://127.0.0.1:8333",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "s3-secret/+key",
}


def to_s3(cases: Cases, source: str, table: str, file_format: str, rows: int) -> Case:
    job = {"source": POSTGRES.url, "table": table, "format": file_format}
    command = cases.agent_command({**job, "target-dir": f"s3a://test/bench/{table}-{file_format}"})

    def check(output: str) -> int:
        subprocess.run([AGENT, "verify", *command[2:]], check=True, capture_output=True)
        return check_rows(output, rows)

    return Case(source, f"S3 {file_format}", "agent", command, check)


def printing(source: str, arguments: list[str], text: str, times: int = 1) -> Case:
    def check(output: str) -> int:
        expect(output.count(text), times)
        return 0

    return Case(source, arguments[0], "agent", [AGENT, *arguments], check, lambda: make_tables(POSTGRES))


def init(cases: Cases, source: str) -> Case:
    def check(_: str) -> int:
        expect(len(list(cases.out.glob("small_*.yaml"))), SMALL_TABLES)
        shutil.rmtree(cases.out)
        return 0

    command = [AGENT, "init", "--output", str(cases.out), POSTGRES.url, *(f"small_{n}" for n in range(SMALL_TABLES))]
    return Case(source, "init", "agent", command, check, lambda: make_tables(POSTGRES))


def job_files(cases: Cases) -> list[str]:
    folder = cases.scratch / "jobs"
    folder.mkdir()
    for n in range(SMALL_TABLES):
        job = {"source": POSTGRES.url, "table": f"small_{n}", "target-dir": f"/tmp/bench/none/{n}", "schedule": "daily"}
        (folder / f"small_{n}.yaml").write_text(json.dumps(job))
    return ["--json", "--config", str(cases.site), str(folder)]


def command_cases(scratch: Path) -> Iterator[Case]:
    os.environ.update(S3_LOGIN)
    cases = Cases(scratch)
    yield cases.floor(POSTGRES)
    for file_format in ("parquet", "text"):
        yield to_s3(cases, POSTGRES.name, "lineitem", file_format, LINEITEM_ROWS)
    flags = ["import", *CONNECT, "--table", "lineitem", "-m", str(MAPPERS), "--target-dir", cases.out.as_uri()]
    yield Case(
        POSTGRES.name, "text, by Sqoop's flags", "agent", [AGENT, *flags], lambda _: check_folder(cases.out, "text")
    )
    yield to_s3(cases, "Five rows", "five", "text", 5)
    yield printing("Five rows", ["eval", *CONNECT, "--query", "SELECT 'seen' AS a FROM five"], "seen", 5)

    many, jobs = f"{SMALL_TABLES} jobs", job_files(cases)
    yield printing(many, ["list-tables", *CONNECT], "small_", SMALL_TABLES)
    yield init(cases, many)
    for command in ("check", "plan", "status"):
        yield printing(many, [command, *jobs], "\n", SMALL_TABLES)
    yield printing(many, ["doctor", *jobs], '"check":"target"', SMALL_TABLES)
