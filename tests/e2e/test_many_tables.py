"""Several tables in a job, several jobs at once, and the limits on both."""

import threading
import time

import pytest

from support.readers import csv_rows, data_files


def create(database, *names, rows=3):
    for name in names:
        database.execute(
            f"CREATE TABLE {name} (id INT PRIMARY KEY, secret INT)",
            f"INSERT INTO {name} SELECT n, n FROM {database.series(rows)}",
        )


def folders(agent):
    return sorted(path.name for path in (agent.folder / "w").iterdir())


def test_patterns_pick_tables_and_a_large_one_gets_the_mappers(agent, database):
    create(database, "emp", "emp_add", "emp_tmp", "other", "unwanted")
    create(database, "emp_log", rows=10_001)
    database.execute("CREATE VIEW emp_view AS SELECT * FROM emp", "CREATE VIEW named AS SELECT id FROM emp")
    job = {
        "source": database.source,
        "tables": ["EMP*", "other", "emp", "named"],
        "exclude-tables": ["*_tmp", "*_old"],
        "exclude-columns": ["secret"],
        "warehouse-dir": "w",
    }
    reports = {report["job"]: report for report in agent.run(job).reports}

    assert folders(agent) == ["emp", "emp_add", "emp_log", "named", "other"]
    assert sorted(reports) == [f"job/{name}" for name in folders(agent)]
    assert [len(data_files(agent.folder / "w" / name)) for name in ("emp", "emp_log")] == [1, 4]
    assert sorted(csv_rows(agent.folder / "w/emp_log")) == sorted((str(n),) for n in range(1, 10_002))


def test_a_schemas_tables_without_their_partitions_each_get_a_hive_table(agent, postgres, hdfs, hive4):
    postgres.execute(
        "CREATE SCHEMA s",
        "CREATE TABLE s.parent (id int) PARTITION BY LIST (id)",
        "CREATE TABLE s.child PARTITION OF s.parent DEFAULT",
        "INSERT INTO s.parent VALUES (1), (2)",
        'CREATE TABLE s."Order.Lines" AS SELECT 7 AS id',
    )
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    table = f"{hive4.database}.crm_*"
    agent.run({"source": postgres.source, "tables": "s.*", "warehouse-dir": hdfs.root, "hive-table": table})
    assert hdfs.names("") == ["Order.Lines", "parent"]
    assert hive4.query(f"SELECT * FROM {hive4.database}.crm_order_lines") == [(7,)]
    assert sorted(hive4.query(f"SELECT * FROM {hive4.database}.crm_parent")) == [(1,), (2,)]


def test_a_name_that_matches_nothing_stops_the_job_before_any_table(agent, postgres):
    create(postgres, "a", "salaries")
    postgres.execute("CREATE SCHEMA s", "CREATE TABLE s.a (id int)")
    cases = [
        ({"tables": ["a", "x*"]}, "no table matches 'x*'"),
        ({"tables": ["a", "salary"]}, "table 'salary' does not exist, or this user cannot see it"),
        ({"tables": "*", "exclude-tables": "salary"}, "exclude-tables names 'salary'"),
        ({"tables": "*", "exclude-columns": "secrets"}, "none of the tables has a column 'secrets'"),
        ({"tables": ["a", "s.a"]}, "would both be written to 'a'"),
        ({"table": "a", "exclude-columns": "secrets"}, "did you mean 'secret'"),
        ({"table": "a", "exclude-columns": ["id", "secret"]}, "no column"),
    ]
    result = agent.run(*({"source": postgres.source, "warehouse-dir": "w", **keys} for keys, _ in cases), expect=1)
    for report, (_, cause) in zip(result.reports, cases, strict=True):
        assert cause in report["error"]
    assert not (agent.folder / "w").exists()


def test_one_table_that_fails_leaves_the_others(agent, postgres):
    create(postgres, "a", "c")
    postgres.execute("CREATE TABLE b AS SELECT 'infinity'::date AS d")
    result = agent.run({"source": postgres.source, "tables": "*", "warehouse-dir": "w"}, expect=1)
    assert [report["status"] for report in result.reports] == ["ok", "failed", "ok"]
    assert folders(agent) == ["a", "c"]


def test_tables_share_connections_and_each_new_one_runs_init_sql(agent, postgres):
    create(postgres, *(f"t{i}" for i in range(12)))
    postgres.execute("CREATE SCHEMA admin", "CREATE TABLE admin.logins (pid int)")
    init = ["INSERT INTO admin.logins VALUES (pg_backend_pid())", "SET my.tenant = 2"]
    job = {"tables": "*", "where": "id = current_setting('my.tenant')::int", "warehouse-dir": "w"}
    agent("run", "--parallel", 2, agent.write("job.yaml", {**job, "source": {**postgres.source, "init-sql": init}}))
    assert [csv_rows(agent.folder / "w" / name) for name in folders(agent)] == [[("2", "2")]] * 12
    assert postgres.query("SELECT count(*) FROM admin.logins")[0][0] <= 4


