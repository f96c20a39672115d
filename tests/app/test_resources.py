"""A site or a notebook must hold all that the page fetches from a server, or its gallery cannot open."""

import re

from pydantic_core import to_json

from nablab.web.assets import asset_folder
from nablab.web.routes.lessons import resources


def test_a_page_without_a_server_has_every_resource_that_it_asks_for():
    scripts = "".join(path.read_text("utf-8") for path in asset_folder("static").rglob("*.js"))
    asked = set(re.findall(r'(?:fetchedOnce|\.resource)\("(\w+)"', scripts))
    assert asked - {"invitation"} == set(resources({}))  # only a room has an invitation
    assert all(to_json(resource) != b"{}" for resource in resources({}).values())
