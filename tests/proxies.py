"""deploy/nginx.conf under a real nginx, in front of two servers on loopback."""

import secrets
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.servers import TOKEN, Server, eventually

CONFIGURATION = Path(__file__).parents[1] / "deploy" / "nginx.conf"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in sockets]


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
        if not (self.nginx and shutil.which("openssl")):
            pytest.skip("needs nginx and openssl")
        self.folder, (self.port, *self._ports) = folder, free_ports(3)
        self.url = f"https://127.0.0.1:{self.port}/nablab/"

    def start(self):
        options = ["--token", TOKEN, "--url", self.url, "--upload-mb", "1"]
        self.servers = [self.enter_context(Server(self.folder / str(n), *options, port=n)) for n in self._ports]
        self._make_certificate()
        (self.folder / "nginx.conf").write_text(self._configuration())
        command = [self.nginx, "-e", "stderr", "-p", self.folder, "-c", "nginx.conf", "-g", "daemon off; pid pid;"]
        log = self.enter_context((self.folder / "log").open("a"))
        process = self.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        self.callback(process.terminate)
        eventually(lambda: self._is_listening() or process.poll() is not None)
        assert process.poll() is None, self.log()
        return self

    def log(self):
        return (self.folder / "log").read_text()

    def new_room(self):
        return f"{self.url}room/{secrets.token_hex(6)}/?token={TOKEN}"

    def named(self, name):
        return next(server for server in self.servers if server.health()["server"] == name)

    def _make_certificate(self):
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=test"
        files = "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
        subprocess.run(f"{request} {files}".split(), cwd=self.folder, check=True, capture_output=True)
        self.tls = ssl.create_default_context(cafile=self.folder / "fullchain.pem")

    def _configuration(self):
        """Only addresses and paths are changed."""
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        changes = {
            "nablab-1:8000": f"127.0.0.1:{self._ports[0]}",
            "nablab-2:8000": f"127.0.0.1:{self._ports[1]}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/nginx/tls": str(self.folder),
            "/dev/stdout": "log",
            "http {": "http {" + "".join(f"{kind}_temp_path {kind};" for kind in kinds),
        }
        text = CONFIGURATION.read_text()
        for old, new in changes.items():
            assert old in text
            text = text.replace(old, new)
        return text

    def _is_listening(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
