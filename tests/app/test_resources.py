"""A notebook must hold all that the page fetches from a server, or its gallery and search box cannot open."""

import re

from pydantic_core import to_json

from nablab.notebook.widget import RESOURCES
from nablab.web.assets import asset_folder


def test_a_notebook_has_every_resource_that_the_page_asks_for():
    scripts = "".join(path.read_text("utf-8") for path in asset_folder("static").rglob("*.js"))
    asked = set(re.findall(r'(?:fetchedOnce|\.resource)\("(\w+)"', scripts))
    assert asked - {"invitation"} == set(RESOURCES)  # only a room has an invitation
    assert all(to_json(make()) != b"{}" for make in RESOURCES.values())
