"""Job files and the site file, as `agent check` and `agent run` read them, and what the option table generates."""

import codecs
import json
import re
import time
from datetime import UTC, datetime, timedelta

import jsonschema
import pytest
import yaml

from support.program import ROOT

SOURCE = "source: mysql://db.example.com/shop\n"
JOB = SOURCE + "table: orders\ntarget-dir: out\n"
NO_SOURCE = "table: orders\ntarget-dir: out\nsource:\n  url: mysql://db.example.com/shop\n"
SITE = "sources: {crm: 'mysql://db.example.com/crm'}\n"

VALID_JOBS = [
    JOB,
    "source: crm\nquery: SELECT 1 WHERE $CONDITIONS\nmappers: 1\ntarget-dir: 2024\n",
    JOB + "mappers: ${N:-2}\nappend: ${ADD:-true}\nformat: ${FORMAT:-avro}\nwhere: day = '${today}'\n",
    JOB + "append: yes\ndelete-target: no\nmappers: '3'\ncolumns: a, b\ntext:\nformat: parquet\n",
    JOB + "columns: [a, b]\nformat: text\ncompression: gzip\ntext: {null-string: null, null-non-string: ''}\n",
    JOB + "text: {field-delimiter: \"\\001\", line-delimiter: '\\n', enclose: none, escape: '\\', header: true}\n",
    JOB + "text: {field-delimiter: tab, enclose: '\\\"', escape: off, quoting: all, replace-delimiters: ''}\n",
    NO_SOURCE + "  username: me\n  password-env: NOT_SET_UNTIL_IT_RUNS\n",
    JOB + "where: >\n  a = '--'\n  AND b = 2\n",
    NO_SOURCE + "  password-file: not/there/yet\n",
    NO_SOURCE + "  password-command: exit 1\n",
]

