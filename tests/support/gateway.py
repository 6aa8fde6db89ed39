"""Running the gateway on loopback: in a thread of the test, or as the real command."""

import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import uvicorn

from hexapla.gateway.app import build_app, listen
from hexapla.gateway.connections import ImpatientProtocol
from hexapla.gateway.service import Gateway


@contextmanager
def serving(config_or_gateway):
    """Yields the URL. The socket listens from the start, so early requests simply wait."""
    gateway = config_or_gateway if isinstance(config_or_gateway, Gateway) else Gateway(config_or_gateway)
    options = {"http": ImpatientProtocol, "log_config": None, "access_log": False, "ws": "none"}
    server = uvicorn.Server(uvicorn.Config(build_app(gateway), **options))
    with listen("127.0.0.1", 0, gateway.config.gateway) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(20)


@contextmanager
def serve_command(folder, arguments=("serve",), **options):
    """Yields the process of `hexapla serve`, run in `folder`, and its URL."""
    command = [sys.executable, "-m", "hexapla", *arguments, "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            said = []
            while not (said and said[-1].startswith("Serving on ")):
                said.append(process.stderr.readline())
                assert said[-1], said
            yield process, said[-1].split()[-1]
        finally:
            process.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
