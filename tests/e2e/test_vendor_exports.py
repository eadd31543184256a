"""Exports to the stand-ins for SQL Server, Oracle and Db2."""

import check
from cases import CASES, KEYS
from support.tds import Refusal
from support.vendors import job, numbered, on_sql_server, only, stored


def export(agent, vendor, name, text, **keys):
    agent.write(f"{name}/part-m-00000", text)
    return {"source": vendor.source, "export-dir": name, **{key.replace("_", "-"): keys[key] for key in keys}}


def test_every_type_survives_the_way_back(agent, vendor):
    cases = CASES[vendor.kind]
    columns = {f"C{i}": case.declared for i, case in enumerate(cases)}
    values = [stored(case) for case in cases]
    vendor.create("T", columns, [values, [None] * len(cases), values])
    vendor.create("COPY", columns)
    agent.run(job(vendor, table="T", format="parquet"))
    assert agent.run({"source": vendor.source, "export-dir": "out", "table": "COPY"}).report["rows"] == 3
    agent.run(job(vendor, "again", table="COPY", format="parquet"))
    assert check.read_back(lambda *args: agent(*args).stdout, "again")[1] == [
        [case.text for case in cases],
        [None] * len(cases),
        [case.text for case in cases],
    ]


def test_upserts_calls_and_a_failure_in_an_array(agent, vendor):
    numbered(vendor, "T", 3)
    vendor.sqlite.execute('CREATE UNIQUE INDEX one ON "T" ("ID")')
    vendor.create("NOTE_IT", dict(zip(["ID", "AMOUNT", "NOTE", "AT"], KEYS[vendor.kind], strict=True)))
    jobs = [
        export(agent, vendor, "a", "2,new\n7,größe\n7,last\n", table="T", update_key="id", update_mode="upsert"),
        export(agent, vendor, "b", "0,zero\n9,none\n", table="T", update_key="id"),
        export(agent, vendor, "c", "1,2.25,é,2024-02-01 10:00:00\n", call="NOTE_IT"),
    ]
    assert [report.get("unmatched", 0) for report in agent.run(*jobs).reports] == [0, 1, 0]
    wanted = [(0, "zero"), (1, "n1"), (2, "new"), (7, "last")]
    assert vendor.rows("T") == wanted
    assert vendor.rows("NOTE_IT") == [(1, 2.25, "é", "2024-02-01 10:00:00")]

    repeated = export(agent, vendor, "d", "10,a\n11,b\n1,c\n12,d\n", table="T")
    assert "line 3" in agent.run(repeated, expect=1).error
    assert vendor.rows("T") == wanted


@on_sql_server
def test_identity_columns_and_the_counts_of_triggers(agent, vendor):
    vendor.create("T", {"ID": "int", "NOTE": "nvarchar(9)", "V": "rowversion"}, key=["ID"])
    vendor.sqlite.execute("UPDATE known_columns SET is_identity = name = 'ID'")
    vendor.trigger_rows = 1
    agent.run(
        export(agent, vendor, "a", "5,x\n", table="T", columns=["ID", "NOTE"], update_key="ID", update_mode="upsert")
    )
    assert vendor.rows("T") == [(5, "x", None)]
    assert vendor.statements.count("SET IDENTITY_INSERT [T] ON") == 1
    agent.run(export(agent, vendor, "b", "y,00 01\n", table="T", exclude_columns=["ID"]))
    assert vendor.rows("T") == [(None, "y", None), (5, "x", None)]
    assert vendor.statements.count("SET IDENTITY_INSERT [T] ON") == 1


@only("freetds")
def test_the_period_of_a_temporal_table_is_left_to_a_server_that_has_such(agent, vendor):
    vendor.create("T", {"ID": "int", "SINCE": "datetime2(0)"})
    vendor.sqlite.execute("INSERT INTO periods VALUES ('SINCE')")
    agent.run(export(agent, vendor, "a", "1,2024-01-01 00:00:00\n", table="T"))
    vendor.is_before_2016 = True
    agent.run(export(agent, vendor, "b", "2,2024-01-01 00:00:00\n", table="T"))
    assert vendor.rows("T") == [(1, None), (2, "2024-01-01 00:00:00")]


@only("freetds")
def test_a_procedure_has_the_code_page_of_its_own_database(agent, vendor):
    vendor.create("P", {"V": "varchar(5)"})
    agent.run(export(agent, vendor, "a", "я\n", call="model.dbo.P"))
    assert "character set" in agent.run(export(agent, vendor, "b", "é\n", call="model.dbo.P"), expect=1).error
    assert vendor.rows("P") == [("я",)]


@only("freetds", "oracle", "db2")
def test_a_procedure_without_parameters_and_a_synonym_are_told_from_what_is_missing(agent, vendor):
    numbered(vendor, "T", 0)
    vendor.sqlite.execute("DELETE FROM known_columns")
    for error, keys in {
        "it has no parameters": {"call": "T"},
        "no such procedure": {"call": "U"},
        "if it is a synonym": {"table": "T"},
    }.items():
        assert error in agent.run(export(agent, vendor, "a", "1,a\n", **keys), expect=1).error