# A file with one mistake, its line, and parts of the message. A JSON Schema can find these too.
SCHEMA_MISTAKES = [
    (JOB + "mapers: 2", 4, "unknown key 'mapers'", "did you mean 'mappers'?"),
    (SOURCE + "tabel: t\ntarget-dir: out", 2, "did you mean 'table'?"),
    (JOB + "num-mappers: 2", 4, "did you mean 'mappers'?"),
    (JOB + "--delete-target-dir: true", 4, "did you mean 'delete-target'?"),
    (JOB + "as-parquetfile: true", 4, "did you mean 'format'?"),
    ("connect: mysql://db/a\ntable: t\ntarget-dir: out", 1, "did you mean 'url', under 'source'?"),
    (JOB + "fields-terminated-by: ';'", 4, "did you mean 'field-delimiter', under 'text'?"),
    (JOB + "username: me", 4, "'username' belongs under 'source'"),
    (JOB + "header: true", 4, "'header' belongs under 'text'"),
    (JOB + "filesystem: webhdfs://h", 4, "belongs at the top level of the site file"),
    (NO_SOURCE + "  mappers: 2", 5, "'mappers' belongs at the top level of a job"),
    (NO_SOURCE + "  user: me", 5, "did you mean 'username'?"),
    (JOB + "text: {delimiter: ';'}", 4, "did you mean 'field-delimiter'?"),
    (JOB + "zzz: 1", 4, "unknown key 'zzz'", "lists the keys"),
    (JOB + "\u00a0\u00a0mappers: 2", 4, "no-break space"),
    (JOB + "append: flase", 4, "'append' must be true or false, not 'flase'"),
    (JOB + "append: n", 4, "true or false"),
    (JOB + "append:", 4, "'append' has no value"),
    (JOB + "mappers: 4x", 4, "a whole number from 1 to 1024, not '4x'"),
    (JOB + "mappers: 2.7", 4, "not '2.7'"),
    (JOB + "mappers: 0", 4, "from 1 to 1024"),
    (JOB + "mappers: -1", 4, "from 1 to 1024"),
    (JOB + "mappers: 1025", 4, "from 1 to 1024"),
    (JOB + "mappers: 18446744073709551620", 4, "from 1 to 1024"),
    (JOB + "mappers: [1]", 4, "a single value, not a list"),
    (JOB + "format: parqet", 4, "'text', 'avro', 'parquet' or 'sequence'", "did you mean 'parquet'?"),
    (JOB + "compression: lzo", 4, "not 'lzo'"),
    (JOB + "where: ''", 4, "'where' is empty"),
    (JOB + "where: null", 4, "'where' has no value"),
    (JOB + "columns: []", 4, "at least one"),
    (JOB + "columns:\n- a\n- a", 6, "lists 'a' twice"),
    (JOB + "columns: [[a]]", 4, "a single value"),
    (JOB + "text: csv", 4, "'text' must be a mapping"),
    (JOB + "text:\n  field-delimiter: '||'", 5, "one ASCII character, not '||'"),
    (JOB + "text:\n  field-delimiter: ¦", 5, "one ASCII character"),
    (JOB + "text:\n  field-delimiter: none", 5, "one ASCII character"),
    (JOB + "text:\n  field-delimiter: 1", 5, "backslash"),
    (JOB + "text:\n  field-delimiter: #", 5, "has no value", "quotes"),
    (JOB + "text:\n  field-delimiter: |\n", 5, "has no value", "'|'"),
    (JOB + "text:\n  line-delimiter: '\\r\\n'", 5, "one ASCII character"),
    (JOB + "text:\n  enclose: true", 5, "one ASCII character or 'none'"),
    (JOB + "text:\n  replace-delimiters: true", 5, "the text to put instead"),
    (JOB + "text:\n  null-string: " + "x" * 64, 5, "longer than 63 bytes"),
    (JOB + "query: SELECT 1", 4, "'query' cannot go with 'table' on line 2"),
    (JOB + "warehouse-dir: w", 4, "'warehouse-dir' cannot go with 'target-dir'"),
    (JOB + "append: true\ndelete-target: true", 5, "'delete-target' cannot go with 'append'"),
    (SOURCE + "query: q\nwarehouse-dir: w", 3, "'warehouse-dir' cannot go with 'query'"),
    (NO_SOURCE + "  password-env: A\n  password-file: b", 6, "'password-file' cannot go with 'password-env'"),
    (JOB + "format: avro\ntext: {header: true}", 5, "'text' cannot go with 'format: avro'"),
    ("- source: crm\n- table: t", 1, "found a list", "'---'"),
    ("just some words", 1, "found plain text"),
]

