"""Prints the rows of a query, from the test cluster's Hive."""

import sys

from impala.dbapi import connect

with connect("localhost", 10000, user="ingest", password="any", auth_mechanism="PLAIN") as hive, hive.cursor() as rows:
    rows.execute(sys.argv[1])
    for row in rows:
        print(*(repr(value) if isinstance(value, str) else value for value in row), sep=" | ")
