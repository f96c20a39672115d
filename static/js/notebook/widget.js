/** anywidget runs this in a notebook. It builds the page in an iframe from files that the kernel sends, and then
 * passes messages between the two. It is sent as one text, so it can import nothing. */

/** @typedef {Map<string, string>} Addresses the blob address of each of the page's files */

const BASE = "nablab:/"; // the page's modules have addresses under this, which an import map resolves
const RELATIVE = /\b(from |import |import\(|url\()"(\.\.?\/[^"]+)"/g;
/** @type {Record<string, string>} */
const TYPES = { js: "text/javascript", css: "text/css", svg: "image/svg+xml", woff2: "font/woff2" };
const LAYOUT_WIDTH = 1100; // in less than this, the page stacks its panels
const SMALLEST_ZOOM = 0.7;
const ANSWER_MS = 5000;

/** Each widget loads this module anew, so the files that they share are kept on the window.
 * @type {Map<string, Promise<Addresses>>} */
const editions = Reflect.get(window, "nablabFiles") ?? new Map();
Reflect.set(window, "nablabFiles", editions);

const newName = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

/** Hear the kernel's messages for one name. Return the function that stops this.
 * @param {WidgetModel} model @param {string} name @param {(message: FromKernel) => void} hear */
function listen(model, name, hear) {
  /** @param {FromKernel & {viewer: string}} message @param {DataView[]} buffers */
  const onMessage = (message, [view] = []) => {
    if (message.viewer !== name) return;
    const bytes = view ? new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice() : new Uint8Array();
    hear({ ...message, content: bytes.buffer });
  };
  model.on("msg:custom", onMessage);
  return () => model.off("msg:custom", onMessage);
}

/** @param {WidgetModel} model @param {"page" | "files"} kind @returns {Promise<FromKernel>} */
function ask(model, kind) {
  const viewer = newName();
  return new Promise((resolve) => {
    const stop = listen(model, viewer, (message) => {
      stop();
      resolve(message);
    });
    model.send({ viewer, kind });
  });
}

/** A module at a blob address cannot import by a relative path, so each such path is made absolute.
 * @param {FromKernel} files */
async function unpack({ sizes = {}, content }) {
  const all = await new Response(
    new Blob([content]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).arrayBuffer();
  let end = 0;
  const files = Object.entries(sizes).map(([path, size]) => {
    end += size;
    return { path, bytes: all.slice(end - size, end), type: TYPES[path.split(".").at(-1) ?? ""] };
  });
  /** @type {Addresses} */
  const addresses = new Map();
  // A style sheet has no import map, so the fonts that it names must have their addresses first.
  for (const { path, bytes, type } of files.sort((a, b) => +(a.type === TYPES.css) - +(b.type === TYPES.css))) {
    /** @param {string} _ @param {string} before @param {string} relative */
    const absolute = (_, before, relative) => {
      const { href } = new URL(relative, BASE + path);
      return `${before}"${type === TYPES.css ? addresses.get(href.slice(BASE.length)) : href}"`;
    };
    const isOwnText = /^static\/(js|css)\//.test(path);
    const body = isOwnText ? new TextDecoder().decode(bytes).replace(RELATIVE, absolute) : bytes;
    addresses.set(path, URL.createObjectURL(new Blob([body], { type: `${type}; charset=utf-8` })));
  }
  return addresses;
}

/** @param {string} html the page, as a server would give it @param {Addresses} addresses */
function pageFrom(html, addresses) {
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const name of ["src", "href"]) {
    for (const element of page.querySelectorAll(`[${name}^="static/"]`)) {
      element.setAttribute(name, addresses.get(element.getAttribute(name) ?? "") ?? "");
    }
  }
  const imports = Object.fromEntries([...addresses].map(([path, address]) => [BASE + path, address]));
  const map = Object.assign(page.createElement("script"), { type: "importmap", text: JSON.stringify({ imports }) });
  page.head.prepend(map);

  const script = /** @type {HTMLScriptElement} */ (page.getElementById("boot"));
  /** @type {Boot} */
  const boot = JSON.parse(script.text);
  boot.plotly = addresses.get(boot.plotly) ?? "";
  boot.features = boot.features.map((path) => BASE + path);
  boot.firstFeatures = boot.firstFeatures.map((path) => BASE + path);
  script.text = JSON.stringify(boot).replaceAll("<", "\\u003c");

  const { dataset } = page.documentElement;
  dataset.notebook = "";
  const isLight = document.body.dataset.jpThemeLight;
  if (isLight) dataset.theme = isLight === "true" ? "light" : "dark";
  return `<!doctype html>${page.documentElement.outerHTML}`;
}

/** Pass messages between a page and the kernel. Return the function that ends this.
 * @param {WidgetModel} model @param {MessagePort} port */
function relay(model, port) {
  const viewer = newName();
  const stop = listen(model, viewer, (message) => port.postMessage(message, [message.content]));
  port.onmessage = ({ data: { content, ...fields } }) =>
    model.send({ ...fields, viewer }, undefined, content ? [content] : []);
  return () => {
    stop();
    port.close();
    model.send({ viewer, kind: "close" });
  };
}

/** A cell is narrower than a screen. The page is drawn a little smaller, if that lets it keep its usual layout.
 * @param {HTMLElement} box @param {HTMLIFrameElement} frame */
function fit(box, frame) {
  const share = box.clientWidth / LAYOUT_WIDTH;
  const zoom = share >= SMALLEST_ZOOM && share < 1 ? share : 1;
  const [width, height] = [zoom < 1 ? LAYOUT_WIDTH : box.clientWidth, box.clientHeight / zoom];
  if (!width) return; // the output is hidden
  frame.style.cssText = `position: absolute; border: 0; width: ${width}px; height: ${height}px; max-width: none;
    transform: scale(${zoom}); transform-origin: 0 0`;
}

/** @param {{model: WidgetModel, el: HTMLElement}} view */
function render({ model, el }) {
  const box = el.appendChild(document.createElement("div"));
  box.style.cssText = `position: relative; overflow: hidden; height: ${model.get("height")}px`;
  box.textContent = "Loading nablab…";
  const waiting = setTimeout(() => {
    box.textContent = "nablab is waiting for the kernel. If no cell is running, run this one again.";
  }, ANSWER_MS);
  const frame = Object.assign(document.createElement("iframe"), { title: "nablab" });
  frame.allow = "fullscreen; clipboard-write";
  const resizing = new ResizeObserver(() => fit(box, frame));
  resizing.observe(box);

  let endRelay = () => {};
  // An iframe loads again when its cell is moved, so this can happen more than once.
  frame.addEventListener("nablab", (event) => {
    endRelay();
    endRelay = relay(model, /** @type {CustomEvent<MessagePort>} */ (event).detail);
  });

  ask(model, "page").then(async ({ content }) => {
    // The files are asked for only now, since a kernel that is gone would leave every later page waiting for them.
    const edition = model.get("edition");
    const files = editions.get(edition) ?? ask(model, "files").then(unpack);
    editions.set(edition, files);
    frame.srcdoc = pageFrom(new TextDecoder().decode(content), await files);
    clearTimeout(waiting);
    box.replaceChildren(frame);
  });
  return () => {
    clearTimeout(waiting);
    resizing.disconnect();
    box.remove();
    endRelay();
  };
}

export default { render };
