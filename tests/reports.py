"""A report's HTML, taken apart."""

import json
from html.parser import HTMLParser


class ReportText(HTMLParser):
    """It collects the words, tags, table rows, figures, pictures and links of a report."""

    def __init__(self, source):
        super().__init__()
        self.words, self.tags, self.rows, self.figures, self.pictures, self.links = "", set(), [], {}, [], []
        self._tag = None
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self._tag, attributes = tag, dict(attributes)
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
        elif "data-figure" in attributes:
            self.figures[attributes["alt"]] = json.loads(attributes["data-figure"])
        elif tag == "img":
            self.pictures.append(attributes["src"])
        elif tag == "a":
            self.links.append(attributes["href"])

    def handle_endtag(self, tag):
        self._tag = None

    def handle_data(self, text):
        if self._tag not in ("script", "style"):
            self.words += f"{text} "
        if self._tag in ("td", "th"):
            self.rows[-1][-1] += text

    def row(self, heading):
        return next(row[1:] for row in self.rows if row[0] == heading)
