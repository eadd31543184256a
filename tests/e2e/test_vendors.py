"""SQL Server, Oracle and Db2, none of which can run here: see support/stand_in.py for what takes their place."""

import re
import subprocess

import check
from cases import CASES, KEYS
from support.program import PROGRAM, ROOT
from support.readers import csv_rows, data_files, parquet_rows
from support.tds import Refusal, Silence
from support.vendors import job, numbered, on_sql_server, only, stored


def ids(agent, target="out"):
    return sorted(int(row[0]) for row in csv_rows(agent.folder / target))


def test_every_type_arrives_exactly_in_blocks_and_row_by_row(agent, vendor):
    cases = CASES[vendor.kind]
    values = [stored(case) for case in cases]
    rows = [values, [None] * len(cases), values]
    vendor.create("T", {f"C{i}": case.declared for i, case in enumerate(cases)}, rows)
    short = [i for i, case in enumerate(cases) if not re.search("max|xml|XML|LOB", case.declared)]
    picks = {"all": range(len(cases)), "short": short}
    agent.run(
        *(
            job(vendor, name, table="T", format="parquet", columns=[f"C{i}" for i in pick])
            for name, pick in picks.items()
        )
    )
    for name, pick in picks.items():
        types, found = check.read_back(lambda *args: agent(*args).stdout, name)
        texts = [cases[i].text for i in pick]
        assert types == [cases[i].type for i in pick]
        assert found == [texts, [None] * len(pick), texts]
        assert len(parquet_rows(agent.folder / name)) == 3


def test_splits_by_each_kind_of_key_give_every_row_once(agent, vendor):
    columns = dict(zip(["ID", "AMOUNT", "NOTE", "AT"], KEYS[vendor.kind], strict=True))
    rows = [(i, f"{i}.25", f"o'é{i}", f"2024-01-01 00:{i % 60:02}:{i // 60:02}") for i in range(300)]
    vendor.create("T", columns, [*rows, (300, None, None, None)], ["ID"])
    numbered(vendor, "LARGE", 6100)
    jobs = [job(vendor, name, table="T", split_by=name.lower(), mappers=3) for name in list(columns)[1:]]
    agent.run(*jobs, job(vendor, "key", table="T", mappers=3), job(vendor, "large", table="LARGE", mappers=2))
    for name in [*list(columns)[1:], "key"]:
        assert ids(agent, name) == list(range(301)), name
        assert all(90 < len(path.read_text().splitlines()) < 110 for path in data_files(agent.folder / name)), name
    assert ids(agent, "large") == list(range(6100))


def test_increments_by_time_and_by_number(agent, vendor):
    fine = {"sqlserver": "datetime2(7)", "oracle": "TIMESTAMP(9)", "db2": "TIMESTAMP(12)"}[vendor.kind]
    whole, _, _, time = KEYS[vendor.kind]

    def row(number, year=2024):
        return number, f"{year}-01-01 00:00:{number:02}", f"{year}-01-01 00:00:00.{number:07}"

    vendor.create("T", {"ID": whole, "AT": time, "FINE": fine}, [row(1), row(2), row(9, 2999)], ["ID"])
    jobs = [
        job(vendor, name, table="T", incremental={"mode": "append", "check-column": name, "lookback": "0s"})
        for name in ("AT", "FINE")
    ]
    query = "WITH a AS (SELECT * FROM T) SELECT ID, AT FROM a WHERE ID < 9 ORDER BY ID"
    jobs.append(job(vendor, "ID", query=query, incremental={"mode": "append", "check-column": "id", "window-rows": 2}))
    assert [report["rows"] for report in agent.run(*jobs).reports] == [3, 3, 2]
    for number in 3, 4:
        vendor.insert("T", [row(number)])
        assert [report["rows"] for report in agent.run(*jobs).reports] == [1, 1, 1]
    assert ids(agent, "AT") == ids(agent, "FINE") == [*ids(agent, "ID"), 9] == [1, 2, 3, 4, 9]
    assert not [sql for sql in vendor.statements if re.search(r"\(WITH|ORDER BY ID\)", sql)]


