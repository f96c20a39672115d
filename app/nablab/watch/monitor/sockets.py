"""A monitor's options and sockets. They are ready before the script starts, and before the server is loaded."""

import secrets
from dataclasses import dataclass

from nablab.watch.messages import Invitation
from nablab.web.keys import Keys
from nablab.web.listening import listen
from nablab_engine import InputError
from nablab_engine.files import check_destination

RECORDING = ".watched"


@dataclass(frozen=True)
class Options:
    browser: bool
    report: str | None
    record: str | None
    memory_mb: int
    pause_on_nan: bool


class Sockets:
    """The two sockets that a monitor listens on. Both are on loopback, and each needs a secret."""

    def __init__(self, options: Options) -> None:
        for file, ending in ((options.report, ".json"), (options.record, RECORDING)):
            if file is not None:
                check_destination(file, ending)
        if options.record and not options.record.lower().endswith(RECORDING):
            raise InputError(f"a recording's name should end in {RECORDING}")
        if not (isinstance(options.memory_mb, int) and options.memory_mb >= 0):
            raise InputError("the memory for copies should be a whole number of megabytes, from 0 up")
        self.recorder, self.page = listen("127.0.0.1", 0), listen("127.0.0.1", 0)
        # A room's cookie belongs to its own path, so two monitors on one machine do not replace each other's.
        self.keys = keys = Keys(secrets.token_urlsafe(24))
        room, port = keys.first_room, self.page.getsockname()[1]
        url = f"http://127.0.0.1:{port}/room/{room}/?token={keys.student_token(room)}"
        self.invitation = Invitation(
            self.recorder.getsockname()[1], secrets.token_hex(16), url, options.memory_mb, options.pause_on_nan
        )
