"""deploy/nginx.conf under a real nginx, in front of two servers on loopback."""

import re
import secrets
import shutil
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.servers import TOKEN, Server, eventually

CONFIGURATION = Path(__file__).parents[1] / "deploy" / "nginx.conf"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in sockets]


class NameAnswer(socketserver.BaseRequestHandler):
    """Stands for Docker's name server: it answers a DNS query from its server's `addresses`."""

    def handle(self):
        query, channel = self.request
        name = query[13 : 13 + query[12]].decode()  # these names have one label
        address = self.server.addresses.get(name)
        found, no_such_name = (0x8180, 1, 1, 0, 0), (0x8183, 1, 0, 0, 0)
        answer = query[:2] + struct.pack(">5H", *(found if address else no_such_name)) + query[12:]
        if address:
            answer += struct.pack(">3HIH", 0xC00C, 1, 1, 600, 4) + socket.inet_aton(address)
        channel.sendto(answer, self.client_address)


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
        # With fixed addresses, this runs on an nginx that is too old for `resolve`.
        fixed = {f"nablab-{n}:8000 resolve": f"127.0.0.1:{port}" for n, port in enumerate(self._ports, 1)}
        return self._start_nginx(fixed | {"resolver 127.0.0.11": "# resolver"})

    def start_by_name(self, addresses, port):
        """Only nginx, which finds its servers at this port of whatever `addresses` holds for their names."""
        version = subprocess.run([self.nginx, "-v"], capture_output=True, text=True, check=True).stderr
        if [int(part) for part in re.findall(r"\d+", version)[:3]] < [1, 27, 3]:
            pytest.skip("needs nginx 1.27.3")
        names = self.in_background(socketserver.UDPServer(("127.0.0.1", 0), NameAnswer))
        names.addresses = addresses
        resolver = f"resolver 127.0.0.1:{names.server_address[1]} valid=1s"
        return self._start_nginx({"resolver 127.0.0.11 valid=5s": resolver, ":8000": f":{port}"})

    def in_background(self, server):
        threading.Thread(target=self.enter_context(server).serve_forever, args=[0.02]).start()
        self.callback(server.shutdown)
        return server

    def _start_nginx(self, upstreams):
        self._make_certificate()
        (self.folder / "nginx.conf").write_text(self._configuration(upstreams))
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
        # The client of websockets reads on one thread and writes on another. TLS 1.3 sends session tickets just as
        # it writes its request, which is then sometimes lost.
        self.tls.maximum_version = ssl.TLSVersion.TLSv1_2

    def _configuration(self, upstreams):
        """Only addresses, paths and the user are changed."""
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        changes = upstreams | {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/nginx/tls": str(self.folder),
            "/dev/stdout": "log",
            "events {": f"user {self.folder.owner()} {self.folder.group()}; events {{",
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
