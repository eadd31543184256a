"""`tests/run threads` starts with these, since a sanitizer that sees nothing would pass every other test."""

import subprocess

import pytest

from support.program import PROGRAM, SANITIZER_EXIT


@pytest.mark.parametrize(
    ("case", "finding"),
    [("locked", None), ("wrong-lock", "data race"), ("shared-table", "data race"), ("lock-order", "lock-order")],
)
def test_planted_faults_are_found(agent, case, finding):
    process = agent.start(case, program=(PROGRAM.with_name("races"),))
    stderr = agent.wait(process, expect=SANITIZER_EXIT if finding else 0).stderr
    assert f"ThreadSanitizer: {finding}" in stderr if finding else stderr == ""


def test_the_program_is_instrumented():
    assert b"__tsan_read8" in subprocess.check_output(["nm", "--dynamic", PROGRAM])