def test_init_sql_cannot_change_how_values_are_spelled(agent, mariadb, postgres):
    mariadb.execute("SET time_zone = '+00:00'", "CREATE TABLE t (at TIMESTAMP, s TEXT)")
    postgres.execute("CREATE TABLE t (at timestamptz, s text)", "SET TimeZone = UTC")
    job = {"table": "t", "target-dir": "out", "delete-target": True}
    for database, statements in [
        (mariadb, "SET NAMES latin1, time_zone = '+09:00'"),
        (postgres, ["SET client_encoding = LATIN1", "SET TimeZone = 'Asia/Tokyo'"]),
    ]:
        database.execute("INSERT INTO t VALUES ('2020-01-01', 'é你')")
        agent.run({**job, "source": {**database.source, "init-sql": statements}})
        assert csv_rows(agent.folder / "out") == [("2020-01-01 00:00:00.0", "é你")]
    job = {**job, "source": {**mariadb.source, "init-sql": "NONSENSE"}}
    assert agent.run(job, expect=1).error.startswith("init-sql: ")


class Watcher(threading.Thread):
    """Keeps the most connections of the program's that a PostgreSQL database had at once, and that were reading."""

    def __init__(self, postgres):
        super().__init__()
        self.postgres, self.most, self.most_reading, self.watching = postgres, 0, 0, True

    def run(self):
        # A backend is listed for a moment after its client has gone, so only those in a transaction count.
        sql = """SELECT count(*), count(*) FILTER (WHERE wait_event = 'PgSleep') FROM pg_stat_activity
                 WHERE datname = current_database() AND application_name = 'agent' AND xact_start IS NOT NULL"""
        while self.watching:
            ((connections, reading),) = self.postgres.query(sql)
            self.most, self.most_reading = max(self.most, connections), max(self.most_reading, reading)
            time.sleep(0.01)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.watching = False
        self.join()


@pytest.fixture
def slow_job(postgres):
    create(postgres, "t", rows=4)
    return {"source": postgres.source, "query": "SELECT id, pg_sleep(0.2)::text FROM t", "split-by": "id"}


@pytest.mark.parametrize("parallel", [1, 3])
def test_parallel_bounds_the_jobs_at_once(agent, postgres, slow_job, parallel):
    files = [agent.write(f"{i}.yaml", {**slow_job, "mappers": 1, "target-dir": f"w/{i}"}) for i in range(4)]
    with Watcher(postgres) as watcher:
        result = agent("run", "--json", "--parallel", parallel, *files)
    assert [report["job"] for report in result.reports] == ["0", "1", "2", "3"]
    assert watcher.most_reading == parallel


def test_max_connections_holds_across_jobs_and_processes(agent, postgres, slow_job):
    def start(i):
        # Another spelling of the login makes a pool of its own in the same process.
        sources = [{**postgres.source, "max-connections": 2, "init-sql": f"SELECT {j}"} for j in range(2)]
        jobs = [{**slow_job, "name": j, "source": sources[j], "target-dir": f"w/{i}-{j}"} for j in range(2)]
        return agent.start("run", "--json", agent.write(f"{i}.yaml", *jobs))

    with Watcher(postgres) as watcher:
        reports = [report for process in [start(i) for i in range(3)] for report in agent.wait(process).reports]
    assert [(report["rows"], report["files"], report["snapshot"]) for report in reports] == [(4, 4, "shared")] * 6
    assert watcher.most == 2


def test_jobs_with_one_target_run_in_order(agent, sqlite):
    create(sqlite, "t")
    job = {"source": sqlite.source, "table": "t", "mappers": 1}
    agent.run(
        {**job, "where": "id = 1", "target-dir": "w/t", "delete-target": True},
        {**job, "where": "id = 2", "target-dir": "./w/t/", "append": True},
        {**job, "where": "id = 3", "warehouse-dir": "w", "append": True},
    )
    assert csv_rows(agent.folder / "w/t") == [("1", "1"), ("2", "2"), ("3", "3")]


def test_keep_going_runs_the_valid_files(agent, sqlite):
    create(sqlite, "t")
    good = agent.write("good.yaml", {"source": sqlite.source, "table": "t", "target-dir": "out"})
    bad = agent.write("bad.yaml", {"source": sqlite.source, "tabel": "t", "target-dir": "other"})
    result = agent("run", "--json", "--keep-going", bad, good, expect=1)
    assert [report["status"] for report in result.reports] == ["invalid", "ok"]
    assert len(csv_rows(agent.folder / "out")) == 3
    agent("run", "--keep-going", bad, expect=2)


def test_min_rows_keeps_the_old_data(agent, sqlite):
    create(sqlite, "t")
    job = {"source": sqlite.source, "table": "t", "target-dir": "out", "delete-target": True, "min-rows": 3}
    agent.run(job)
    sqlite.execute("DELETE FROM t WHERE id = 1")
    assert "gave 2 rows, and min-rows asks for 3" in agent.run(job, expect=1).error
    assert len(csv_rows(agent.folder / "out")) == 3


