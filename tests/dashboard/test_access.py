import http.client
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from urbanzones_dashboard.app.access import is_local

APP = Path(__file__).parents[2] / "dashboard" / "app.py"


def page_text(port, host):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    connection.request("GET", "/app", headers={"Host": f"{host}:{port}"})
    return connection.getresponse().read().decode()


@pytest.mark.parametrize(
    ("address", "host", "local"),
    [
        ("127.0.0.1", "localhost", True),
        ("::1", "localhost", True),
        ("::ffff:127.0.0.1", "127.0.0.1", True),
        ("192.0.2.7", "localhost", False),
        ("::ffff:192.0.2.7", "localhost", False),
        ("fe80::1%eth0", "localhost", False),
        ("127.0.0.1", "rebound.example", False),
    ],
)
def test_only_this_machine_is_local(address, host, local):
    connection = SimpleNamespace(context=SimpleNamespace(address=(address, 1)))
    assert is_local(SimpleNamespace(connection=connection, host_name=host)) is local


def test_serve_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {item.laddr.ip for item in sockets if item.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_panel_serve_shows_the_map_here_and_nothing_under_another_name(town_file, town_study, visit):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["-m", "panel", "serve", APP, "--address", "127.0.0.1", "--port", port, "--args", town_file]
    with subprocess.Popen([sys.executable, *map(str, command)], stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if "Starting Bokeh server with process id" in line)
            assert "This dashboard is private" in page_text(port, "elsewhere.example")
            assert len(visit(f"http://localhost:{port}/app").zone_colours()) == town_study.n_zones
        finally:
            process.kill()
