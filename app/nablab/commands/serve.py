"""Start the server and open the page. This is the default command."""

import argparse
import os
import socket
import tempfile
import threading
import webbrowser
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from nablab.config import Config, is_loopback
from nablab.store import Store
from nablab.terminal import DEFAULT_PORT, add_recipe_arguments, run_from
from nablab.workers import Workers
from nablab_engine import InputError

LARGEST_MESSAGE = 2_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def option(name: str, about: str, default: object = None, **details: object) -> None:
        variable = "NABLAB_" + name.upper().replace("-", "_")
        value = os.environ.get(variable, default)
        parser.add_argument(f"--{name}", default=value, help=f"{about} [{variable}]", **details)  # type: ignore[arg-type]

    add_recipe_arguments(parser)
    option("host", "the address to listen on; any but loopback needs the token", Config.host)
    option("port", f"by default {DEFAULT_PORT}, or any free one if that is taken", type=int)
    option("allowed-host", "other names that the server may be reached by, with commas between", "")
    option("token", "the token that visitors need, instead of one kept in the store")
    option("store", "the folder for uploads, long runs and the secret", Config().store, type=Path)
    parser.add_argument("--no-browser", action="store_true", help="only print the URL")


def run(arguments: argparse.Namespace) -> int:
    store = Store(arguments.store)
    token = arguments.token or (None if is_loopback(arguments.host) else store.secret())
    allowed = tuple(name.strip() for name in arguments.allowed_host.split(",") if name.strip())
    config = Config(arguments.host, allowed, token, arguments.store)
    with closing(Workers()) as workers, tempfile.TemporaryDirectory() as folder:
        workers.least_busy().start()  # it imports NumPy while this process imports the server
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


def listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except (OSError, OverflowError) as error:
        if port is None:
            return listen(host, 0)
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None


def serve(config: Config, workers: Workers, listener: socket.socket, open_browser: bool) -> None:
    import uvicorn

    from nablab.server.app import create_app
    from nablab.server.lab import Lab

    settings = uvicorn.Config(
        create_app(Lab(config, workers)),
        workers=1,
        log_level="warning",
        access_log=False,  # a first request holds the token
        ws_max_size=LARGEST_MESSAGE,
        ws_per_message_deflate=False,  # it would run on the event loop
        timeout_graceful_shutdown=1,
    )
    url = url_of(config, listener.getsockname()[1])
    print(f"nablab is at {url}", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    uvicorn.Server(settings).run([listener])


def url_of(config: Config, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(config.host, config.host)
    address = f"[{host}]" if ":" in host else host
    return f"http://{address}:{port}/" + (f"?token={config.token}" if config.token else "")
