"""A web server on this machine, for tests of what may and may not go online."""

import contextlib
import functools
import http.server
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest


class Server(NamedTuple):
    url: str
    root: Path  # the folder that it serves
    log: Path

    def connections(self):
        return self.log.stat().st_size


@contextlib.contextmanager
def serving(folder):
    """In a process of its own, because GDAL can hold the GIL while it waits for an answer."""
    root, log = folder / "www", folder / "connections"
    root.mkdir()
    log.touch()
    command = [sys.executable, "-c", "import tests.loopback as it; it.serve()", root, log]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[1]
    ) as process:
        try:
            yield Server(f"http://127.0.0.1:{int(process.stdout.readline())}", root, log)
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def running_server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def server(running_server, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    running_server.log.write_bytes(b"")
    return running_server


def serve():
    root, log = sys.argv[1:]

    class Counting(http.server.ThreadingHTTPServer):
        def verify_request(self, request, address):
            with Path(log).open("ab") as file:
                return file.write(b".")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            """An address that ends in ?FAULT=N fails for the first N connections."""
            fault, _, count = self.path.partition("?")[2].partition("=")
            if not count.isdigit() or Path(log).stat().st_size > int(count):
                super().do_GET()
            elif fault.isdigit():
                self.send_error(int(fault))
            elif fault == "half":
                with self.send_head() as file:
                    self.wfile.write(file.read(4))
            elif fault == "stall":
                self.rfile.read(1)  # This ends when the client gives up.

    with Counting(("127.0.0.1", 0), functools.partial(Handler, directory=root)) as server:
        print(server.server_address[1], flush=True)
        server.serve_forever()