def test_patterns_and_missing_tables(agent, vendor):
    numbered(vendor, "ORDERS", 3)
    numbered(vendor, "OTHERS", 2)
    vendor.sqlite.execute("INSERT INTO partitioned VALUES ('OTHERS')")
    many = {"source": vendor.source, "tables": ["o*"], "warehouse-dir": "all"}
    reports = agent.run(many, job(vendor, table="orders"), job(vendor, "no", table="ORDER"), expect=1).reports
    assert sorted(report["rows"] for report in reports if report["status"] == "ok") == [2, 3, 3]
    assert [r for r in reports if "did you mean 'ORDERS'" in r.get("error", "")]
    login = ["--connect", vendor.source["url"] if vendor.kind == "sqlserver" else vendor.source, "--username", "app"]
    assert agent("list-databases", *login).stdout.split() == (
        ["blog", "model"] if vendor.kind == "sqlserver" else ["APP"]
    )
    assert agent("list-tables", *login).stdout.split() == ["ORDERS", "OTHERS"]


def test_a_dry_run_of_eval_runs_only_queries(agent, vendor):
    numbered(vendor, "T", 2)
    url = vendor.source["url"] if vendor.kind == "sqlserver" else vendor.source
    command = ["eval", "--connect", url, "--username", "app", "--query"]
    assert "n1" in agent(*command, "SELECT NOTE FROM T", env={"AGENT_DRY_RUN": "1"}).stdout
    assert vendor.read_only_transactions == (vendor.kind == "oracle")
    changing = {
        "sqlserver": "SELECT 1 COMMIT DROP TABLE T",
        "oracle": "WITH FUNCTION f RETURN NUMBER AS LANGUAGE JAVA NAME 'A.f() return int' SELECT f FROM dual",
        "db2": "SELECT * FROM OLD TABLE (DELETE FROM T)",
    }[vendor.kind]
    agent(*command, changing, env={"AGENT_DRY_RUN": "1"})
    assert changing not in vendor.statements
    done = agent(*command, "CREATE TABLE U (ID INT)")
    assert " 0 row" in done.stdout + done.stderr


@on_sql_server
def test_the_blog_query_and_names_of_three_parts_with_hints(agent, vendor):
    rows = [(i, f"title {i}") for i in range(40)]
    vendor.create("Blogs", {"BlogId": "int", "Ti]tle": "nvarchar(max)"}, rows, ["BlogId"], "context")
    query = "SELECT [BlogId], [Ti]]tle] FROM [context].[Blogs] WHERE $CONDITIONS"
    reports = agent.run(
        job(vendor, "query", query=query, split_by="BlogId", mappers=2),
        job(vendor, "hinted", table="blog.context.Blogs", table_hints="NOLOCK", mappers=2),
        job(vendor, "relaxed", table="[blog]..[Blogs]", relaxed_isolation=True),
        {"source": vendor.source, "tables": ["blog.context.b*"], "warehouse-dir": "all"},
    ).reports
    for name in "query", "hinted", "relaxed", "all/Blogs":
        assert sorted(csv_rows(agent.folder / name)) == sorted((str(i), title) for i, title in rows)
    assert {report["snapshot"] for report in reports} == {"none"}
    assert (
        "SELECT [BlogId], [Ti]]tle] FROM [context].[Blogs] WHERE ([BlogId] < 20 OR [BlogId] IS NULL)"
        in vendor.statements
    )
    assert "SELECT * FROM [blog].[context].[Blogs] WITH (NOLOCK) WHERE ([BlogId] >= 20)" in vendor.statements
    (relaxed,) = [session for session in vendor.sessions if "SELECT * FROM [blog]..[Blogs]" in session]
    assert [sql for sql in relaxed if "ISOLATION" in sql][-1].endswith("READ UNCOMMITTED")


@only("freetds")
def test_sqoops_flags_for_sql_server(agent, vendor):
    numbered(vendor, "T", 3, schema="sales")
    login = ["--connect", vendor.source["url"], "--username", "ann"]
    extras = ["--", "--schema", "sales", "--table-hints", "NOLOCK"]
    agent("import", *login, "--table", "T", "--target-dir", "out", "-m", "1", "--relaxed-isolation", *extras)
    assert ids(agent) == [0, 1, 2]
    assert "SELECT * FROM [sales].[T] WITH (NOLOCK)" in vendor.statements