# These need the YAML's spelling, the site file or the formats' own rules.
OTHER_MISTAKES = [
    (JOB + "mappers: 010", 4, "leading zero"),
    (JOB + "table: again", 4, "'table' is given twice, first on line 2"),
    (JOB + "split-by: a\nSplit_By: b", 5, "'split-by' is given twice"),
    (JOB + "text:\n  escape: |\n", 5, "has no value"),
    (JOB + "where: >\n  a = 1 -- note\n  AND b = 2", 4, "would hide the SQL after it", "'where: |'"),
    (JOB + "where: a = 1 -- note\n  AND b = 2", 4, "would hide the SQL after it"),
    (JOB + "columns: a,,b", 4, "empty item"),
    ("table: t\ntarget-dir: out", 1, "has no 'source'"),
    (SOURCE + "target-dir: out", 1, "has no 'table', 'query', 'tables', 'call' or 'dataset'"),
    ("# orders\n" + SOURCE + "table: t", 2, "has no 'target-dir', 'warehouse-dir', 'hive-table'"),
    ("table: t\ntarget-dir: out\nsource:\n  username: me", 3, "'source' has no 'url'"),
    ("table: t\ntarget-dir: out\nsource: cmr", 3, "no source is named 'cmr'", "did you mean 'crm'?"),
    (JOB + "format: parquet\ncompression: bzip2", 5, "bzip2", "snappy"),
    (JOB + "text: {field-delimiter: '\"'}", 4, "the same character"),
    (JOB + "text: {field-delimiter: '\\200'}", 4, "one ASCII character"),
    (JOB + 'text: {null-string: "\\N"}', 4, "U+0085", "single quotes"),
    (JOB + "text: {null-string: '\\\\N'}", 4, "two backslashes"),
    (JOB + 'where: "a\\0b"', 4, "NUL"),
    (SOURCE + 'table: t\ntarget-dir: "C:\\temp"', 3, "control character"),
    (JOB + "where: ${NO_SUCH}", 4, "variable 'NO_SUCH' is not set", "--set NO_SUCH="),
    (JOB + "where: ${A", 4, "does not start a variable", "$${"),
    (JOB + "where: ${A-b}", 4, "does not start a variable"),
    (JOB + "mappers: ${N:-many}", 4, "not 'many'"),
    (JOB + "columns: [${A}]", 4, "invalid YAML", "put quotes around"),
    (JOB + "where: ! deleted", 4, "tags are not supported"),
    (JOB + "where: *other", 4, "no anchor"),
    (JOB + "<<: text", 4, "'<<' takes a mapping"),
    (JOB + "where: {{ day }}", 4, "${NAME}"),
    (JOB + "where: “a > 1”", 4, "typographic quotes"),
    (JOB + "text:\n  field-delimiter: ‘;’", 5, "typographic quotes"),
    (JOB + "text:\n\theader: true", 5, "spaces, not tabs"),
    (JOB + "\tmappers: 2", 4, "spaces, not tabs"),
    (JOB + "mappers:2\nappend: true", 4, "a colon and a space"),
    ("mappers:2\n" + JOB, 1, "a colon and a space"),
    ("name:\u00a0a\n" + JOB, 1, "no-break space"),
    (f"```yaml\n{JOB}```", 1, "Markdown fence"),
    (JOB + "mappers = 2\n", 4, "a colon and a space"),
    (JOB + "mappers:\u00a02\n", 4, "no-break space"),
    ("source:\n  url:\u00a0sqlite:a.db\ntable: t\ntarget-dir: out\n", 1, "no-break space"),
    (JOB + "where: note = 'a: b'", 4, "whole value in quotes"),
    (JOB + "where: 'open\nmappers: 2\n", 4, "invalid YAML"),
    (JOB + "text:\n  field-delimiter: ,", 5, "character in quotes"),
    (JOB + 'where: "a ~ \\d"', 4, "single quotes"),
    (JOB + "  mappers: 2", 4, "invalid YAML"),
    (JOB + "---\n" + JOB, 5, "the job on line 1 is also named"),
    ("", 1, "holds no job"),
    ("# later\n---\n", 1, "holds no job"),
]

VALID_SITES = [
    SITE,
    "filesystem: {url: ['webhdfs://a.example.com:9870', 'webhdfs://b.example.com:9870'], user: ingest}\n"
    "hive: {url: 'jdbc:hive2://hive.example.com:10000', username: ingest, password-env: PW}\n"
    "sources:\n  a: &a {url: 'mysql://db.example.com/a', username: me}\n  b: {<<: *a, url: 'sqlite:b.db'}\n"
    "defaults: {mappers: '${N:-8}', format: parquet, text: {header: true}, source: {username: me}}\n",
    "filesystem: webhdfs://a.example.com:9870\nsources:\ndefaults:\n",
]

SITE_MISTAKES = [
    ("filesytem: webhdfs://a", 1, "did you mean 'filesystem'?"),
    ("mappers: 8", 1, "under the site file's 'defaults'"),
    ("hive:\n  url: jdbc:hive2://h\n  password: x", 3, "password-env"),
    ("sources:\n  crm:\n    username: me", 2, "has no 'url'"),
    ("sources:\n- crm", 1, "must be a mapping"),
    ("defaults:\n  mappers: 0", 2, "from 1 to 1024"),
    ("defaults:\n  append: true\n  delete-target: true", 3, "cannot go with"),
]
OTHER_SITE_MISTAKES = [
    ("sources:\n  a: sqlite:a\n  a: sqlite:b", 3, "given twice"),
    ("defaults:\n  name: all", 2, "cannot have a default"),
    ("defaults:\n  source: crm", 2, "no source is named 'crm'"),
    (SITE + "---\n" + SITE, 3, "one YAML document"),
]


