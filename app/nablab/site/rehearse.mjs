// The builder runs rehearsal.py under Node with this script, since only Pyodide's Python can make its bytecode.

import { pathToFileURL } from "node:url";

const [packages, work] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${packages}/pyodide/pyodide.mjs`));
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/packages", packages);
pyodide.mountNodeFS("/build", work);
try {
  pyodide.runPython(pyodide.FS.readFile("/build/rehearsal.py", { encoding: "utf8" }));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