@only("oracle")
def test_sqoops_flags_for_oracle(agent, vendor):
    numbered(vendor, "T", 3, schema="SALES")
    login = ["--connect", vendor.source, "--driver", "oracle.jdbc.OracleDriver"]
    rest = "--table sales.t --columns id,note --split-by id -m 2 --direct --target-dir out"
    agent("import", "-Doraoop.disabled=true", "-Doracle.sessionTimeZone=GMT", *login, *rest.split())
    assert ids(agent) == [0, 1, 2]


def reading_sessions(vendor):
    """A connection that was opened ahead may go unused."""
    sessions = [session for session in vendor.sessions if any(re.search(r"FROM \S*\bT\b", sql) for sql in session)]
    assert len(sessions) >= 2
    return sessions


@only("freetds")
def test_snapshot_isolation_and_a_sample_of_a_large_table(agent, vendor):
    numbered(vendor, "T", 1200)
    vendor.sqlite.execute("UPDATE databases SET snapshot_isolation_state = name = 'blog'")
    vendor.sqlite.execute("INSERT INTO partitions SELECT id, 1, 1e7 FROM known_tables")
    reports = agent.run(
        job(vendor, query="SELECT ID AS model FROM T"), job(vendor, "two", table="T", mappers=2)
    ).reports
    assert [report["snapshot"] for report in reports] == ["shared", "per-connection"]
    assert ids(agent, "two") == list(range(1200))
    for session in reading_sessions(vendor):
        assert session.index("BEGIN TRANSACTION") == session.index("SET TRANSACTION ISOLATION LEVEL SNAPSHOT") + 1
        assert session[-1].startswith("IF @@TRANCOUNT")
    assert [sql for sql in vendor.statements if "TABLESAMPLE SYSTEM (1.000000 PERCENT)" in sql]

    vendor.faults.append(("TABLESAMPLE", 0, Refusal(494, "The TABLESAMPLE clause can only be used with local tables.")))
    assert agent.run(job(vendor, "other", table="model..T", mappers=2)).report["snapshot"] == "none"
    assert (ids(agent, "other"), vendor.faults) == (list(range(1200)), [])


@on_sql_server
def test_a_rowversion_that_commits_late_is_delivered(agent, vendor):
    def rows(*numbers):
        return [(number, number.to_bytes(8)) for number in numbers]

    vendor.create("T", {"id": "int", "version": "rowversion"}, rows(1, 2, 4, 250), ["id"])
    vendor.first_open_version = (3).to_bytes(8)
    settings = {"mode": "append", "check-column": "version", "lookback": "0s", "last-value": "0x0000000000000001"}
    increment = job(vendor, table="T", incremental=settings)
    assert agent.run(increment).report["watermark"].upper() == "00000000000000FA"
    assert agent.run(increment).report["rows"] == 0
    vendor.insert("T", rows(3))
    agent.run(increment)
    assert ids(agent) == [2, 3, 4, 250]
    ours, other = (job(vendor, name, table=f"{name}..T", incremental=settings) for name in ("blog", "model"))
    assert agent.run(ours).report["rows"] == 4
    assert "databaseName=model" in agent.run(other, expect=1).error


@on_sql_server
def test_a_result_that_ends_early_is_retried_or_refused(agent, vendor):
    numbered(vendor, "T", 3000)
    vendor.sqlite.execute("UPDATE databases SET snapshot_isolation_state = 1")
    vendor.faults += [("^SELECT . FROM", 1500, Refusal(0, "")), ("^SELECT . FROM", 1024, Refusal(1205, "deadlock"))]
    agent.run(job(vendor, table="T"))
    assert (ids(agent), vendor.faults) == (list(range(3000)), [])
    for passed in 0, 1024, 1500:
        vendor.faults.append(("^SELECT . FROM", passed, Refusal(8134, "Divide by zero error encountered.")))
        assert "Divide by zero" in agent.run(job(vendor, "no", table="T"), expect=1).error
    vendor.faults.append(("^SELECT . FROM", 0, Silence()))
    assert "timeout" in agent.run(job(vendor, "no", table="T", timeout="1s"), expect=1).error
    assert not (agent.folder / "no").exists()


