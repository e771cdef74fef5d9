import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from sandbox.parallel import pool_for

pytestmark = pytest.mark.usefixtures("small_pools")

HANGS = """
import os, time
from sandbox.parallel import pool_for
os.cpu_count = lambda: 2
with pool_for(10_000) as pool:
    list(pool.map(abs, range(500)))
    print(flush=True)
    list(pool.map(time.sleep, [3600] * 64))
"""


def children():
    return [each for each in psutil.Process().children() if "sandbox.parallel" in each.cmdline()]


def test_results_come_in_order_from_processes_that_end_with_the_block():
    with pool_for(1000) as pool:
        assert list(pool.map(hex, range(1000))) == [hex(number) for number in range(1000)]
        assert list(pool.map(hex, [])) == []
        assert len(started := children()) == 3
    assert not any(each.is_running() for each in started)


def test_what_a_process_prints_is_no_part_of_the_result():
    with pool_for(9) as pool:
        assert list(pool.map(print, "text")) == [None] * 4


def test_a_small_job_starts_no_process():
    with pool_for(1) as pool:
        assert list(pool.map(lambda _: os.getpid(), [0])) == [os.getpid()]
        assert not children()


def test_an_error_keeps_its_kind_and_its_file(tmp_path):
    with pytest.raises(FileNotFoundError) as raised, pool_for(9) as pool:
        list(pool.map(Path.read_text, [tmp_path / "absent"]))
    assert raised.value.filename == str(tmp_path / "absent")


def test_a_process_that_dies_is_an_error_and_not_a_shorter_result():
    with pytest.raises(OSError, match="ended with code 7"), pool_for(9) as pool:
        list(pool.map(os._exit, [7] * 9))


def test_an_interruption_does_not_wait_for_the_work():
    with pytest.raises(KeyboardInterrupt), pool_for(9) as pool:
        pool.map(time.sleep, [3600] * 9)
        raise KeyboardInterrupt
    assert not children()


def test_the_processes_end_at_once_and_quietly_when_their_parent_is_killed():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HANGS], **pipes) as parent:
        parent.stdout.readline()
        assert len(psutil.Process(parent.pid).children()) == 2
        parent.kill()
        assert parent.communicate(timeout=60)[1] == b""  # they hold the pipe until they end
