"""A group's medians as a Markdown table, with each of agent's cases held against its floor and its best peer."""

from collections.abc import Callable

from cases import Case
from measure import median

Figure = Callable[[Case], float]


def wall(case: Case) -> float:
    return median(case.costs).wall_seconds


def cpu(case: Case) -> float:
    return median(case.costs).cpu_seconds


def database_cpu(case: Case) -> float:
    return median(case.costs).database_cpu_seconds


def floors(case: Case, cases: list[Case]) -> list[Case]:
    return [other for other in cases if other.source == case.source and other.tool == "floor"]


def peers(case: Case, cases: list[Case]) -> list[Case]:
    """No peer writes Avro fast, so unless one is listed it is held to their Parquet."""
    others = [other for other in cases if other.source == case.source and other.tool not in ("agent", "floor")]
    same = [other for other in others if other.target == case.target]
    return same or [other for other in others if other.target == case.target.replace("avro", "parquet")]


def row(case: Case, cases: list[Case]) -> dict[str, str]:
    def ratio(figure: Figure, others: list[Case]) -> str:
        least = min(map(figure, others), default=0)
        return f"{figure(case) / least:.2f}" if case.tool == "agent" and least else ""

    cost = median(case.costs)
    return {
        "From": case.source,
        "To": case.target,
        "Tool": case.tool,
        "Wall s": f"{cost.wall_seconds:.2f}",
        "CPU s": f"{cost.cpu_seconds:.2f}",
        "Database CPU s": f"{cost.database_cpu_seconds:.2f}",
        "Machine CPU s": f"{cost.machine_cpu_seconds:.2f}",
        "Memory MB": f"{cost.peak_megabytes:.0f}",
        "Size MB": f"{case.size / 1e6:.1f}" if case.size else "",
        "Wall / floor": ratio(wall, floors(case, cases)),
        "Database CPU / floor": ratio(database_cpu, floors(case, cases)),
        "Wall / best peer": ratio(wall, peers(case, cases)),
        "CPU / best peer": ratio(cpu, peers(case, cases)),
    }


def table(cases: list[Case]) -> str:
    rows = [row(case, cases) for case in cases]
    headings = [heading for heading in rows[0] if any(cells[heading] for cells in rows)]
    rules = ["---"] * 3 + ["--:"] * (len(headings) - 3)
    lines = [headings, rules, *([cells[heading] for heading in headings] for cells in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