@on_sql_server
def test_the_server_converts_code_pages_as_the_drivers_would_change_some_bytes(agent, vendor):
    vendor.create("T", {"a": "varchar(3)", "b": "varchar(max)"}, [("€é€", "€é" * 5000)])
    agent.run(job(vendor, table="T"), env={"LC_ALL": "C"})
    assert csv_rows(agent.folder / "out") == [("€é€", "€é" * 5000)]
    vendor.create("GAPS", {"a": "varchar(3)", "b": "varchar(max)"}, [(b"a\x81b", b"a\x9db")])
    query = "WITH g AS (SELECT * FROM GAPS) SELECT a, b FROM g ORDER BY a OPTION (MAXDOP 1)"
    agent.run(job(vendor, "gaps", table="GAPS"), job(vendor, "sorted", query=query))
    assert csv_rows(agent.folder / "gaps") == csv_rows(agent.folder / "sorted") == [("a\x81b", "a\x9db")]


def make_certificate(folder, name):
    key, certificate = folder / f"{name}.key", folder / f"{name}.pem"
    request = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -addext subjectAltName=DNS:{name}"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return certificate, key


@on_sql_server
def test_tls_is_required_and_checked_unless_the_url_says_otherwise(agent, vendor):
    numbered(vendor, "T", 1)
    ours, others = (make_certificate(agent.folder, name) for name in ("localhost", "other"))

    def is_encrypted(properties, authority=others):
        """None if no login reached the server."""
        vendor.logins.clear()
        source = f"{vendor.url};user=ingest;password=tiger;{properties}"
        run = agent.run(
            job(vendor, source=source, table="T", delete_target=True),
            expect=None,
            env={"SSL_CERT_FILE": str(authority[0])},
        )
        assert run.code == 0 or "SSL_CERT_FILE" in run.error
        return vendor.logins[0]["encrypted"] if vendor.logins else None

    assert is_encrypted("") is is_encrypted("trustServerCertificate=true") is None
    vendor.certificate = ours
    assert is_encrypted("", ours) is is_encrypted("encrypt=true;trustServerCertificate=true") is True
    assert (is_encrypted("encrypt=true"), is_encrypted("encrypt=false")) == (None, False)
    vendor.certificate = others
    assert is_encrypted("") is None


@on_sql_server
def test_logins(agent, vendor):
    numbered(vendor, "T", 1)

    def log_in(url, password, expect=0):
        source = {"url": url, "username": "ann", "password-env": "SECRET"}
        result = agent.run(
            job(vendor, source=source, table="T", delete_target=True), env={"SECRET": password}, expect=expect
        )
        return result.error if expect else vendor.logins[-1]

    url = vendor.source["url"]
    for password in "a;b=c {d", "größe}}' ":
        login = log_in(url + ";applicationName={a;b};applicationIntent=ReadOnly", password)
        assert [login[key] for key in ("user", "password", "database", "application", "read-only")] == [
            "ann",
            password,
            "blog",
            "a;b",
            True,
        ]
        assert "localhost" in login["server"]
    assert "Login failed" in log_in(url, "wrong", expect=1)
    login = log_in(f"jdbc:jtds:sqlserver://localhost:{vendor.port}/blog;domain=CORP;useNTLMv2=true", "tiger")
    assert (login["domain"], login["user"], login["password"]) == ("CORP", "ann", "")


@only("oracle")
def test_oracle_shares_an_scn_and_divides_by_rowid_or_goes_without(agent, vendor):
    numbered(vendor, "T", 1200)
    vendor.sqlite.execute("INSERT INTO partitions SELECT id, 1, 1e7 FROM known_tables")
    vendor.faults.append(("ROWNUM", 0, Refusal(1466, "ORA-01466: unable to read data")))
    assert agent.run(job(vendor, table="app.t", mappers=2)).report["snapshot"] == "shared"
    reads = [session[:i] for session in vendor.sessions for i, sql in enumerate(session) if "WHERE (ROWID" in sql]
    assert len(reads) >= 2
    for before in reads:
        assert "CHANGE_NUMBER(12345678901234567)" in [sql for sql in before if "FLASHBACK" in sql][-1]
    assert all("FLASHBACK.DISABLE" in session[-1] for session in reading_sessions(vendor))
    assert [sql for sql in vendor.statements if "SAMPLE BLOCK (1.000000)" in sql]

    vendor.sessions.clear()
    vendor.faults.append(("GET_SYSTEM_CHANGE_NUMBER", 0, Refusal(904, "ORA-00904: invalid identifier")))
    assert agent.run(job(vendor, "keyed", table="T", mappers=2)).report["snapshot"] == "per-connection"
    assert 'SELECT * FROM "T" WHERE ("ID" >= 600)' in vendor.statements
    agent.run(job(vendor, "linked", query="SELECT ID FROM T@remote"))
    assert not [sql for sql in vendor.statements if "ENABLE_AT" in sql]
    assert ids(agent) == ids(agent, "keyed") == ids(agent, "linked") == list(range(1200))


