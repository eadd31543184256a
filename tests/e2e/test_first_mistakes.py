"""What a new user gets wrong first, and the remedy that each message must name."""


def test_errors_of_the_database_have_a_remedy(agent, postgres, mariadb):
    for database in postgres, mariadb:
        database.execute("CREATE TABLE t (id INT, secret INT)")
    user = mariadb.name
    mariadb.execute(f"CREATE USER {user}@localhost", f"GRANT SELECT (id) ON t TO {user}@localhost")
    cases = [
        ({"source": postgres.source, "where": "id >"}, "hint: check the job's own SQL"),
        ({"source": mariadb.source, "where": "id >"}, "hint: check the job's own SQL"),
        ({"source": mariadb.source | {"username": user}}, "must list them in 'columns'"),
        ({"source": f"postgresql://localhost:{mariadb.port}/shop"}, "what answers there is not PostgreSQL"),
    ]
    try:
        reports = agent.run(*({"table": "t", "target-dir": "out"} | job for job, _ in cases), expect=1).reports
    finally:
        mariadb.execute(f"DROP USER {user}@localhost")
    for report, (_, remedy) in zip(reports, cases, strict=True):
        assert remedy in report["error"]


def test_a_glob_may_name_the_site_file_and_a_lost_file_names_its_remedy(agent, sqlite):
    sqlite.execute("CREATE TABLE t (id INTEGER PRIMARY KEY)", "INSERT INTO t VALUES (1)")
    agent.site(defaults={"mappers": 1})
    incremental = {"mode": "append", "check-column": "id"}
    agent.write("t.yaml", {"source": sqlite.source, "table": "t", "target-dir": "out", "incremental": incremental})
    assert agent("run", "--json", "agent.yaml", "t.yaml").report["rows"] == 1
    assert "it is the site file" in agent("run", "agent.yaml", expect=2).stderr
    (agent.folder / "out/part-m-00000").unlink()
    assert "run --reload" in agent("verify", "t.yaml", expect=1).stderr


def test_a_run_says_how_it_changed_a_hive_table(agent, postgres, hdfs, hive4):
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    postgres.execute("CREATE TABLE t (id INT, old TEXT)")
    table = f"{hive4.database}.t"
    job = {"source": postgres.source, "table": "t", "target-dir": hdfs.path("t"), "delete-target": True}
    assert agent.run(job | {"hive-table": table}).report["notes"] == []
    postgres.execute("ALTER TABLE t RENAME old TO new", "ALTER TABLE t ALTER id TYPE bigint")
    assert agent.run(job | {"hive-table": table}).report["notes"] == [
        f"the columns of Hive table {table} have changed: 'id' is now bigint, 'new' is new, 'old' is gone"
    ]
