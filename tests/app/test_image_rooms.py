"""What a class is shown of a teacher's own pictures."""

import json
import secrets

from tests.pictures import pictures, zipped
from tests.servers import TOKEN, Server
from tests.sockets import Visitor


def test_a_follower_is_not_sent_the_names_of_files_that_are_not_shared(tmp_path):
    path = zipped(tmp_path / "set.zip", pictures(f"{row % 2}/patient {row}.png" for row in range(20)))
    with (
        Server(tmp_path / "store", "--token", TOKEN) as server,
        Visitor(f"{server.url}room/{secrets.token_hex(6)}/?token={TOKEN}") as owner,
    ):
        teacher = owner.page()
        teacher.open({"data": owner.upload(path.read_bytes())}, 1)
        key = json.dumps(["predictions", {"run": teacher.outline["active"]}])
        teacher.open({"data": {"name": "moons"}}, 1)
        teacher.send("teach")
        assert all("patient" in name for name in teacher.view(key)["data"]["files"])
        with Visitor(owner.http.get("invitation").json()["link"]) as visitor:
            student = visitor.page()
            student.open({"data": {"name": "xor"}}, 1)
            student.send("attend", follows=True)
            student.until(lambda: student.room["following"])
            assert "has not shared" in student.view(key)["error"]
            assert "patient" not in str([student.outline, student.views])
