/** The wall holds the boundaries and losses that students chose to show. */

import { button, CROSS, h, iconButton, setText } from "../core/dom.js";
import { percent, short, whole } from "../core/format.js";
import { colour } from "../core/palette.js";
import { keptInTab } from "../core/storage.js";
import { paintField } from "../plots/field.js";

const [WIDTH, HEIGHT, EDGE] = [280, 72, 4]; // of the loss curve's canvas

/** The tiles that the teacher has taken off. They stay off through a reload or a restart. */
const takenOff = keptInTab("off the wall", /** @type {string[]} */ ([]));

class Tile {
  name = h("h4");
  picture = h("canvas", { class: "picture", role: "img", "aria-label": "Decision boundary" });
  losses = h("canvas", { width: WIDTH, height: HEIGHT, role: "img", "aria-label": "Validation loss so far" });
  numbers = h("p", { class: "note" });
  hide = iconButton("Take off the wall", CROSS, () => takeOff([...takenOff.get(), this.id]));
  /** @type {HTMLElement} */
  element = h(
    "li",
    { class: "panel" },
    h("div", {}, this.name, this.hide),
    this.picture,
    this.losses,
    this.numbers,
  );

  /** @param {string} id */
  constructor(id) {
    this.id = id;
  }

  /** @param {string} name @param {Sketch} sketch */
  show(name, { picture, classes, range, step, status, losses, validation }) {
    setText(this.name, name);
    this.picture.hidden = !picture;
    if (picture) paintField(this.picture, picture, { classes, range });
    drawLosses(this.losses, [...losses]);
    const accuracy = validation.accuracy === null ? "" : `, ${percent(validation.accuracy)} right`;
    const score = status === "diverged" ? "Diverged" : `Loss ${short(validation.loss, 2)}${accuracy}`;
    setText(this.numbers, `${score}\nat step ${whole(step)}`);
  }
}

/** The scale runs from zero to the highest loss, so that a stuck run looks flat.
 * @param {HTMLCanvasElement} canvas @param {number[]} losses */
function drawLosses(canvas, losses) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const highest = Math.max(...losses.filter(Number.isFinite), 1e-30);
  pen.reset();
  Object.assign(pen, { strokeStyle: colour("validation"), lineWidth: 3, lineJoin: "round" });
  for (const [at, loss] of losses.entries()) {
    pen.lineTo((WIDTH * at) / (losses.length - 1), HEIGHT - EDGE - ((HEIGHT - 2 * EDGE) * loss) / highest);
  }
  pen.stroke();
}

const list = h("ul", { class: "wall", "aria-label": "Wall" });
const about = h("p", { class: "note" });
const putBack = button("Put back the runs that were taken off", () => takeOff([]));
export const wall = h(
  "section",
  { class: "stack" },
  h("h3", {}, "Wall"),
  about,
  list,
  h("div", { class: "row" }, putBack),
);
/** @type {Map<string, Tile>} */
const tiles = new Map();

/** @param {Overview["wall"]} shown */
export function showWall(shown) {
  const empty = "A run appears here when its student ticks “Show my run on the wall”.";
  setText(about, shown.length ? "Each run's boundary, and its validation loss from step 0 to now." : empty);
  for (const [id, tile] of tiles) {
    if (shown.some((other) => other.id === id)) continue;
    tile.element.remove();
    tiles.delete(id);
  }
  for (const { id, name, sketch } of shown) {
    const tile = tiles.get(id) ?? new Tile(id);
    if (!tiles.has(id)) list.append(tile.element);
    tiles.set(id, tile);
    tile.show(name, sketch);
  }
  takeOff(takenOff.get());
}

/** @param {string[]} ids */
function takeOff(ids) {
  takenOff.set(ids);
  for (const [id, tile] of tiles) tile.element.hidden = ids.includes(id);
  putBack.hidden = !ids.some((id) => tiles.has(id));
}
