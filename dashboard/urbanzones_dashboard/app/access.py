"""Access control: only this machine may visit, until the user shares the server under a host name."""

from collections.abc import Sequence
from ipaddress import ip_address
from typing import Any

from bokeh.settings import settings

LOCAL_NAMES = ("localhost", "127.0.0.1")


def is_local(request: Any) -> bool:
    """Whether a Tornado request comes from this machine and asks for it by a local name.

    The socket's address is used, because a forwarding header can be forged. The name is checked to stop
    DNS rebinding, in which a web page points its own domain at this machine.
    """
    address = ip_address(request.connection.context.address[0].partition("%")[0])
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback and request.host_name in LOCAL_NAMES


def allow_origins(port: int, shared_as: Sequence[str]) -> None:
    """Let pages on these hosts open the websocket, beside those that `BOKEH_ALLOW_WS_ORIGIN` names."""
    with_port = [host if ":" in host else f"{host}:{port}" for host in (*LOCAL_NAMES, *shared_as)]
    origins = {*settings.allowed_ws_origin(), *with_port, *shared_as}
    settings.allowed_ws_origin.set_value(sorted(origin.lower() for origin in origins))