def test_timeout_ends_the_job_and_its_query(agent, postgres):
    create(postgres, "t")
    job = {"source": postgres.source, "mappers": 1, "timeout": "1s"}
    with postgres.connect() as other, other.transaction():
        other.execute("LOCK TABLE t")
        result = agent.run(
            {**job, "query": "SELECT pg_sleep(600)::text", "target-dir": "w/slow"},
            {**job, "table": "t", "target-dir": "w/blocked"},
            expect=1,
        )
    assert all("timeout of 1 s" in report["error"] for report in result.reports)
    assert not list(agent.folder.glob("w/*/part-*"))
    ours = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'agent'"
    deadline = time.monotonic() + 30
    while postgres.query(ours):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_new_kinds_of_value_are_checked_offline(agent):
    start = "source: sqlite:x.db\nwarehouse-dir: w\n"
    agent.site(hive={"url": "jdbc:hive2://localhost:10000"})
    good = "table: t\ntimeout: 2h\nmemory-limit: 256 MB\ncolumn-types: {a: decimal(9,2), b: STRING}\n"
    agent("check", agent.write("good.yaml", start + good))
    for lines, cause in [
        ("table: t\ntimeout: 90\n", "such as '90s'"),
        ("table: t\nmemory-limit: lots\n", "such as '256MB'"),
        ("table: t\ncolumn-types: {a: decimal(99,2)}\n", "'decimal(99,2)' is not a type"),
        ("table: t\ncolumn-types: [a]\n", "must be a mapping"),
        ("table: t\ncolumn-types: {a: int, a: int}\n", "given twice"),
        ("tables: '*'\nhive-table: db.t\n", "landing.*"),
        ("tables: '*'\ncolumns: a\n", "cannot go with"),
    ]:
        message = agent("check", agent.write("bad.yaml", start + lines).name, expect=2).stderr
        assert message.startswith("bad.yaml:4: ")
        assert cause in message


def test_a_stuck_password_command_meets_the_timeout_and_holds_up_no_other_source(agent, sqlite):
    create(sqlite, "t")
    stuck = {"source": {**sqlite.source, "password-command": "exec sleep 600"}, "table": "t", "timeout": "2s"}
    counted = {"source": {**sqlite.source, "password-command": "echo once | tee -a calls"}, "table": "t"}
    jobs = [{**job, "target-dir": f"w/{i}"} for i, job in enumerate([stuck, stuck, counted, counted])]
    reports = agent.run(*jobs, expect=1).reports
    assert all("timeout of 2 s" in report["error"] for report in reports[:2])
    assert all(report["rows"] == 3 and report["seconds"] < reports[0]["seconds"] for report in reports[2:])
    assert (agent.folder / "calls").read_text() == "once\n"


def test_a_job_never_deletes_what_another_of_the_run_wrote(agent, sqlite, postgres):
    create(sqlite, "users", rows=1)
    create(postgres, "users", "zones", rows=10_001)
    agent.site(defaults={"warehouse-dir": "w", "delete-target": True})
    reports = agent.run(
        *({"source": database.source, "tables": "*"} for database in (sqlite, postgres)), expect=1
    ).reports
    assert [report["status"] for report in reports] == ["ok", "failed", "ok"]
    assert "would delete the rows of job 'job0/users'" in reports[1]["error"]
    assert csv_rows(agent.folder / "w/users") == [("1", "1")]


@pytest.mark.parametrize("kind", ["postgres", "mariadb"])
def test_an_exclusion_with_a_schema_holds_for_a_name_without(agent, request, kind):
    database = request.getfixturevalue(kind)
    create(database, "a", "b", "salaries")
    schema = "public" if kind == "postgres" else database.name
    job = {"source": database.source, "tables": "a, b, salaries", "warehouse-dir": "w"}
    agent.run({**job, "exclude-tables": [f"{schema}.sal*", "other.b*"]})
    assert folders(agent) == ["a", "b"]


def test_a_table_that_the_user_may_not_read_says_so(agent, postgres):
    create(postgres, "a", "b")
    role = postgres.name
    postgres.execute(f"CREATE ROLE {role} LOGIN", f"GRANT SELECT ON a TO {role}")
    try:
        job = {"source": {**postgres.source, "username": role}, "tables": "*", "warehouse-dir": "w"}
        readable, denied = agent.run(job, expect=1).reports
    finally:
        postgres.execute(f"DROP OWNED BY {role}", f"DROP ROLE {role}")
    assert readable["rows"] == 3
    assert "permission denied for table b\nhint: grant" in denied["error"]


def test_a_timeout_while_the_tables_are_listed_is_called_one(agent, postgres):
    create(postgres, "t")
    job = {"source": postgres.source, "tables": "*", "warehouse-dir": "w", "timeout": "1s"}
    with postgres.connect() as other, other.transaction():
        other.execute("LOCK TABLE pg_inherits")
        assert "timeout of 1 s" in agent.run(job, expect=1).error
