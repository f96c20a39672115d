/** Starting Python in a worker, from the bundles that app/nablab/site/bundles.py packs. */

const LIBRARY = "/library";
const ABI = "2026_0"; // Pyodide checks this against its own
const EMPTY_ZIP = "data:;base64,UEsFBgAAAAAAAAAAAAAAAAAAAAAAAA=="; // the standard library is in a bundle instead
const NETWORK_IS_DOWN = 38; // Emscripten's ENETDOWN
const START = `
import gc, pathlib, sys
gc.disable()  # imports make little garbage, and looking for it slows them
from nablab.site.deferred import DeferredModules
sys.meta_path.insert(0, DeferredModules(pathlib.Path("${LIBRARY}")))
import nablab.site.worker
gc.freeze()
gc.enable()
`;

/** `onFetch` hears when the fetch of a file on use starts, and how it ends.
 * @param {PythonFiles} files @param {OnFetch} [onFetch]
 * @returns {Promise<{FS: FileSystemOfPython, module: WorkerModule}>} */
export async function startPython({ bundles, onUse }, onFetch = () => {}) {
  const [unpackedRuntime, ...libraries] = bundles.map(unpack);
  const runtime = await unpackedRuntime;
  /** @param {string} name */
  const script = (name) => import(URL.createObjectURL(new Blob([runtime[name]], { type: "text/javascript" })));
  const [{ loadPyodide }, emscripten] = await Promise.all([script("pyodide.mjs"), script("pyodide.asm.mjs")]);

  // Pyodide has no option that takes its WebAssembly, so its request for that file is answered here.
  const { fetch } = self;
  const wasm = new Response(runtime["pyodide.asm.wasm"], { headers: { "Content-Type": "application/wasm" } });
  self.fetch = async (address, options) => (`${address}`.endsWith(".asm.wasm") ? wasm : fetch(address, options));
  const pyodide = await loadPyodide({
    indexURL: "./",
    createPyodideModule: emscripten.default,
    stdLibURL: EMPTY_ZIP,
    lockFileContents: { info: { abi_version: ABI }, packages: {} },
    env: { PYTHONPATH: LIBRARY, PYDANTIC_DISABLE_PLUGINS: "1" },
    /** @param {FileSystemOfPython} FS */
    async fsInit(FS) {
      for (const files of await Promise.all(libraries))
        for (const [path, content] of Object.entries(files)) put(FS, `${LIBRARY}/${path}`, content);
      for (const [path, file] of Object.entries(onUse)) putOnUse(FS, `${LIBRARY}/${path}`, file, onFetch);
    },
  });
  self.fetch = fetch;
  Object.assign(self, { pyodide }); // for the browser's console, and for tests
  pyodide.runPython(START);
  return { FS: pyodide.FS, module: pyodide.pyimport("nablab.site.worker") };
}

/** @param {Blob} bundle @returns {Promise<Record<string, Bytes>>} */
async function unpack(bundle) {
  const bytes = await new Response(bundle.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  let end = 4 + new DataView(bytes).getUint32(0, true);
  /** @type {[string, number][]} */
  const listing = JSON.parse(new TextDecoder().decode(bytes.slice(4, end)));
  return Object.fromEntries(
    listing.map(([path, size]) => {
      end += size;
      return [path, new Uint8Array(bytes, end - size, size)];
    }),
  );
}

/** Write a file without copying its content. @param {FileSystemOfPython} FS @param {string} path @param {Bytes} content */
export function put(FS, path, content) {
  FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
  FS.writeFile(path, content, { canOwn: true });
}

/** Make a file that is fetched when it is first opened. Python cannot wait for a promise there, so the request blocks.
 * @param {FileSystemOfPython} FS @param {string} path @param {Download} file @param {OnFetch} onFetch */
function putOnUse(FS, path, { address, size }, onFetch) {
  put(FS, path, new Uint8Array());
  const node = FS.analyzePath(path).object;
  const ordinary = node.stream_ops;
  function open() {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "arraybuffer" });
    request.open("GET", address, false);
    onFetch("started", size);
    try {
      request.send();
    } catch {
      // The check below reports it.
    }
    const hasCome = request.response?.byteLength === size;
    onFetch(hasCome ? "done" : "failed", size);
    if (!hasCome) throw new FS.ErrnoError(NETWORK_IS_DOWN);
    node.stream_ops = ordinary;
    put(FS, path, new Uint8Array(request.response));
  }
  node.stream_ops = { ...ordinary, open };
}

/** Copy Python's bytes, and free them. @param {PythonBytes} bytes */
export function takeBytes(bytes) {
  const copy = bytes.toJs();
  bytes.destroy();
  return copy;
}
