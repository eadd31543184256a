"""The job files, site files, commands and links that the manual shows."""

import json
import re
import shlex
from datetime import UTC, datetime, timedelta

import jsonschema

from support import manual
from support.program import PROGRAM, ROOT

SITE_KEYS = set(json.loads((ROOT / "schemas/site.schema.json").read_text())["properties"])
SITES = [example for example in manual.yaml_documents() if set(example.keys) <= SITE_KEYS]
JOBS = [example for example in manual.yaml_documents() if example not in SITES]
SOURCES = ("shop", "crm", "warehouse")
TABLES = [
    (
        "CREATE TABLE orders (id INT PRIMARY KEY, status VARCHAR(9), placed_on DATE, country VARCHAR(2), shipped DATE,"
        " amount DECIMAL(9,1), active INT, password_hash TEXT)"
    ),
    "INSERT INTO orders VALUES (2000, 'paid', '{day}', 'fr', NULL, 1.5, 1, 'x')",
    "CREATE TABLE order_lines (order_id INT, line INT, updated_at TIMESTAMP)",
    "INSERT INTO order_lines VALUES (2000, 1, '2020-01-02')",
    "CREATE TABLE documents AS SELECT 1 AS id",
    "CREATE TABLE sessions AS SELECT 1 AS id",
]


def completed(job):
    """An example may show only the keys that its section is about."""
    ends = {"target-dir", "warehouse-dir", "hive-table", "export-dir", "export-hive-table", "hbase"}
    reads = {} if {"table", "query", "tables", "dataset"} & set(job) else {"table": "orders"}
    return {"source": "shop"} | reads | ({} if ends & set(job) else {"target-dir": "out"}) | job


def test_every_job_and_site_file_passes_the_check(agent):
    assert JOBS and SITES
    sources = {name: {"url": f"mysql://localhost/{name}"} for name in SOURCES}
    agent.site(sources=sources, filesystem={"url": "webhdfs://localhost"}, hive={"url": "jdbc:hive2://localhost"})
    for example in JOBS:
        missing = {key: value for key, value in completed(example.keys).items() if key not in example.keys}
        agent.write(f"jobs/{example.name}.yaml", example.text + "".join(f"{k}: {v}\n" for k, v in missing.items()))
    assert agent("check", "jobs").stdout.count(": ok\n") == len(JOBS)
    job = agent.write("job.yaml", {"source": "sqlite:a.db", "table": "t", "target-dir": "out"})
    for example in SITES:
        agent("check", "--config", agent.write(f"{example.name}.yaml", example.text), job)
    for kind, examples in ("job", JOBS), ("site", SITES):
        schema = json.loads((ROOT / f"schemas/{kind}.schema.json").read_text())
        for example in examples:
            jsonschema.validate(example.keys, schema)


def test_the_jobs_run(agent, postgres, mariadb, hdfs, hive4):
    """Each gets a test server for its source, and a folder and a Hive table of its own."""
    day = datetime.now(UTC).date() - timedelta(days=1)
    for database in postgres, mariadb:
        database.execute(*(sql.format(day=day) for sql in TABLES))
    postgres.execute("CREATE TABLE daily_sales (id INT, day DATE)", f"INSERT INTO daily_sales VALUES (1, '{day}')")
    agent.site(filesystem=hdfs.settings, hive=hive4.settings)
    hive4.execute(f"CREATE DATABASE {hive4.database} LOCATION '{hdfs.root}'")
    sales = f"{hive4.database}.sales"
    jobs = [{"source": postgres.source, "table": "daily_sales", "hive-table": sales, "partition-by": ["day"]}]
    for example in JOBS:
        job = completed(example.keys)
        # These need servers that only their own tests start.
        if {"hbase", "dataset", "engine"} & set(job) or example.name.startswith(("vendors", "performance")):
            continue
        job |= {"name": example.name, "source": (mariadb if "mysql:" in example.text else postgres).source}
        for key in {"target-dir", "warehouse-dir"} & set(job):
            job[key] = hdfs.path(f"{example.name}/{job[key].lstrip('/')}")
        if "state-dir" in job.get("incremental", {}):
            job["incremental"]["state-dir"] = hdfs.path("state")
        if "hive-table" in job:
            job["hive-table"] = f"{hive4.database}.{example.name}_{job['hive-table'].partition('.')[2]}"
        jobs.append(job | ({"export-hive-table": sales} if "export-hive-table" in job else {}))
    reports = agent("run", "--json", f"--set=yesterday={day}", agent.write("a.yaml", jobs[0])).reports
    reports += agent("run", "--json", f"--set=yesterday={day}", agent.write("b.yaml", *jobs[1:])).reports
    assert len(reports) >= len(jobs) > 10
    assert [report["job"] for report in reports if report["rows"] != 1] == []


def test_the_commands_run(agent, mariadb):
    """On the local disk. Only the server's address, the login and absolute paths are changed."""
    mariadb.execute(*(sql.format(day="2020-01-02") for sql in TABLES))
    job = {"source": mariadb.source, "table": "orders", "delete-target": True, "schedule": "daily"}
    agent.write("jobs/orders.yaml", job | {"target-dir": "data/orders"})
    agent.write("jobs/events.yaml", job | {"target-dir": "events/${today}", "mappers": 1})
    agent.write("orders.yaml", job | {"target-dir": "data/orders"})
    agent.run(*(job | {"target-dir": folder} for folder in ("orders", "orders_new")))
    agent.write("password", "")
    agent.env.update(HOME=str(agent.folder), DB_PASSWORD="")
    (agent.folder / "sqoop").symlink_to(PROGRAM)
    changes = {
        r"\w+://db[\w.]*/shop": mariadb.url,
        r"--username \w+": "--username root",
        " -P ": " ",
        "/user/etl/shop": "password",
        " /data/": " data/",
        "--run-as ingest": "--output units",
        "--hive-database shop": "--output written",
        "02-29": "02-02",
    }
    lines = list(manual.command_lines())
    assert len(lines) > 15
    for example in lines:
        line = example.text
        for pattern, replacement in changes.items():
            line = re.sub(pattern, replacement, line)
        assert "://" not in line.replace(mariadb.url, ""), f"{example.name} names a server that is not the test's"
        if "--from-show" in line:
            agent.write("orders.txt", agent("job", "--show", "orders").stdout)
            agent("job", "--delete", "orders")
        name, *words = shlex.split(line)
        globbed = [str(path) for word in words for path in (sorted(agent.folder.glob(word)) if "*" in word else [word])]
        agent.wait(agent.start(*globbed, program=[PROGRAM if name == "agent" else agent.folder / name]))


def test_the_printed_job_is_as_shown(agent):
    (block,) = (block for block in manual.blocks("console") if "--print-job" in block.text)
    command, _, shown = block.text.partition("\n")
    assert agent(*shlex.split(command)[2:]).stdout == shown


def test_commands_in_the_text_have_those_options(agent):
    helps = {}
    for page in manual.PAGES:
        for command, rest in re.findall(
            r"`(?:agent |sqoop |(?=run --|verify --))([a-z][a-z-]+)([^`]*)`", manual.prose(page)
        ):
            helps[command] = helps.get(command) or agent(command, "--help", expect=None).stdout
            for option in re.findall(r" (--[a-z][a-z-]+)", rest.partition(" -- ")[0]):
                assert option in helps[command], f"{page.name}: {command} has no {option}"
    assert len(helps) > 10


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", manual.prose(page), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for page in [*manual.PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", manual.prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
