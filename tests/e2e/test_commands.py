"""The command line: help, exit codes, reports, and how one job's failure affects the others."""

import json
import re
import signal
import socket
import time

import jsonschema
import pytest

from support.program import ROOT
from support.readers import csv_rows

REPORT_SCHEMA = json.loads((ROOT / "schemas/report.schema.json").read_text())


@pytest.fixture
def job(sqlite):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    return {"source": sqlite.source, "table": "t", "target-dir": "out", "mappers": 1}


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def test_help_and_version(agent):
    assert re.fullmatch(r"agent \d+\.\d+\.\d+\n", agent("--version").stdout)
    assert {"run", "check"} <= set(agent("--help").stdout.split())
    assert "--config FILE" in agent("run", "--help").stdout
    assert agent("help", "check").stdout == agent("check", "-h").stdout
    assert "split-by" in agent("reference", "keys").stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "Usage: agent"),
        (["rnu", "a.yaml"], "did you mean 'run'"),
        (["run"], "FILE... is missing"),
        (["run", "--jsno", "a.yaml"], "did you mean '--json'"),
        (["run", "--password=hunter2", "a.yaml"], "unknown option '--password'\n"),
        (["run", "a.yaml", "--config"], "--config needs a value"),
        (["check", "--set", "DAY", "a.yaml"], "NAME=VALUE"),
        (["run", "missing.yaml"], "missing.yaml"),
        (["reference", "nothing"], "choose one of"),
    ],
)
def test_bad_usage(agent, args, message):
    result = agent(*args, expect=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_result_in_words(agent, job):
    result = agent("run", agent.write("names.yaml", job))
    assert re.fullmatch(rf"names: 2 rows, 8.bytes in 1 file, [\d.]+ s -> \S*{agent.folder}/out\n", result.stdout)
    assert result.stderr == ""


def test_a_file_named_twice_runs_once(agent, job):
    agent.write("a.yaml", {**job, "append": True})
    agent("run", "a.yaml", "./a.yaml")
    assert csv_rows(agent.folder / "out") == [("1", "a"), ("2", "b")]


def test_one_wrong_file_stops_everything(agent, job):
    result = agent.run(job, {**job, "source": "oracel://host/db"}, {**job, "target-dir": "ftp://host/x"}, expect=2)
    assert [report["error"].split(": ")[0] for report in result.reports] == ["job1.yaml:1", "job2.yaml:4"]
    for report in result.reports:
        jsonschema.validate(report, REPORT_SCHEMA)
    assert not (agent.folder / "out").exists()


def test_check_connects_to_nothing(agent, closed_port):
    agent.site(filesystem={"url": f"webhdfs://localhost:{closed_port}"})
    job = {"source": f"postgresql://localhost:{closed_port}/db", "table": "t", "target-dir": "t"}
    assert agent("check", "--json", agent.write("t.yaml", job)).report == {"job": "t", "status": "ok"}


def test_each_failure_is_named_and_the_other_jobs_run(agent, job, mariadb, closed_port):
    agent.site(hive={"url": f"jdbc:hive2://localhost:{closed_port}"})
    failures = [
        ({"table": "tt"}, "'tt'"),
        ({"source": {**mariadb.source, "password-env": "WRONG"}}, "Access denied"),
        ({"source": f"postgresql://localhost:{closed_port}/db"}, f"localhost:{closed_port}"),
        ({"source": "odbc:Driver=No Such Driver"}, "No Such Driver"),
        ({"target-dir": f"webhdfs://localhost:{closed_port}/out"}, f"localhost:{closed_port}"),
        ({"hive-table": "db.t"}, f"localhost:{closed_port}"),
    ]
    result = agent.run(*({**job, **change} for change, _ in failures), job, expect=1, env={"WRONG": "hunter2"})

    *failed, last = result.reports
    for report, (_, cause) in zip(failed, failures, strict=True):
        jsonschema.validate(report, REPORT_SCHEMA)
        assert (report["status"], report["published"]) == ("failed", False)
        assert cause in report["error"]
        assert "\nhint: " in report["error"]
        assert result.stderr.count(f"{report['job']}: failed: ") == 1
    assert "hunter2" not in result.stdout + result.stderr
    jsonschema.validate(last, REPORT_SCHEMA)
    assert (last["status"], last["rows"], last["bytes"], last["files"], last["published"]) == ("ok", 2, 8, 1, True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_blocked_read_and_keeps_the_old_data(agent, postgres, number):
    job = {"source": postgres.source, "target-dir": "out", "mappers": 1, "delete-target": True}
    agent.run({**job, "query": "SELECT 1 WHERE $CONDITIONS"})
    process = agent.start_run({**job, "query": "SELECT pg_sleep(600)::text WHERE $CONDITIONS"})
    asleep = f"SELECT 1 FROM pg_stat_activity WHERE datname = '{postgres.name}' AND wait_event = 'PgSleep'"
    while not postgres.query(asleep):
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(number)

    assert f"stopped by {number.name}" in agent.wait(process, expect=1).error
    assert csv_rows(agent.folder / "out") == [("1",)]
    assert not list((agent.folder / "out/.agent").glob("tmp-*"))


@pytest.mark.parametrize("password", ["job", "2", "out", "shared"])
def test_a_password_that_equals_a_name_or_count_leaves_the_result_alone(agent, job, password):
    job = {**job, "source": {**job["source"], "password-env": "PW"}, "target-dir": "out", "delete-target": True}
    agent.env["PW"] = password
    report = agent.run(job).report
    assert (report["job"], report["target"], report["snapshot"]) == ("job", str(agent.folder / "out"), "shared")
    assert agent("run", "job.yaml").stdout.startswith("job: 2 rows")
