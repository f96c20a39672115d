"""Two servers behind nginx, under a path prefix and TLS."""

import sys
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

import httpx
import pytest

from tests.proxies import Cluster
from tests.servers import TOKEN, eventually
from tests.sockets import TABLE, Refused, Visitor, assert_undisturbed

RECIPE = {"seed": 8, "changes": [{"step": 15, "set": {"train.batch_size": 16}}]}


def test_rooms_spread_over_the_servers_and_a_dead_ones_visitors_resume_on_the_other(tmp_path):
    with Cluster(tmp_path) as cluster, Visitor(cluster.start().servers[0].link, verify=cluster.tls) as teacher:
        assert teacher.landing.url.path.startswith("/nablab/room/")
        assert all(cookie.secure for cookie in teacher.http.cookies.jar)
        rooms = [cluster.new_room().replace("?", "health?") for _ in range(40)]
        assert len({teacher.http.get(room).json()["server"] for room in rooms}) == 2

        link = teacher.http.get("invitation").json()["link"]
        student = cluster.enter_context(Visitor(link, verify=cluster.tls))
        leading, running, uploading = teacher.page(), student.page(), student.page()
        leading.send("teach")
        running.until(lambda: running.room and running.room["teachers_run"] == "open")
        # Refused uploads must not count against the server.
        # nginx closes a connection whose body it did not finish; a browser would retry on a new one.
        too_large = {"content": b"1,2\n" * 2_000_000, "headers": {"Connection": "close"}}
        for _ in range(4):
            assert "up to 1 MB" in student.http.post("uploads/file", **too_large).text
        assert student.http.get("health").json()["server"] == running.room["server"]

        own_data = {"data": student.upload(TABLE)}
        uploading.open(own_data, 12)
        running.open(RECIPE, 20)
        running.send("play")
        running.until(lambda: running.step > 30)
        cluster.named(running.room["server"]).kill()

        back = running.reopened()
        back.until(lambda: back.step > running.step + 20)
        assert back.room["server"] != running.room["server"]
        assert_undisturbed(back, RECIPE, back.step + 100)

        asked = uploading.reopened()
        with pytest.raises(Refused, match="upload the same file"):
            asked.answer(asked.restoring)
        assert student.upload(TABLE) == own_data["data"]
        asked.send("open_link", link=f"{uploading.outline['runs'][-1]['link']}&step=12")
        assert asked.send("arrive") == 12

        assert "/nablab/room/" in cluster.log()
        assert TOKEN not in cluster.log()
        assert link.partition("token=")[2] not in cluster.log()


class OwnAddress(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(self.server.server_address[0].encode())


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only one loopback address")
def test_a_container_that_is_recreated_at_a_new_address_gets_its_rooms_back(tmp_path):
    first, other, recreated = "127.0.0.1", "127.0.0.2", "127.0.0.3"
    addresses, port = {"nablab-1": first, "nablab-2": other}, 0
    with Cluster(tmp_path) as cluster:
        for address in (first, other, recreated):
            port = cluster.in_background(TCPServer((address, port), OwnAddress)).server_address[1]
        cluster.start_by_name(addresses, port)
        client = cluster.enter_context(httpx.Client(verify=cluster.tls, trust_env=False))
        rooms = [cluster.new_room() for _ in range(30)]

        def homes():
            return [client.get(room).text for room in rooms]

        eventually(lambda: set(homes()) == {first, other})
        before = homes()
        del addresses["nablab-1"]
        eventually(lambda: set(homes()) == {other})
        addresses["nablab-1"] = recreated
        eventually(lambda: homes() == [recreated if home == first else home for home in before])
