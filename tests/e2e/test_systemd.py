"""Units are checked by systemd-analyze, then started here in the way that systemd would start them."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.program import PROGRAM, ROOT
from support.readers import csv_rows

ODD = "a b\"c'd%n$HOME${x}\\e;é"


def settings(unit, key):
    """With specifiers resolved; a stray one fails."""
    values = re.findall(f"^{key}=(.*)$", unit.read_text(), re.MULTILINE)
    return [re.sub("%(.)", lambda match: {"%": "%"}[match[1]], value) for value in values]


def words(line):
    def unescape(match):
        return bytes.fromhex(match[1].decode()) if match[1] else match[2]

    found = re.findall(rb'"((?:[^"\\]|\\.)*)"|(\S+)', line.encode())
    return [os.fsdecode(re.sub(rb'\\x(..)|\\(["\\])', unescape, quoted or bare)) for quoted, bare in found]


def start(agent, unit):
    (line,) = settings(unit, "ExecStart")
    command = [re.sub(r"\$(.?)", lambda match: {"$": "$"}[match[1]], word) for word in words(line)]
    credentials = agent.folder / "credentials"
    credentials.mkdir(exist_ok=True)
    for credential in settings(unit, "LoadCredential"):
        name, path = credential.split(":", 1)
        shutil.move(path, credentials / name)  # The service's user may have no right to the original.
    env = dict(words(value)[0].split("=", 1) for value in settings(unit, "Environment"))
    (folder,) = settings(unit, "WorkingDirectory") or ["/"]
    launch = ("env", "--chdir", folder, *command)
    return agent.wait(agent.start(program=launch, env={**env, "CREDENTIALS_DIRECTORY": str(credentials)}))


def verify(folder):
    done = subprocess.run(["systemd-analyze", "verify", *folder.iterdir()], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


@pytest.fixture
def job(sqlite):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    return {"source": sqlite.source, "table": "t", "target-dir": "out", "mappers": 1, "schedule": "daily"}


@pytest.mark.parametrize(("folder", "scope"), [(ODD, "--run-as=ingest"), (ODD + "\nExecStart=/x \\", "--user")])
def test_odd_names_and_paths_stay_text(agent, job, folder, scope):
    units = agent.folder / "units"
    agent.folder /= folder
    hourly = {**job, "name": ODD.replace("${", "$${"), "target-dir": "out/${V}", "schedule": "hourly", "timeout": "10m"}
    agent.write("jobs.yaml", hourly, {**job, "name": "other", "target-dir": "other"})
    agent.write("site %i.yaml", {"time-zone": "Asia/Tokyo"})
    flags = ("--config", "site %i.yaml", "--set", f"V={ODD}", "--output", units, scope)
    printed = agent("systemd", "jobs.yaml", *flags, env={"XDG_CONFIG_HOME": str(units.parent)}).stdout

    verify(units)
    (timer,) = units.glob("agent-a_*.timer")
    assert f"enable --now {timer.name} agent-other.timer\n" in printed
    assert (settings(timer, "OnCalendar"), settings(timer, "Persistent")) == (["hourly Asia/Tokyo"], ["true"])
    service = timer.with_suffix(".service")
    assert (settings(service, "TimeoutStartSec"), settings(service, "SuccessExitStatus")) == (["900"], ["75"])
    assert start(agent, service).stdout.startswith(f"{ODD}: 1 row")
    assert csv_rows(agent.folder / "out" / ODD) == [("1",)]
    assert not (agent.folder / "other").exists()


@pytest.mark.parametrize("way", ["password-env", "password-file", "password-command", "url"])
def test_secrets_reach_the_service_as_credentials(agent, mariadb, unique_name, way):
    password = "hunter22"
    mariadb.execute(
        "CREATE TABLE t AS SELECT 1 AS id",
        f"CREATE USER {unique_name}@'127.0.0.1' IDENTIFIED BY '{password}'",
        f"GRANT SELECT ON {unique_name}.* TO {unique_name}@'127.0.0.1'",
    )
    try:
        url = f"mysql://127.0.0.1:13306/{unique_name}"
        agent.write("secret 100%", password + "\n")
        ways = {
            "password-env": "WORD",
            "password-file": "secret 100%",
            "password-command": 'echo "$WORD"',
            "url": url + "?password=${WORD}",
        }
        source = {"url": url, "username": unique_name, way: ways[way]}
        agent.write("job.yaml", {"source": source, "table": "t", "target-dir": "out", "schedule": "daily"})
        env = {"WORD": password, "XDG_CONFIG_HOME": str(agent.folder / "config")}
        printed = agent("systemd", "--user", "job.yaml", env=env).stdout
        service = agent.folder / "config/systemd/user/agent-job.service"
        assert password not in printed + service.read_text()
        verify(service.parent)

        storing = [line for line in printed.splitlines() if line.startswith("(umask")]
        subprocess.run(["sh", "-ec", "\n".join(storing)], env=env, check=True)
        start(agent, service)
        assert csv_rows(agent.folder / "out") == [("1",)]
    finally:
        mariadb.execute(f"DROP USER {unique_name}@'127.0.0.1'")


def test_a_service_gets_the_logins_of_hive_and_s3(agent, job):
    agent.write("agent.yaml", {"hive": {"url": "hive2://localhost", "password-env": "HIVE_WORD"}})
    export = {"name": "back", "source": job["source"], "table": "t", "export-hive-table": "t", "schedule": "daily"}
    agent.write("jobs.yaml", export, {**job, "name": "up", "target-dir": "s3a://bucket/out"})
    keys = {"AWS_ACCESS_KEY_ID": "key-name", "AWS_SECRET_ACCESS_KEY": "hunter22"}
    agent("systemd", "jobs.yaml", "--output", "units", env={**keys, "AWS_ENDPOINT_URL": "http://localhost:8333"})

    back, up = (agent.folder / f"units/agent-{name}.service" for name in ("back", "up"))
    assert [line.split(":")[0] for line in settings(back, "LoadCredential")] == ["env.HIVE_WORD"]
    assert [line.split(":")[0] for line in settings(up, "LoadCredential")] == [f"env.{name}" for name in keys]
    assert "AWS_ENDPOINT_URL=http://localhost:8333" in settings(up, "Environment")
    assert "hunter22" not in up.read_text()
    assert "AWS_" not in back.read_text()


def test_refusals_change_no_unit_and_the_hook_is_the_users(agent, job):
    agent.write("a/job.yaml", job)
    agent.write("b/job.yaml", job)
    for name in "manual.yaml", "other.yaml":
        agent.write(name, {key: value for key, value in job.items() if key != "schedule"})
    agent.write("units/agent-failure@.service", "mine")
    for _ in range(2):
        noted = agent("systemd", "--output=units", "a/job.yaml", "manual.yaml", "other.yaml").stderr
    assert "manual, other: note: no 'schedule'" in noted
    before = {path: path.read_text() for path in (agent.folder / "units").iterdir()}
    assert before[agent.folder / "units/agent-failure@.service"] == "mine"
    for cause, arguments in {
        "both be agent-job.service": ["a/job.yaml", "b/job.yaml"],
        "not written for this job file": ["b/job.yaml"],
        "no job has a 'schedule'": ["manual.yaml"],
        "DB_PASSWORD looks like a secret": ["a/job.yaml", "--set=DB_PASSWORD=x"],
        "URL looks like a secret": ["a/job.yaml", "--set=URL=mysql://u:hunter22@localhost/d"],
        "not a user's name": ["a/job.yaml", "--run-as=x\nUser=root"],
    }.items():
        assert cause in agent("systemd", "--output=units", *arguments, expect=2).stderr
    assert {path: path.read_text() for path in (agent.folder / "units").iterdir()} == before


def test_check_agrees_with_systemd_about_schedules(agent, job):
    events = (
        "DAILY utc|weekly Pacific/Auckland|02:30|*:0/15|*:*|Mon..Fri 06:00|Mon, 9:00|sat,sunday|*-*-01 0..23/2:00|"
        "Wed..Sat,Tue 12-10-15 1:2:3|*-02~03|1-1|05:40:23.42/3.17|*/5 * * * *|*:*/5|5|24:00|9:60|*-13-01|*-*-32|dayly|"
        "every day|UTC|daily Mars/Olympus|9:00 Mon|15m"
    )
    jobs = [{**job, "name": event, "schedule": event} for event in events.split("|")]
    result = agent("check", "--json", agent.write("jobs.yaml", *jobs), expect=2)

    def is_valid(event):
        return subprocess.run(["systemd-analyze", "calendar", event], capture_output=True, check=False).returncode == 0

    assert [report["job"] for report in result.reports if "job" in report] == list(filter(is_valid, events.split("|")))


def test_the_journal_gets_one_entry_for_each_message(agent, job):
    agent.write("jobs.yaml", {**job, "name": "good"}, {**job, "name": "bad"})
    stream = 'exec >log 2>&1; JOURNAL_STREAM=$(stat -c %d:%i log) exec "$0" run jobs.yaml'
    agent.wait(agent.start(program=("sh", "-c", stream, PROGRAM)), expect=1)
    good, bad = (agent.folder / "log").read_text().splitlines()
    assert good.startswith("<6>good: 1 row")
    assert re.match("<3>bad: failed: .*; hint: ", bad)
    assert agent("run", "jobs.yaml", env={"JOURNAL_STREAM": "1:2"}, expect=1).stderr.startswith("good: failed")


def test_the_example_is_what_agent_writes(agent):
    example = ROOT / "examples/systemd"
    agent("systemd", "--run-as=ingest", "--output=units", shutil.copy(example / "orders.yaml", agent.folder))
    for unit in (agent.folder / "units").iterdir():
        text = unit.read_text().replace(str(PROGRAM.resolve()), "/usr/local/bin/agent")
        text = text.replace(str(agent.folder), "/srv/jobs")
        expected = (example / unit.name).read_text().replace("PrivateTmp=yes\n", "")
        assert re.sub("(PrivateTmp|Environment)=.*\n", "", text) == expected


def test_confinement_hides_no_folder_that_the_job_writes(agent, job):
    """What a service writes in a /tmp of its own is deleted when it ends."""
    with tempfile.TemporaryDirectory(dir=Path.home()) as folder:
        agent.folder, found = Path(folder), []
        program = shutil.copy(PROGRAM, folder)
        for state_dir in ("/srv/state", "/tmp/state", "/etc/state"):
            incremental = {"mode": "append", "check-column": "id", "state-dir": state_dir}
            agent.write("job.yaml", {**job, "source": "sqlite:/srv/db", "incremental": incremental})
            agent.wait(agent.start("systemd", "job.yaml", "--output", "units", program=(program,)))
            unit = agent.folder / "units/agent-job.service"
            found.append(settings(unit, "PrivateTmp") + settings(unit, "ProtectSystem"))
    assert found == [["yes", "full"], ["full"], ["yes"]]


def test_each_service_gets_a_metrics_file(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    agent.write("jobs/t.yaml", {"source": sqlite.source, "table": "t", "target-dir": "out", "schedule": "daily"})
    (agent.folder / "my metrics").mkdir()
    agent("systemd", "--user", "--output", "units", "--metrics-dir", "my metrics", "jobs")
    start(agent, agent.folder / "units/agent-t.service")
    assert 'agent_job_rows{file="agent-t.prom",name="t"} 1\n' in (agent.folder / "my metrics/agent-t.prom").read_text()
