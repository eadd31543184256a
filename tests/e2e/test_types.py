"""Every type of every database at its limits, by each driver, in each format, and through Hive."""

import re

import pytest

from support import limits
from support.typed import FORMATS, differences, job, parquet_types, rows_in

ELSEWHERE = {"TZ": "Europe/Helsinki", "LC_ALL": "C", "PGTZ": "Asia/Tokyo"}


def named(columns, found):
    return [(columns[column - 1][0], *values) for column, *values in found]


def test_every_value_arrives_in_every_format(agent, product):
    columns = limits.COLUMNS[product.kind]
    types, rows = limits.create(product, columns)
    cases = [(route, name) for route in product.routes for name in FORMATS]
    agent.run(*(job(product.routes[route], f"{route}-{name}", name) for route, name in cases), env=ELSEWHERE)
    for route, name in cases:
        folder = agent.folder / f"{route}-{name}"
        if name == "parquet":
            pairs = enumerate(zip(parquet_types(folder), types, strict=True))
            assert named(columns, [(i, *pair) for i, pair in pairs if pair[0] != pair[1]]) == [], route
        assert named(columns, differences(types, rows_in(folder, name), rows)) == [], (route, name)


def test_odbc_fetches_short_values_in_blocks(agent, product):
    """One column of unknown size makes some drivers go row by row."""
    columns = [c for c in limits.COLUMNS[product.kind] if not re.search("TEXT|BLOB|JSON|GEOMETRY|LINE|VECTOR", c[0])]
    types, rows = limits.create(product, columns)
    agent.run(job(product.odbc_source, "out"))
    assert named(columns, differences(types, rows_in(agent.folder / "out", "parquet"), rows)) == []


def to_hive(agent, source, hdfs, hive):
    """Makes a table named after each format."""
    agent.site(filesystem=hdfs.settings, hive=hive.settings)
    jobs = [job(source, hdfs.path(name), name, hive_table=f"{hive.database}.{name}") for name in FORMATS]
    agent.run(*({key: value for key, value in each.items() if key != "text"} for each in jobs), env=ELSEWHERE)


def expect_every_value_in_hive(agent, product, source, hdfs, hive):
    columns = limits.COLUMNS[product.kind]
    types, rows = limits.create(product, columns)
    to_hive(agent, source, hdfs, hive)
    # The client would take bytes for text.
    values = ", ".join(f"hex(c{i})" if kind == "binary" else f"c{i}" for i, kind in enumerate(types) if i)
    for name in FORMATS:
        found = hive.query(f"SELECT id, {values} FROM {hive.database}.`{name}`")
        assert named(columns, differences(types, found, rows)) == [], name


def test_hive_returns_every_value(agent, product, hdfs, hive):
    expect_every_value_in_hive(agent, product, product.source, hdfs, hive)


@pytest.mark.parametrize("product", ["postgres", "mariadb"], indirect=True)
def test_hive_in_another_zone_returns_every_value_read_by_odbc(agent, product, hdfs, hive_nosasl):
    """This server's JVM is in Asia/Shanghai."""
    expect_every_value_in_hive(agent, product, product.odbc_source, hdfs, hive_nosasl)


def test_hive_reads_forbidden_and_colliding_names(agent, postgres, hdfs, hive):
    names = {
        "a b": "a_b_2",
        "a,b": "a_b_3",
        "a_b": "a_b",
        "Total": "total",
        "TOTAL": "total_2",
        "1st": "_1st",
        "x.y:z;": "x_y_z_",
        "`${env:HOME}'": "___env_home__",
        "größe": "grosse",
        "名": "u540d",
        "select": "select",
        "_c0": "_c0",
    }
    quoted = ", ".join(f'"{name}" int' for name in names)
    postgres.execute(f"CREATE TABLE t ({quoted})")
    postgres.insert("t", [range(len(names))])
    to_hive(agent, postgres.source, hdfs, hive)
    listed = ", ".join(f"`{name}`" for name in names.values())
    for name in FORMATS:
        assert hive.query(f"SELECT {listed} FROM {hive.database}.`{name}`") == [tuple(range(len(names)))], name
