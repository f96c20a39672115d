"""This module puts the site together, and writes it.

The address of every file but the page and the service worker has a hash in it. So no cache can mix two builds.
"""

import base64
import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path

from pydantic_core import to_json

from nablab.protocol.boot import Download, Site
from nablab.site.bundles import Files, pack_python, read_files, write_files
from nablab.site.licences import licences
from nablab.site.packages import Tell, fetched
from nablab.web.assets import PLOTLY, STYLE_SHEET, asset_folder, plotly_script, render_page
from nablab_engine import InputError

MANIFEST = "nablab-site.json"  # it lists a build's files, so that the next build knows what it may replace
SERVICE_WORKER = "service-worker.js"
WORKERS = "static/js/site/workers/"
# A file host sets no headers, so the page states its own policy: it may ask no other origin for anything.
POLICY = (
    "default-src 'self'; script-src 'self' 'sha256-{}'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'self'"
)


def build(out: Path, resources: Mapping[str, object], cache: Path, tell: Tell) -> Files:
    """`resources` holds what a server would give as JSON, such as the lessons."""
    check_replaceable(out)
    packages = fetched(cache, tell)
    tell("Starting nablab under Pyodide, and compiling it")
    python = pack_python(packages)
    files: Files = {PLOTLY: plotly_script()}

    def add(name: str, content: bytes) -> Download:
        address = f"files/{Path(name).stem}-{short_hash(content)}{Path(name).suffix}"
        files[address] = content
        return {"address": address, "size": len(content)}

    static = {f"static/{path}": content for path, content in read_files(asset_folder("static")).items()}
    static = {path: content for path, content in static.items() if not path.endswith(".d.ts")}
    static[STYLE_SHEET] = b"\n".join([static.pop(path) for path in sorted(static) if path.endswith(".css")])
    query = f"?v={short_hash(b''.join(static.values()))}"
    site: Site = {
        "worker": f"{WORKERS}workspace.js{query}",
        "bundles": [add(f"{name}.bin", content) for name, content in python.bundles.items()],
        "onUse": {path: add(path, content) for path, content in python.on_use.items()},
        "firstFrame": add("first-frame.bin", python.first_frame)["address"],
        "resources": {name: add(f"{name}.json", to_json(value))["address"] for name, value in resources.items()},
    }
    service_worker = static.pop(f"static/js/site/{SERVICE_WORKER}")
    addresses = [*files, *(path + query for path in static)]
    page = versioned_page(render_page(site), static, query)
    files |= {path: versioned_file(path, content, query) for path, content in static.items()}
    # A browser renews its copy only when the service worker changes, so that holds a hash of the page.
    offline = json.dumps({"version": short_hash(page), "addresses": addresses})
    files |= {"index.html": page, SERVICE_WORKER: f"const BUILD = {offline};\n\n".encode() + service_worker}
    files |= licences(packages) | {".nojekyll": b""}  # GitHub Pages then serves the files as they are
    replace(out, files)
    return files


def short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def versioned_page(page: str, static: Files, query: str) -> bytes:
    """An import map gives the modules their versions, so their code is the same as on a server."""
    imports = json.dumps({"imports": {f"./{path}": f"./{path}{query}" for path in static if path.endswith(".js")}})
    policy = POLICY.format(base64.b64encode(hashlib.sha256(imports.encode()).digest()).decode())
    head = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}"><script type="importmap">{imports}</script>'
    )
    page = re.sub(r'((?:href|src)="static/[^"]+)"', rf'\1{query}"', page)
    return re.sub(r"<meta charset[^>]*>", lambda charset: charset[0] + head, page, count=1).encode()


def versioned_file(path: str, content: bytes, query: str) -> bytes:
    """An import map does not reach a worker or a style sheet, so the files that those name get the version here."""
    if not (path.startswith(WORKERS) or path.endswith(".css")):
        return content
    return re.sub(rb'("\.\.?/[^"]+\.\w+)"', rb'\1%s"' % query.encode(), content)


def built_files(out: Path) -> list[str]:
    try:
        return [MANIFEST, *json.loads((out / MANIFEST).read_bytes())["files"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def check_replaceable(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; the site needs a folder")
    if out.exists() and any(out.iterdir()) and not built_files(out):
        raise InputError(f"{out} holds files that nablab site did not write; give a new or empty folder")


def replace(out: Path, files: Files) -> None:
    """Write the new build, and delete what only the last one had. Other files in the folder are left alone."""
    old = built_files(out)
    if others := [name for name in files if name not in old and (out / name).exists()]:
        raise InputError(f"{out / others[0]} was not written by nablab site, so it is not replaced")
    out.mkdir(parents=True, exist_ok=True)
    # If the writing is cut short, the next build must still know every file as its own.
    (out / MANIFEST).write_text(json.dumps({"files": sorted({*old, *files})}, indent=0))
    write_files(out, files)
    for path in [
        path for path in out.rglob("*") if path.relative_to(out).as_posix() in set(old) - {MANIFEST, *files}
    ]:
        path.unlink()
    (out / MANIFEST).write_text(json.dumps({"files": sorted(files)}, indent=0))
