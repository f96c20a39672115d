"""The server's settings. Each is a flag of `nablab serve`, or an environment variable such as NABLAB_PORT."""

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_state_path

from nablab.lessons.assignment import Assignment
from nablab.lessons.lesson import Lesson
from nablab_engine import limits

DEFAULT_PORT = 8000
MB = 1_000_000
LARGEST_MESSAGE = 2 * MB
SHARED_UPLOAD_BYTES = 100 * MB
SHARE_FILES = 5  # a visitor's share of the disk, in uploads of the largest size


@dataclass(frozen=True)
class Quota:
    """How many visitors a shared server takes, and what each may use."""

    visitors: int = 400
    tabs: int = 24
    memory_bytes: int = 500 * MB
    message_rate: int = 100  # messages in a second


@dataclass(frozen=True)
class Config:
    host: str = "127.0.0.1"
    allowed_hosts: tuple[str, ...] = ()
    token: str | None = None  # the teacher's token; without one, the server is for one person on loopback
    store: Path = field(default_factory=lambda: user_state_path("nablab"))
    start: Path | None = None  # the saved run that a first visit opens, instead of the default
    is_open: bool = False  # students need no token
    url: str | None = None  # where visitors reach it, if that is through a proxy
    quota: Quota | None = None  # a server for one person has no quota
    upload_bytes: int = limits.IMAGE_BYTES
    idle_seconds: int = 600
    lessons: Mapping[str, Lesson | Assignment] = field(default_factory=dict)  # a teacher's own, by name
    embed_origins: tuple[str, ...] = ()  # the pages of these origins may show nablab in a frame

    @property
    def share_bytes(self) -> int:
        """Returns the disk space that one visitor's files may take."""
        return SHARE_FILES * self.upload_bytes

    @property
    def rows_bytes(self) -> int | None:
        """Returns the most bytes that a file's rows may take once read. They can be far larger than the file."""
        return max(self.share_bytes, self.quota.memory_bytes) if self.quota else None

    @property
    def save_bytes(self) -> int:
        """Returns the size of the largest saved run to accept. Any save that this server made will fit."""
        most = (self.rows_bytes or 0) + self.quota.memory_bytes if self.quota else limits.SAVE_BYTES
        return min(most, limits.SAVE_BYTES)


def address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """Returns None if the host is a name."""
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return address.is_loopback if (address := address_of(host)) else host == "localhost"
