"""Start the server and open the page. This is the default command."""

import argparse
import logging
import os
import re
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from nablab.cli.terminal import add_recipe_arguments, run_from
from nablab.hosting.config import DEFAULT_PORT, LARGEST_MESSAGE, MB, SHARED_UPLOAD_BYTES, Config, Quota, is_loopback
from nablab.hosting.store import Store
from nablab.hosting.workers import Workers
from nablab.lessons.library import published_lessons
from nablab.web.addresses import own_link, students_link
from nablab.web.keys import Keys
from nablab.web.listening import listen
from nablab_engine import InputError

SHORTEST_TOKEN = 16  # students hold a hash of it, so a short one could be guessed offline
ORIGIN = re.compile(r"https?://[a-z0-9-]+(\.[a-z0-9-]+)*(:[0-9]{1,5})?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def option(name: str, about: str, default: object = None, **details: Any) -> None:
        variable = "NABLAB_" + name.upper().replace("-", "_")
        value = os.environ.get(variable) or default
        parser.add_argument(f"--{name}", default=value, help=f"{about} [{variable}]", **details)

    def number(name: str, about: str, default: int | None = None) -> None:
        option(name, about + (f"; {default} by default" if default else ""), default, type=positive, metavar="N")

    add_recipe_arguments(parser)
    option("host", "the address to listen on; any but loopback is for a class, and needs a token", Config.host)
    option("port", f"by default {DEFAULT_PORT}, or any free one if that is taken", type=int)
    option("allowed-host", "other names that the server may be reached by, with commas between", "")
    option("url", "the address that visitors use, if they come through a proxy", type=web_address)
    option("token", "the teacher's token, instead of one kept in the store")
    option("access", "open lets students in without a token", "token", type=access, metavar="{token,open}")
    option("lessons", "a folder of your own lesson files, to publish", type=Path, metavar="DIR")
    option("embed-origin", "the origins whose pages may embed nablab, with commas between", "", type=origins)
    option("store", "the folder for uploads, long runs and the secret", Config().store, type=Path)
    number(
        "upload-mb", f"the largest upload; {Config.upload_bytes // MB}, or {SHARED_UPLOAD_BYTES // MB} in a class"
    )
    number("idle-seconds", "after this long unseen, a run gives its memory back", Config.idle_seconds)
    number("max-visitors", "in a class, how many may be here at once", Quota.visitors)
    number("max-tabs", "in a class, each visitor's tabs", Quota.tabs)
    number("memory-mb", "in a class, the memory for each visitor's runs", Quota.memory_bytes // MB)
    number("message-rate", "in a class, each visitor's messages a second", Quota.message_rate)
    parser.add_argument("--no-browser", action="store_true", help="only print the URL")


def positive(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 10**9):
        raise argparse.ArgumentTypeError(f"should be a whole number from 1 up; got {text!r:.40}")
    return int(text)


def access(text: str) -> str:
    """argparse would not check `choices` on a value from the environment."""
    if text not in ("token", "open"):
        raise argparse.ArgumentTypeError(f"should be token or open; got {text!r:.40}")
    return text


def web_address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.fragment:
        raise argparse.ArgumentTypeError(f"should be like https://example.org/nablab/; got {text!r:.80}")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}/"


def origins(text: str) -> tuple[str, ...]:
    """These go into a header, so nothing but a scheme, a host and a port is accepted."""
    listed = tuple(each.strip().lower().removesuffix("/") for each in text.split(",") if each.strip())
    for origin in listed:
        if not ORIGIN.fullmatch(origin):
            raise argparse.ArgumentTypeError(
                f"should be like https://example.org, with no path; got {origin!r:.80}"
            )
    return listed


def config_from(arguments: argparse.Namespace) -> Config:
    store, is_open = Store(arguments.store), arguments.access == "open"
    is_shared = bool(arguments.token or arguments.url or is_open) or not is_loopback(arguments.host)
    if arguments.token and len(arguments.token) < SHORTEST_TOKEN:
        raise InputError(f"--token should have at least {SHORTEST_TOKEN} characters")
    quota = Quota(arguments.max_visitors, arguments.max_tabs, arguments.memory_mb * MB, arguments.message_rate)
    usual_upload = SHARED_UPLOAD_BYTES if is_shared else Config.upload_bytes
    return Config(
        host=arguments.host,
        allowed_hosts=tuple(name.strip() for name in arguments.allowed_host.split(",") if name.strip()),
        token=(arguments.token or store.secret()) if is_shared else None,
        store=arguments.store,
        is_open=is_open,
        url=arguments.url,
        quota=quota if is_shared else None,
        upload_bytes=arguments.upload_mb * MB if arguments.upload_mb else usual_upload,
        idle_seconds=arguments.idle_seconds,
        lessons=published_lessons(arguments.lessons),
        embed_origins=arguments.embed_origin,
    )


def run(arguments: argparse.Namespace) -> int:
    config = config_from(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `docker stop` is as clean as Ctrl-C
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("nablab").setLevel(logging.INFO if config.token else logging.WARNING)
    with closing(Workers(shared=bool(config.quota))) as workers, tempfile.TemporaryDirectory() as folder:
        workers.kept_warm[0].start()  # it imports NumPy while this process imports the server
        if arguments.recipe or arguments.set:
            config = replace(config, start=first_run(arguments, config, Path(folder)))
        with listen(config.host, arguments.port) as listener, suppress(KeyboardInterrupt):
            serve(config, workers, listener, open_browser=not arguments.no_browser)
    return 0


def first_run(arguments: argparse.Namespace, config: Config, folder: Path) -> Path:
    from nablab_engine.saves import save

    first = run_from(arguments)
    if first.recipe.data.digest and config.token:
        raise InputError("every visitor would get this run's rows; start without it, and upload them in the page")
    save(first, folder / "start.nablab")
    return folder / "start.nablab"


def serve(config: Config, workers: Workers, listener: socket.socket, open_browser: bool) -> None:
    import uvicorn

    from nablab.web.app import create_app
    from nablab.web.server import Server

    settings = uvicorn.Config(
        create_app(Server(config, workers)),
        workers=1,
        loop="nablab.web.listening:new_event_loop",
        log_level="warning",
        access_log=False,  # a first request holds the token
        ws_max_size=LARGEST_MESSAGE,
        ws_per_message_deflate=False,  # it would run on the event loop
        timeout_graceful_shutdown=1,
    )
    allow_many_sockets()
    port = listener.getsockname()[1]
    announce(config, port)
    for name in config.lessons:
        print(f"Published a lesson: add ?lesson={name} to the page's address", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(own_link(config, port),), daemon=True).start()
    uvicorn.Server(settings).run([listener])


def allow_many_sockets() -> None:
    """macOS starts a program with 256 open files, which is too few for the sockets of a large class."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_000)), hard))


def announce(config: Config, port: int) -> None:
    if not config.token:
        print(f"nablab is at {own_link(config, port)}", flush=True)
        return
    import segno

    link = students_link(config, Keys(config.token).first_room, config.host, port)
    print(f"Teacher's link (keep it to yourself): {own_link(config, port)}")
    print(f"Students' link: {link}")
    segno.make_qr(link).terminal(compact=True, border=2)
    sys.stdout.flush()
