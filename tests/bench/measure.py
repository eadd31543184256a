"""Times one command, and takes medians."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import astuple, dataclass
from pathlib import Path

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
CLUSTER_DIR = Path(os.environ.get("CLUSTER_DIR", "/tmp/agent-cluster"))


@dataclass
class Cost:
    wall_seconds: float
    cpu_seconds: float
    database_cpu_seconds: float
    machine_cpu_seconds: float
    peak_megabytes: float


def machine_cpu_seconds() -> float:
    user, nice, system, _idle, _waiting, irq, soft_irq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + soft_irq) / TICKS_PER_SECOND


def cpu_seconds_with_children(pid: str) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / TICKS_PER_SECOND  # utime, stime, cutime and cstime.


def database_cpu_seconds() -> float:
    """Of all three servers. A PostgreSQL backend counts once it has ended, so this waits for that."""
    pids = [(CLUSTER_DIR / f"{name}.pid").read_text().strip() for name in ("postgres", "mariadb", "mysql")]
    # One that is exiting has lost its title.
    backends = ["pgrep", "--parent", pids[0], "--full", r"127\.0\.0\.1|::1|^.?postgres.?( <defunct>)?$"]
    while subprocess.run(backends, stdout=subprocess.DEVNULL, check=False).returncode == 0:
        time.sleep(0.01)
    return sum(map(cpu_seconds_with_children, pids))


def measure(command: list[str]) -> tuple[Cost, str]:
    """Also returns what it printed. GNU time is the parent, since a child of Python starts with Python's peak."""
    with tempfile.NamedTemporaryFile("r") as usage:
        timed = ["/usr/bin/time", "--format=%U %S %M", f"--output={usage.name}", *command]
        database_before, machine_before, start = database_cpu_seconds(), machine_cpu_seconds(), time.perf_counter()
        output = subprocess.run(timed, check=True, stdout=subprocess.PIPE, text=True).stdout
        wall, machine = time.perf_counter() - start, machine_cpu_seconds() - machine_before
        database = database_cpu_seconds() - database_before
        user, system, peak_kibibytes = map(float, usage.read().split())
    return Cost(wall, user + system, database, machine, peak_kibibytes * 1024 / 1e6), output


def median(costs: list[Cost]) -> Cost:
    return Cost(*(statistics.median(values) for values in zip(*map(astuple, costs), strict=True)))
