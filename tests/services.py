"""Private PostgreSQL, Redis and Dask servers, on loopback."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import distributed
import psycopg
import pytest
from processes import wait_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def started(command, is_up, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet, **options) as server:
        try:
            wait_for(is_up)
            yield
        finally:
            server.send_signal(signal.SIGINT)


@contextmanager
def postgres_server():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=0
    )
    if not found:
        pytest.skip("PostgreSQL is not installed")
    programs, port = Path(found).resolve().parent, free_port()
    with TemporaryDirectory() as folder:
        # It refuses to run as root.
        how = {"cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}
        shutil.chown(folder, how["user"] or os.geteuid())
        initdb = [programs / "initdb", "-D", "data", "-U", "hotlap", "-E", "UTF8", "--no-sync"]
        subprocess.run([*initdb, "--no-locale"], check=True, capture_output=True, **how)
        place = ["-h", "127.0.0.1", "-p", str(port)]

        def is_up():
            return subprocess.call([programs / "pg_isready", "-q", *place]) == 0

        with started([programs / "postgres", "-D", "data", "-k", "", *place], is_up, **how):
            yield f"postgresql://hotlap@127.0.0.1:{port}"


def fresh_database(server_url):
    name = f"studio_{secrets.token_hex(4)}"
    with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
        connection.execute(f"create database {name}")
    return f"{server_url}/{name}"


@contextmanager
def module_running(*arguments, cwd):
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def dask_cluster(folder):
    """A scheduler's address, and the processes of its two workers."""
    note, local = folder / "scheduler.json", ("--host", "127.0.0.1", "--no-dashboard")
    common = *local, "--dashboard-address", "127.0.0.1:0", "--scheduler-file", note
    scheduler = "distributed.cli.dask_scheduler", "--port", 0, *common
    worker = "distributed.cli.dask_worker", "--no-nanny", "--nthreads", 1, *common
    with ExitStack() as stack:
        _, *workers = (
            stack.enter_context(module_running(*each, cwd=folder))
            for each in (scheduler, worker, worker)
        )
        with distributed.Client(scheduler_file=note, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, workers


@contextmanager
def redis_server(folder):
    if not shutil.which("redis-server"):
        pytest.skip("Redis is not installed")
    port = free_port()

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with started(command, is_up, cwd=folder):
        yield f"redis://127.0.0.1:{port}/0"
