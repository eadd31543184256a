"""Draws the manual's chart: each tool's wall and CPU time for lineitem as Parquet."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from cases import Case
from report import cpu, wall
from servers import MARIADB, POSTGRES

COLOURS = {"agent": "#1f6feb", "floor": "#d0d7de"}
PEER_COLOUR = "#8c959f"


def label(case: Case) -> str:
    if case.tool == "floor":
        return "floor: rows dropped"
    return f"{case.tool}, to HDFS" if case.target.startswith("HDFS") else case.tool


def draw(cases: list[Case], path: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "agent", "font.size": 9})
    figure = Figure(figsize=(8, 4.4), layout="constrained")
    figure.suptitle("TPC-H lineitem, 6 million rows, to Parquet on 2 cores; shorter is better")
    grid = figure.subplots(2, 2, sharex="col", sharey="row")
    for server, (wall_axes, cpu_axes) in zip((POSTGRES, MARIADB), grid, strict=True):
        targets = ("nothing", "parquet", "HDFS parquet")
        shown = sorted((case for case in cases if case.source == server.name and case.target in targets), key=wall)[
            ::-1
        ]
        colours = [COLOURS.get(case.tool, PEER_COLOUR) for case in shown]
        for axes, title, seconds in ((wall_axes, "wall", wall), (cpu_axes, "CPU", cpu)):
            bars = axes.barh([label(case) for case in shown], [seconds(case) for case in shown], color=colours)
            axes.bar_label(bars, fmt="%.1f", padding=3)
            axes.set_title(f"From {server.name}: {title} seconds", loc="left")
            axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
