"""Times agent, its peers and the floor in turn, and prints each group's medians as a Markdown table."""

import argparse
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import chart
import report
from cases import Case, Cases
from commands import command_cases
from exports import export_cases
from files import file_cases
from hbase import hbase_cases
from latency import latency_cases
from measure import measure
from odbc import odbc_cases
from servers import MARIADB, POSTGRES, load
from shapes import codec_cases, shape_cases

# Each is given an empty folder.
GROUPS: dict[str, Callable[[Path], Iterable[Case]]] = {
    "lineitem": lambda scratch: Cases(scratch).large(),
    "mysql": lambda scratch: Cases(scratch).of_mysql(),
    "shapes": shape_cases,
    "codecs": codec_cases,
    "odbc": odbc_cases,
    "small": lambda scratch: Cases(scratch).small(),
    "latency": latency_cases,
    "merge": lambda scratch: Cases(scratch).merging(),
    "secure": lambda scratch: Cases(scratch).of_secure_cluster(),
    "files": file_cases,
    "commands": command_cases,
    "export": export_cases,
    "yarn": lambda scratch: Cases(scratch).of_yarn(),
    "hbase": hbase_cases,
}


def run_in_turn(cases: list[Case], runs: int) -> None:
    for run in range(runs):
        for case in cases:
            if case.once and case.costs:
                continue
            case.prepare()
            os.sync()  # So that no case pays for writing back what the one before it left.
            cost, output = measure(case.command)
            if case.times_itself:
                cost.wall_seconds = float(output.split()[-1])
            case.size = case.check(output)
            case.costs.append(cost)
            print(f"{run + 1}: {case.name}: {cost.wall_seconds:.2f} s, {cost.cpu_seconds:.2f} CPU", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--group", action="append", choices=GROUPS, help="a group to run (default: all)")
    parser.add_argument("--only", default="", help="a regular expression for 'From, To, Tool' of the cases to run")
    parser.add_argument("--runs", type=int, default=3, help="how often to run each case (default: 3)")
    parser.add_argument("--chart", type=Path, help="where to draw the group lineitem, such as docs/performance.svg")
    arguments = parser.parse_args()

    for server in (POSTGRES, MARIADB):
        load(server)
    for group in arguments.group or GROUPS:
        with tempfile.TemporaryDirectory() as scratch:
            cases = [case for case in GROUPS[group](Path(scratch)) if re.search(arguments.only, case.name)]
            run_in_turn(cases, arguments.runs)
        if cases:
            print(f"## {group}\n\n{report.table(cases)}\n", flush=True)
        if arguments.chart and group == "lineitem":
            chart.draw(cases, arguments.chart)


if __name__ == "__main__":
    main()