@only("oracle", "db2")
def test_what_the_driver_is_told(agent, vendor):
    numbered(vendor, "T", 1)
    agent.run(job(vendor, table="T"), env={"NLS_LANG": "GERMAN_GERMANY.US7ASCII", "DB2CODEPAGE": "819"})
    wanted = {
        "oracle": ["(HOST=db.invalid)(PORT=1521))(CONNECT_DATA=(SERVICE_NAME=orders)));", "BNF=F;", ".AL32UTF8 +00:00"],
        "db2": ["Hostname=db.invalid;Port=50000;Database=SAMPLE;", "Patch2=15;", "TxnIsolation=2;", " 1208"],
    }
    assert all(part in vendor.connection_strings[0] for part in ["UID=app;PWD=tiger;", *wanted[vendor.kind]])

    source = {"url": vendor.source, "password-env": "SECRET"}
    error = agent.run(job(vendor, "no", source=source, table="T"), env={"SECRET": "a;Port=1"}, expect=1).error
    assert "cannot take a value of PWD" in error and "Port=1" not in error
    vendor.install()
    error = agent.run(job(vendor, "no", table="T"), expect=1).error
    assert re.search("install (Oracle Instant Client|IBM's Data Server Driver).*installed drivers: none", error)


def test_relaxed_isolation_reads_what_is_not_committed_and_leaves_other_jobs_alone(agent, mariadb, postgres):
    for database in mariadb, postgres:
        database.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)")
        database.execute("BEGIN", "INSERT INTO t VALUES (3)")
    jobs = [
        job(database, f"{database.kind}{relaxed}", table="t", mappers=2, relaxed_isolation=relaxed)
        for database in (mariadb, postgres)
        for relaxed in (True, False)
    ]
    reports = sorted(agent.run(*jobs).reports, key=lambda report: report["job"])
    assert [(r["rows"], r["snapshot"]) for r in reports] == [
        (3, "none"),
        (2, "shared"),
        (2, "per-connection"),
        (2, "shared"),
    ]
    for database in mariadb, postgres:
        database.execute("ROLLBACK")

    refused = [job(postgres, "a", table="t", table_hints="NOLOCK"), job(postgres, "b", table="a.b.t")]
    errors = "".join(report["error"] for report in agent.run(*refused, expect=1).reports)
    assert "table-hints are SQL Server's" in errors and "not a table's name in PostgreSQL" in errors
    increment = job(postgres, table="t", table_hints="nolock", incremental={"mode": "append", "check-column": "id"})
    assert "rolled back" in agent("check", agent.write("increment.yaml", increment), expect=2).stderr


def test_the_check_of_a_users_own_server(agent, postgres):
    command = [ROOT / "tests/server/check.py", "--agent", PROGRAM, "--username", "test", "--kind", "postgresql"]
    output = agent.wait(agent.start(postgres.odbc_source["url"], program=command)).stdout
    assert "9 of 9 passed" in output
    assert postgres.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []


