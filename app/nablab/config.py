"""The server's settings. Each is a flag of `nablab serve`, or an environment variable such as NABLAB_PORT."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_state_path


@dataclass(frozen=True)
class Config:
    host: str = "127.0.0.1"
    allowed_hosts: tuple[str, ...] = ()
    token: str | None = None  # none lets anyone in, which is only for loopback
    store: Path = field(default_factory=lambda: user_state_path("nablab"))
    start: Path | None = None  # the saved run that a first visit opens, instead of the default


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
