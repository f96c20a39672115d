"""A stock Firefox, which Playwright cannot drive, driven through WebDriver BiDi."""

import json
import re
import subprocess
from contextlib import ExitStack
from itertools import count

from websockets.sync.client import connect

from tests.servers import eventually

PREFERENCES = {
    "layout.css.has-selector.enabled": True,  # so that Firefox 120 can stand for 121, which switched this on
    "layout.css.light-dark.enabled": False,  # Chrome and Safari of that age lack it
    "network.proxy.type": 0,
    "network.dns.disabled": True,  # so that Firefox calls none of its own services
}


class Firefox(ExitStack):
    """One headless window. It collects the page's errors in `problems`."""

    def start(self, program, profile):
        lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items()]
        (profile / "user.js").write_text("\n".join(lines))
        log = self.enter_context((profile / "log").open("a"))
        words = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
        process = self.enter_context(subprocess.Popen(words, stdout=log, stderr=log))
        self.callback(process.terminate)

        def address():
            said = (profile / "log").read_text()
            assert process.poll() is None, said
            return re.search(r"BiDi listening on (\S+)\n", said)

        self._socket = self.enter_context(connect(f"{eventually(address)[1]}/session", max_size=None, proxy=None))
        self._ids, self.problems = count(1), []
        self.ask("session.new", capabilities={})
        self.tab = self.ask("browsingContext.create", type="tab")["context"]
        self.ask("session.subscribe", events=["log.entryAdded"], contexts=[self.tab])
        self.ask("browsingContext.setViewport", context=self.tab, viewport={"width": 1366, "height": 768})
        return self

    def ask(self, method, **parameters):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv(90))).get("id") != number:
            if message["params"]["level"] == "error":
                self.problems.append(message["params"]["text"])
        assert "error" not in message, message
        return message["result"]

    def visit(self, url):
        self.ask("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def read(self, expression):
        """The value of a JavaScript expression, which can use `await`."""
        script = f"(async () => JSON.stringify(({expression}) ?? null))()"
        answer = self.ask("script.evaluate", expression=script, target={"context": self.tab}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def until(self, expression):
        eventually(lambda: self.read(f"Boolean({expression})") or self.problems)
        assert not self.problems, self.problems