@only("freetds")
def test_a_query_whose_text_the_server_converts_keeps_its_order(agent, vendor):
    vendor.create("T", {"ID": "int", "V": "varchar(9)", "offset": "int"}, [(2, "a", 0), (3, "c", 0), (1, "b", 1)])
    both = "SELECT V FROM T UNION ALL SELECT V FROM T ORDER BY"
    wanted = {
        "SELECT V FROM T ORDER BY v DESC": "cba",
        "SELECT V AS ID FROM T ORDER BY ID": "abc",
        "SELECT V FROM T ORDER BY T.ID": "bac",
        "SELECT V, ID FROM T ORDER BY [offset] DESC, 2 DESC OFFSET 1 ROWS": "ca",
        "SELECT TOP 2 V FROM T ORDER BY COALESCE(ID, 0) * -1 OPTION (MAXDOP 1)": "ca",
        "SELECT DISTINCT TOP 2 V FROM T ORDER BY V DESC": "cb",
        f"{both} V OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY": "ab",
    }
    narrowed = job(vendor, "narrowed", query="SELECT DISTINCT TOP 1 V, ID FROM T ORDER BY ID DESC", columns=["V"])
    agent.run(narrowed, *(job(vendor, f"q{i}", query=query) for i, query in enumerate(wanted)))
    for i, (query, letters) in enumerate(wanted.items()):
        assert "".join(row[0] for row in csv_rows(agent.folder / f"q{i}")) == letters, query
    assert csv_rows(agent.folder / "narrowed") == [("c",)]
    assert all(") ORDER BY c" in sql for sql in vendor.statements if "agent_rows" in sql and ") q" not in sql)
    assert "cannot tell which column" in agent.run(job(vendor, query=f"{both} T.V"), expect=1).error


@only("freetds", "oracle", "db2")
def test_a_view_that_is_unstable_or_hides_its_definition_gets_one_mapper(agent, vendor):
    definitions = {"STEADY": "SELECT 1", "DRAWN": "SELECT RAND()", "SECRET": "" if vendor.kind == "db2" else None}
    for name, text in definitions.items():
        numbered(vendor, name, 40)
        vendor.definitions[name] = text
        vendor.sqlite.execute("INSERT INTO views VALUES (?, ?)", [name, name])
        vendor.sqlite.execute("INSERT INTO sysviews VALUES ('APP', ?, ?)", [name, text])
        vendor.sqlite.execute("INSERT INTO all_views VALUES ('OTHER', ?, ?)", [f"{name}_V", text])
        vendor.sqlite.execute("INSERT INTO all_synonyms VALUES (?, 'OTHER', ?)", [name, f"{name}_V"])
    reports = agent.run(*(job(vendor, name, table=name, split_by="ID", mappers=2) for name in definitions)).reports
    assert [len(data_files(agent.folder / name)) for name in definitions] == [2, 1, 1]
    assert str(reports).count("VIEW DEFINITION") == 1


@only("freetds", "oracle")
def test_a_hidden_column_is_read_only_by_its_name(agent, vendor):
    vendor.create("T", dict.fromkeys(["ID", "A", "SECRET"], KEYS[vendor.kind][0]), [(1, 2, 3)])
    vendor.sqlite.execute("INSERT INTO hidden VALUES ('SECRET')")
    agent.run(job(vendor, table="T", exclude_columns=["A"]), job(vendor, "named", table="T", columns=["SECRET"]))
    assert (csv_rows(agent.folder / "out"), csv_rows(agent.folder / "named")) == ([("1",)], [("3",)])


@only("oracle")
def test_what_oracles_driver_may_misread_is_refused(agent, vendor):
    vendor.create("ZONED", {"AT": "TIMESTAMP(3) WITH TIME ZONE"})
    vendor.drops_offsets = True
    assert "SYS_EXTRACT_UTC" in agent.run(job(vendor, "no", table="ZONED"), expect=1).error
    vendor.create("PLAIN", {"AT": "TIMESTAMP(3)"})
    agent.run(job(vendor, "plain", table="PLAIN"))
    vendor.type_name = "TIMESTAMP"
    assert "SYS_EXTRACT_UTC" in agent.run(job(vendor, "no", table="ZONED"), expect=1).error
    vendor.create("T", {"N": "NUMBER", "F": "FLOAT(10)", "D": "BINARY_DOUBLE"}, [("1.5", "2.5", 0.1)])
    vendor.type_name = "DOUBLE PRECISION"
    agent.run(job(vendor, table="T", columns=["N", "F"]))
    assert csv_rows(agent.folder / "out") == [("1.5", "2.5")]
    assert "whether column 'D'" in agent.run(job(vendor, "no", table="T"), expect=1).error


@only("db2")
def test_db2_is_relaxed_through_its_driver(agent, vendor):
    numbered(vendor, "T", 40)
    assert agent.run(job(vendor, table="T", mappers=2, relaxed_isolation=True)).report["snapshot"] == "none"
    assert ids(agent) == list(range(40))
    assert vendor.relaxed and all(s in vendor.relaxed for s in vendor.sessions if 'WHERE ("ID"' in "".join(s))
