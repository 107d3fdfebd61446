"""Time and peak memory of whole processes. This one stays small: children inherit its peak."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

ONEGLYPH = Path(sys.executable).with_name("oneglyph")


def megabytes_at_exit(process):
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def run(*command):
    """Seconds from start to exit, peak megabytes, and the last line of the output."""
    started, line = time.perf_counter(), b""
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        for block in iter(lambda: process.stdout.read(1 << 16), b""):
            line = (line + block)[-200:]
        megabytes = megabytes_at_exit(process)
    assert process.returncode == 0, command
    return time.perf_counter() - started, megabytes, line.decode().strip().rpartition("\n")[2]


@contextlib.contextmanager
def serving(gallery):
    """A server's `address` and, once it has ended, its peak `megabytes`."""
    command = [ONEGLYPH, "serve", "--no-token", gallery, "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        server = SimpleNamespace(address=process.stdout.readline().strip())
        try:
            yield server
        finally:
            process.terminate()
            server.megabytes = megabytes_at_exit(process)
