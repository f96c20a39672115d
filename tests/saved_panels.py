"""Save a panel in every format, and find what its files lack."""

import base64
import csv
import io
from xml.etree import ElementTree

from tests.layout_faults import SETTLE

REGISTRY = 'await import(new URL("static/js/panels/registry.js", document.baseURI))'
NAMES = f"async () => ({REGISTRY}).allPanels().filter((each) => each.applies).map((each) => each.name)"
REVEAL = f"async (name) => Boolean(({REGISTRY}).revealPanel(name))"
SAVE = f"""async (name) => {{
    const {{ FORMATS }} = await import(new URL("static/js/panels/saving.js", document.baseURI));
    const panel = ({REGISTRY}).findPanel(name);
    const labels = [...panel.element.querySelectorAll("h2, th, .axis *, .legend, .xtitle, .ytitle")]
        .filter((each) => each.checkVisibility() && !each.closest(".menu"))
        .flatMap((each) => (each.innerText ?? each.textContent).split(/\\s+/));
    const files = {{}};
    for (const format of ["svg", "png", ...(panel.hasNumbers ? ["csv"] : [])]) {{
        const [reader, file] = [new FileReader(), await FORMATS[format](panel)];
        await new Promise((onload) => Object.assign(reader, {{ onload }}).readAsDataURL(file));
        files[format] = reader.result.split(",")[1];
    }}
    return {{ labels, files }};
}}"""


def panel_names(tab):
    return tab.page.evaluate(NAMES)


def reveal(tab, name):
    return tab.page.evaluate(REVEAL, name)


def saved_files(tab, name):
    """Return a revealed panel's files by format, and a line for each thing that they lack."""
    tab.page.evaluate(SETTLE)
    saved = tab.page.evaluate(SAVE, name)
    files = {kind: base64.b64decode(content) for kind, content in saved["files"].items()}
    words = "".join(
        "".join(text.itertext()) for text in ElementTree.fromstring(files["svg"]).iterfind(".//{*}text")
    )
    faults = [f"the picture lacks “{label}”" for label in dict.fromkeys(saved["labels"]) if label not in words]
    if "csv" in files and len(list(csv.reader(io.StringIO(files["csv"].decode("utf-8-sig"), newline="")))) < 2:
        faults.append("the CSV file has no rows")
    return files, faults