def messages(result):
    """Each mistake as (file, line, text)."""
    found = re.findall(r"(\S+\.yaml)(?::(\d+))?: (.*\n\s*hint: .*)", result.stderr)
    assert len(found) == result.stderr.count("hint: "), result.stderr
    return [(name, int(line or 0), text) for name, line, text in found]


def is_the_mistake(found, line, parts):
    return len(found) == 1 and found[0][1] == line and all(part in found[0][2] for part in parts)


def check_all(agent, texts, expect):
    agent.write("agent.yaml", SITE)
    return agent("check", *(agent.write(f"{i}.yaml", text).name for i, text in enumerate(texts)), expect=expect)


def validator(name):
    schema = json.loads((ROOT / f"schemas/{name}.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def rows_in(folder):
    return "".join(path.read_text() for path in sorted(folder.glob("part-*")))


@pytest.fixture
def people(sqlite):
    sqlite.execute("CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT)")
    sqlite.execute("INSERT INTO people VALUES (1, 'Zoë'), (2, NULL), (3, 'a;b')")
    return "source: sqlite:source.db\ntable: people\nmappers: 1\n"


def test_valid_files_pass_without_any_secret(agent):
    assert check_all(agent, VALID_JOBS, expect=0).stdout.count(": ok") == len(VALID_JOBS)


def test_each_mistake_gives_file_line_cause_and_hint(agent):
    cases = SCHEMA_MISTAKES + OTHER_MISTAKES
    reported = messages(check_all(agent, [case[0] for case in cases], expect=2))
    wrong = []
    for i, (text, line, *parts) in enumerate(cases):
        found = [message for message in reported if message[0] == f"{i}.yaml"]
        if not is_the_mistake(found, line, parts):
            wrong.append(f"{text!r}: {found}")
    assert not wrong, "\n".join(wrong)


def test_each_mistake_in_the_site_file_is_located(agent):
    agent.write("job.yaml", JOB)
    for text in VALID_SITES:
        agent("check", "--config", agent.write("site.yaml", text).name, "job.yaml")
    for text, line, *parts in SITE_MISTAKES + OTHER_SITE_MISTAKES:
        found = messages(agent("check", "--config", agent.write("site.yaml", text).name, "job.yaml", expect=2))
        assert is_the_mistake(found, line, parts), (text, found)


def test_all_mistakes_are_reported_in_order_and_nothing_runs(agent, people):
    agent.write("good.yaml", people + "target-dir: out\n")
    first = SOURCE + "table: t\nmappers: 4x\nformat: csv\nwere: a\n"
    agent.write("bad.yaml", first, JOB + "name: b\nappend: maybe\ntext: {escape: ','}\n", "a: [")
    result = agent("run", "good.yaml", "bad.yaml", expect=2)
    assert [line for _, line, _ in messages(result)] == [1, 3, 4, 5, 11, 12, 15]
    assert not (agent.folder / "out").exists()


def test_a_password_in_the_file_is_refused_and_never_shown(agent):
    agent.env["PW"] = "hunter2"
    refused = [NO_SOURCE + "  password: hunter2", JOB + "Password: hunter2", JOB + "text: {password:hunter2}"]
    misplaced = ["password: *hunter2", "password: !hunter2", "password: 'hunter2", "password hunter2", "pwd=hunter2: x"]
    misplaced += ["password-env: ${PW}", "password-env: hunter2!", "pasword: hunter2"]
    texts = refused + [f"{NO_SOURCE}  {line}\n" for line in misplaced]
    result = check_all(agent, texts, expect=2)
    found = messages(result)
    assert "hunter2" not in result.stdout + result.stderr
    assert len(found) == len(texts)
    for _, _, text in found[: len(refused)]:
        assert all(key in text for key in ("password-env", "password-file", "password-command"))


def test_the_schemas_agree_with_the_program():
    jobs, sites = validator("job"), validator("site")
    for text in VALID_JOBS:
        jobs.validate(yaml.safe_load(text))
    for text in VALID_SITES:
        sites.validate(yaml.safe_load(text))
    assert [text for text, *_ in SCHEMA_MISTAKES if jobs.is_valid(yaml.safe_load(text))] == []
    assert [text for text, *_ in SITE_MISTAKES if sites.is_valid(yaml.safe_load(text))] == []


@pytest.mark.parametrize(
    ("topic", "path"),
    [
        ("job-schema", "schemas/job.schema.json"),
        ("site-schema", "schemas/site.schema.json"),
        ("page", "docs/reference.md"),
    ],
)
def test_generated_files_are_current(agent, topic, path):
    is_current = agent("reference", topic).stdout == (ROOT / path).read_text()
    assert is_current, f"{path} is stale; refresh it with: build/bin/agent reference {topic} > {path}"


def test_the_help_has_every_job_key_within_80_columns(agent):
    lines = agent("reference", "keys").stdout.splitlines()
    assert set(validator("job").schema["properties"]) <= {line.split()[0] for line in lines}
    assert [line for line in lines if len(line) > 80] == []


def test_a_file_gives_the_same_rows_however_it_was_saved(agent, people):
    text = people + "target-dir: NAME\nwhere: |\n  name IS NULL\n  OR name = 'Zoë'\ntext:\n  field-delimiter: ';'\n"
    forms = {
        "plain": str.encode,
        "bom": lambda t: codecs.BOM_UTF8 + t.encode(),
        "crlf": lambda t: t.replace("\n", "\r\n").encode(),
        "cr": lambda t: t.replace("\n", "\r").encode(),
        "utf16le": lambda t: codecs.BOM_UTF16_LE + t.replace("\n", "\r\n").encode("utf-16-le"),
        "utf16be": lambda t: codecs.BOM_UTF16_BE + t.encode("utf-16-be"),
        "tabs": lambda t: t.replace(": ", ":\t").encode(),
        "keys": lambda t: t.replace("target-dir", "Target_Dir").replace("text", "TEXT").encode(),
        "markers": lambda t: f"---\n{t}...\n---\n".encode(),
        "unended": lambda t: t.rstrip().encode(),
    }
    for name, save in forms.items():
        (agent.folder / f"{name}.yaml").write_bytes(save(text.replace("NAME", name)))
    agent("run", *(f"{name}.yaml" for name in forms))
    assert {name: rows_in(agent.folder / name) for name in forms} == dict.fromkeys(forms, "1;Zoë\n2;null\n")


def test_what_is_no_job_file_is_named_as_such(agent):
    (agent.folder / "latin1.yaml").write_bytes((JOB + "where: name = 'Zoë'\n").encode("latin-1"))
    (agent.folder / "folder.yaml").mkdir()
    latin1, folder, missing = messages(agent("check", "latin1.yaml", "folder.yaml", "missing.yaml", expect=2))
    assert is_the_mistake([latin1], 4, ["not UTF-8"])
    assert "is a folder" in folder[2]
    assert "No such file" in missing[2]


def test_input_past_a_limit_is_refused_quickly(agent):
    doubling = "".join(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]\n" for i in range(12))
    merging = "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(60))
    cases = [
        (JOB + "#" * 2**20, "larger than 1 MB"),
        ("[" * 500_000, "nested more than 16 deep"),
        ("a0: &a0 x\n" + doubling, "more than 100000 values"),
        ("a0: &a0 {k: v}\n" + merging, "more than 100000 values"),
        (f"a: &a {'x' * 500_000}\nb: [{'*a,' * 40}]", "16 MB"),
        (JOB + "where: " + "${A:-" * 100_000, "nested more than 16 deep"),
        (JOB + "where: " + "${BIG}" * 100_000, "more than 16 MB"),
        ("---\na: b\n" * 1001, "more than 1000 jobs"),
        ("".join(f"key{i}: 1\n" for i in range(40_000)), "more than 100 mistakes"),
    ]
    agent.env["BIG"] = "x" * 100_000
    started = time.monotonic()
    last_messages = {name: text for name, _, text in messages(check_all(agent, [text for text, _ in cases], expect=2))}
    assert time.monotonic() - started < 30
    for i, (_, cause) in enumerate(cases):
        assert cause in last_messages[f"{i}.yaml"]


def test_the_site_file_is_found_by_flag_then_variable_then_folder(agent, people):
    agent.write("job.yaml", people)
    for name in ("flag", "variable", "agent"):
        agent.write(f"{name}.yaml", {"defaults": {"target-dir": f"by-{name}"}})
    for name, flags, variable in [
        ("flag", ["--config", "flag.yaml"], "variable.yaml"),
        ("variable", [], "variable.yaml"),
        ("agent", [], ""),
    ]:
        agent("run", *flags, "job.yaml", env={"AGENT_CONFIG": variable})
        assert (agent.folder / f"by-{name}/_SUCCESS").exists()
    assert "gone.yaml: cannot read" in agent("run", "job.yaml", env={"AGENT_CONFIG": "gone.yaml"}, expect=2).stderr


@pytest.mark.parametrize("hours", [14, -12])
def test_dates_follow_the_host_zone_and_set_beats_the_environment(agent, people, hours):
    def folder():
        today = (datetime.now(UTC) + timedelta(hours=hours)).date()
        return agent.folder / f"given/{today}/{today - timedelta(days=1)}"

    agent.write("jobs/a.yaml", people.replace("source.db", "../source.db") + "target-dir: ${TOP}/${today}/${yesterday}")
    before = folder()
    agent("run", "--set", "TOP=given", "jobs/a.yaml", env={"TOP": "exported", "TZ": f"ZONE{-hours:+}"})
    assert (rows_in(before) or rows_in(folder())) == "1,Zoë\n2,null\n3,a;b\n"


@pytest.fixture
def account(mariadb, unique_name):
    """A MariaDB login that needs its password, and a table that it can read."""
    password = "s3 'cr$t; é"
    mariadb.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    mariadb.execute("INSERT INTO t VALUES (7)")
    quoted = password.replace("'", "''")
    users = [f"{unique_name}@'{host}'" for host in ("localhost", "127.0.0.1")]
    for user in users:
        mariadb.execute(f"GRANT SELECT ON {unique_name}.* TO {user} IDENTIFIED BY '{quoted}'")
    yield password
    mariadb.execute(f"DROP USER {', '.join(users)}")


def test_each_password_key_logs_in(agent, mariadb, account, unique_name):
    agent.write("secret", account + "\r\n")
    logins = [
        {"password-env": "PW"},
        {"password-file": "secret"},
        {"password-file": f"file://{agent.folder}/secret"},
        {"password-command": 'printf "%s\\n" "${PW}"'},
        {"password-env": "NO_SUCH_VARIABLE"},
        {"password-command": "echo the vault is sealed >&2; exit 3"},
    ]
    source = {**mariadb.source, "username": unique_name}
    jobs = [{"source": source | login, "table": "t", "target-dir": f"out{i}"} for i, login in enumerate(logins)]
    result = agent.run(*jobs, env={"PW": account}, expect=1)
    assert [rows_in(agent.folder / f"out{i}") for i in range(len(logins))] == ["7\n"] * 4 + [""] * 2
    assert "'NO_SUCH_VARIABLE' is not set" in result.reports[4]["error"]
    assert "status 3: the vault is sealed" in result.reports[5]["error"]
    assert "cr$t" not in result.stdout + result.stderr
