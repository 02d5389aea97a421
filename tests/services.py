"""Private PostgreSQL, Redis, nginx and Dask servers, on loopback."""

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
    """Yields its process."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet, **options) as server:
        try:
            wait_for(is_up)
            yield server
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


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def redis_server(folder, port=None):
    if not shutil.which("redis-server"):
        pytest.skip("Redis is not installed")
    port = port or free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with started(command, lambda: is_listening(port), cwd=folder):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def nginx_server(folder, server_block, port, upstream):
    """The manual's `server_block` on a port of loopback, with a certificate that signs itself."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not (program and shutil.which("openssl")):
        pytest.skip("nginx or OpenSSL is not installed")
    signing = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1"
    files = "-keyout", "tracks.key", "-out", "tracks.crt"
    subprocess.run([*signing.split(), *files], cwd=folder, check=True, capture_output=True)
    own = server_block.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/ssl/", "")
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "
        + "".join(f"{kind}_temp_path {kind}; " for kind in kinds)
        + own.replace("http://127.0.0.1:8000", upstream)
        + "}"
    )
    command = [program, "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]
    with started(command, lambda: is_listening(port)):
        yield
