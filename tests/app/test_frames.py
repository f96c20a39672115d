"""What a page is sent."""

import time

from tests.sockets import ACK, BOUNDARY, PATIENCE, Visitor, parts_of


def test_a_page_that_is_always_out_of_credit_still_gets_new_pictures(server):
    with Visitor(server.link) as visitor:
        page = visitor.page()
        page.until(lambda: BOUNDARY in page.views and page.step > 0)
        steps = set()
        # A slow machine draws less often, so there are frames to spare.
        for _ in range(100):
            parts = parts_of(page.socket.recv(PATIENCE))
            steps |= {part["data"]["step"] for part in parts if part.get("key") == BOUNDARY}
            if len(steps) == 6:
                break
            time.sleep(0.1)
            page.socket.send(ACK)
    assert len(steps) == 6


def test_a_slice_has_one_axis_or_two(server):
    with Visitor(server.link) as visitor:
        page = visitor.page()
        page.open({})
        line, cube = (page.view(f'["boundary",{{"axes":{axes}}}]') for axes in ([1], [0, 1, 0]))
    assert line["data"]["levels"].shape == (1, line["data"]["side"])
    assert "one or two" in cube["error"]
