"""The browser edition on a plain file host, for tests and benchmarks."""

import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

SUB_PATH = "courses/deep-learning"


def build_site(out, *options):
    subprocess.run([sys.executable, "-m", "nablab", "site", out, *options], check=True, capture_output=True)


class Handler(SimpleHTTPRequestHandler):
    def parse_request(self):
        is_valid = super().parse_request()
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        return is_valid

    def log_message(self, *_):
        pass


class FileHost(ThreadingHTTPServer):
    """Python's own file server, which sets no special header and compresses nothing. It lists its `requests`."""

    request_queue_size = 128

    def __init__(self, root, port=0):
        super().__init__(("127.0.0.1", port), partial(Handler, directory=root))
        self.root, self.requests = root, []
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}/{SUB_PATH}/"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, *_):
        """A page that closes cuts its downloads short."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
