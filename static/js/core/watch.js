/** A watch asks the workspace for a view. A view is computed only while its element is on screen. */

import { Refusal, tell } from "./connection.js";
import { whenSeen } from "./dom.js";
import { paint, paintCalmly } from "./painter.js";
import { on, state } from "./state.js";

/** @type {Set<{key: string, redraw(): void, refresh(): void}>} */
const watches = new Set();
/** The latest part for each key that is asked for. @type {Map<string, Partial<ViewData & ViewFailure>>} */
const latest = new Map();
let asked = "";

/** @template {keyof Views} Name @template {Views[Name]["fields"]} Fields */
export class Watch {
  key = "";
  paint = paint;
  /** Those of its elements that are on screen. @type {Set<Element>} */
  #seen = new Set();

  /**
   * @param {Element | Element[]} elements are the panels that show it
   * @param {Name} view
   * @param {() => Exactly<Fields, Views[Name]["fields"]> | null} fields is called again after each new outline or
   *   pick. It returns null while the view is not wanted.
   * @param {(data: Views[Name]["result"]) => void} draw called in an animation frame with new data, and when the theme changes
   * @param {(message: string) => void} [refused] called if the server cannot compute it
   */
  constructor(elements, view, fields, draw, refused = () => {}) {
    this.view = view;
    this.fields = fields;
    this.redraw = () => this.paint(show);
    const show = () => {
      const part = latest.get(this.key);
      if (part?.error) refused(part.error);
      else if (part) draw(/** @type {Views[Name]["result"]} */ (part.data));
    };
    watches.add(this);
    this.unobservers = [elements].flat().map((element) =>
      whenSeen(element, (seen) => {
        if (seen) this.#seen.add(element);
        else this.#seen.delete(element);
        this.refresh();
      }),
    );
  }

  get data() {
    return /** @type {Views[Name]["result"] | undefined} */ (latest.get(this.key)?.data);
  }

  /** The step that the data are of. While a run trains, a costly view is behind the others. */
  get step() {
    return latest.get(this.key)?.step ?? 0;
  }

  /** The seconds that a costly view rests between updates, or 0. @returns {number} */
  get rest() {
    return latest.get(this.key)?.rest ?? 0;
  }

  /** Call this when what `fields` gives has changed. */
  refresh() {
    const fields = this.#seen.size && state.outline ? this.fields() : null;
    const key = fields ? JSON.stringify([this.view, fields]) : "";
    if (key !== this.key) this.redraw();
    this.key = key;
    queueMicrotask(ask);
  }

  stop() {
    for (const unobserve of this.unobservers) unobserve();
    watches.delete(this);
    ask();
  }
}

/** A readout is a watch whose numbers are written out. All change in the same frame, so those of one view agree.
 * @template {keyof Views} Name @template {Views[Name]["fields"]} Fields @extends {Watch<Name, Fields>} */
export class Readout extends Watch {
  paint = paintCalmly;
}

/** Get a view once, as for a file. It rejects with a `Refusal`.
 * @template {keyof Views} Name @param {Name} view @param {Views[Name]["fields"]} fields
 * @returns {Promise<Views[Name]["result"]>} */
export function viewOnce(view, fields) {
  if (state.connection !== "open")
    return Promise.reject(new Refusal("the server cannot be reached", "Disconnected"));
  /** @type {{stop(): void}} */
  let watch;
  return new Promise((resolve, reject) => {
    const asked = /** @type {() => never} */ (() => fields);
    watch = new Watch(document.body, view, asked, resolve, (message) => reject(new Refusal(message, "InputError")));
  }).finally(() => watch.stop());
}

/** Watch a view of each run that is on the charts. The map that is returned has the watches, by run.
 * @template {keyof Views} Name @param {Element} element @param {Name} view
 * @param {(run: LoggedRun) => boolean} isWanted @param {() => void} draw */
export function watchCharted(element, view, isWanted, draw) {
  /** @type {Map<number, Watch<Name, Views[Name]["fields"]>>} */
  const byRun = new Map();
  on("outline", () => {
    const charted = state.outline.runs.filter((run) => run.charted).map(({ id }) => id);
    for (const [id, watch] of byRun) {
      if (charted.includes(id)) continue;
      watch.stop();
      byRun.delete(id);
    }
    for (const id of charted.filter((each) => !byRun.has(each))) {
      const fields = () => (state.outline.runs.some((run) => run.id === id && isWanted(run)) ? { run: id } : null);
      byRun.set(id, new Watch(element, view, /** @type {() => never} */ (fields), draw));
    }
  });
  return byRun;
}

function ask() {
  const views = [...new Set([...watches].map((watch) => watch.key).filter(Boolean))].sort();
  const message = { views, visible: !document.hidden };
  if (JSON.stringify(message) === asked) return;
  asked = JSON.stringify(message);
  for (const key of latest.keys()) if (!views.includes(key)) latest.delete(key);
  tell("watch", message);
}

on("view", (part) => {
  for (const watch of watches) {
    if (watch.key !== part.key) continue;
    latest.set(part.key, part);
    watch.redraw();
  }
});
on(["outline", "picked"], () => {
  for (const watch of watches) watch.refresh();
});
on("theme", () => {
  for (const watch of watches) watch.redraw();
});
on("connection", () => {
  asked = "";
  ask();
});
document.addEventListener("visibilitychange", ask);