CHANGED = {
    "sqlserver": [
        ("varchar(5)", "é€", "你", "character set"),
        ("text", "é" * 17, "你", "character set"),
        ("nvarchar(2)", "😀", "a😀", "too long"),
        ("datetime", "1900-01-01 00:00:00.997", "1900-01-01 00:00:00.999", "round"),
        ("smalldatetime", "2024-01-01 00:01:00", "2024-01-01 00:00:30", "round"),
        ("datetime2(7)", "2024-01-01 00:00:00.123456700", "2024-01-01 00:00:00.12345678", "round"),
        ("datetime2(7)", "2024-01-01", "2024-01-01 00:00:00 +02:00", "no offset"),
        ("datetimeoffset(0)", "2024-01-01 00:00:00 +02:00", "01/02/2024", "YYYY"),
    ],
    "oracle": [("VARCHAR2(5)", "é", "你", "character set"), ("NVARCHAR2(5)", "你", "", "as NULL")],
    "db2": [
        ("VARCHAR(3)", "éa", "éa ", "too long"),
        ("TIMESTAMP(7)", "2024-01-01", "2024-01-01 00:00:00.12345678", "round"),
    ],
}


@only("freetds", "oracle", "db2")
def test_what_the_server_would_change_is_refused(agent, vendor):
    jobs = []
    for i, (declared, good, bad, _) in enumerate(CHANGED[vendor.kind]):
        vendor.create(f"T{i}", {"V": declared})
        jobs.append(export(agent, vendor, f"in{i}", f"{good}\n{bad}\n", table=f"T{i}"))
    for i, report in enumerate(sorted(agent.run(*jobs, expect=1).reports, key=lambda report: report["job"])):
        assert "line 2" in report["error"] and CHANGED[vendor.kind][i][3] in report["error"]
        assert vendor.rows(f"T{i}") == []


@on_sql_server
def test_an_update_waits_for_other_exports_and_stops_without_the_lock(agent, vendor):
    numbered(vendor, "T", 1)
    update = export(agent, vendor, "a", "0,new\n", table="blog.dbo.T", update_key="ID")
    vendor.faults.append(("sp_getapplock", 0, Refusal(50000, "sp_getapplock gave -999")))
    assert "-999" in agent.run(update, expect=1).error
    assert vendor.rows("T") == [(0, "n0")]
    agent.run(update)
    (session,) = ["\n".join(session) for session in vendor.sessions if "UPDATE" in "".join(session)]
    assert session.index("[blog].sys.sp_getapplock") < session.index("UPDATE")


@only("oracle")
def test_oracle_takes_values_past_4000_bytes_and_no_null_that_it_would_replace(agent, vendor):
    vendor.create("T", {"ID": "NUMBER(9)", "NOTE": "CLOB"})
    agent.run(export(agent, vendor, "a", f"1,{'a' * 3000}\n", table="T"))
    vendor.sqlite.execute("INSERT INTO defaults_on_null VALUES ('ID')")
    assert "takes no NULL" in agent.run(export(agent, vendor, "b", "null,b\n", table="T"), expect=1).error
    assert vendor.rows("T") == [(1, "a" * 3000)]


@only("oracle")
def test_oracle_takes_no_more_digits_than_it_keeps(agent, vendor):
    vendor.create("T", {"N": "NUMBER", "F": "FLOAT(10)"})
    agent.run(export(agent, vendor, "a", f"0.{'3' * 40},0.0012340\n", table="T"))
    for folder, line in {"N": f"3.{'3' * 39},1\n", "F": "1,1.2345\n"}.items():
        error = agent.run(export(agent, vendor, folder, line, table="T"), expect=1).error
        assert f"column '{folder}'" in error
        assert "would round" in error


@only("oracle")
def test_a_char_key_of_oracle_matches_without_its_padding(agent, vendor):
    vendor.create("T", {"CODE": "CHAR(4)", "NOTE": "VARCHAR2(9)"}, [("ab  ", "old")])
    vendor.type_name = "CHARACTER"
    agent.run(export(agent, vendor, "a", "ab,new\n", table="T", update_key="CODE", update_mode="upsert"))
    assert vendor.rows("T") == [("ab  ", "new")]


@only("db2")
def test_db2_takes_no_character_outside_its_code_page(agent, vendor):
    vendor.create("T", {"V": "VARCHAR(3)"})
    for page, good in (819, "ééé"), (1252, "€€€"):
        vendor.sqlite.execute("UPDATE code_page SET number = ?", [page])
        error = agent.run(export(agent, vendor, f"in{page}", f"{good}\n你\n", table="T"), expect=1).error
        assert "line 2" in error and "character set" in error
