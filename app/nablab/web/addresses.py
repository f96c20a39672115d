"""This module makes the links by which people reach a server."""

import ipaddress
import socket
from urllib.parse import quote

from nablab.hosting.config import Config, is_loopback
from nablab.web.keys import Keys

ANYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def own_link(config: Config, port: int) -> str:
    """This link is for whoever started the server."""
    base = config.url or base_url(ANYWHERE.get(config.host, config.host), port)
    if config.token is None:
        return base
    return f"{base}room/{Keys(config.token).first_room}/?token={quote(config.token, safe='')}"


def students_link(config: Config, room: str, reached_as: str, port: int) -> str:
    """`reached_as` is the host that the teacher used. If that is loopback, the students need another."""
    host = reached_as
    if is_loopback(host) or host in ANYWHERE:
        host = network_address() if config.host in ANYWHERE else config.host
    link = f"{config.url or base_url(host, port)}room/{room}/"
    return link if config.is_open else f"{link}?token={Keys(str(config.token)).student_token(room)}"


def base_url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def network_address() -> str:
    """Guess this machine's address on the local network. Those in 172.x are mostly containers' bridges."""
    import psutil

    working = [name for name, state in psutil.net_if_stats().items() if state.isup]
    found = [
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in working and entry.family == socket.AF_INET
    ]
    usable = [str(address) for address in found if not (address.is_loopback or address.is_link_local)]
    return min(
        usable, key=lambda text: (not text.startswith("192.168."), text.startswith("172.")), default="127.0.0.1"
    )
