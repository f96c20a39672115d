/** The diagram's canvas and captions, and choosing a neuron in it by pointer or keyboard. */

import { button, h, setText, sharpContext } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { clamp } from "../core/numbers.js";
import { can, on, state } from "../core/state.js";
import { Readout, Watch } from "../core/watch.js";
import { drawBoxes } from "./boxes.js";
import { drawDropped, Masks } from "./dropout.js";
import { drawEdges } from "./edges.js";
import { BAND_HEIGHT, drawBand, strengthOf } from "./gradient-band.js";
import { Layout } from "./layout.js";
import { choose, chosen } from "./selection.js";
import { refill, unitStepper } from "./shape.js";
import { drawNames, drawNeurons, drawRing } from "./tiles.js";

const [HEAD, FOOT] = [28, 20]; // the heights of the captions above and below
const BAND_START = 56; // the band's name stands to the left of it
const [FOR_BUTTONS, FOR_WORDS] = [78, 132]; // the room from layer to layer that a caption needs
const LETTER = 5.6; // the width of a letter in a caption
const MOST_STEPPERS = 4; // a longer row of − and + is clutter, and the inspector has them too
const MOVES = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] };

/** Whether each unit's output can be drawn as a picture. If not, the diagram has a box for each layer. */
export const hasPictures = () => can("recipe") && ["plane", "table", "images"].includes(state.outline.data.kind);

export class Diagram {
  /** It says when units are left out, if the captions have no room to. */
  note = h("span", { class: "note" });
  /** It names the step whose dropout mask is drawn. */
  maskKey = h("span", { class: "dropped-key", "data-testid": "dropped" });
  #masks = new Masks();
  /** @type {Layout | null} */
  #layout = null;
  /** @type {import("./layout.js").Place | null} */
  #hovered = null;
  #margins = /** @type {[number, number]} */ ([0, 0]);
  /** @type {LayerReading[]} */
  #readings = [];
  #size = [0, 0];

  /** @param {HTMLSelectElement} edges what the edges show @param {HTMLElement} scale says how to read them */
  constructor(edges, scale) {
    this.edges = edges;
    this.scale = scale;
    this.canvas = h("canvas", {
      tabIndex: 0,
      role: "application",
      "aria-label": "Network diagram. Arrow keys choose a neuron, and Escape lets go of it.",
      "data-testid": "network",
      onkeydown: this.#press,
      onpointermove: (/** @type {PointerEvent} */ event) => this.#hover(this.#placeAt(event)),
      onpointerleave: () => this.#hover(null),
      onclick: this.#click,
    });
    this.captions = h("div", { class: "captions" });
    this.element = h("div", { class: "diagram" }, this.captions, this.canvas);
    this.context = sharpContext(this.canvas);

    const fields = () => {
      const { units, ends, pitch } = this.#layout ?? {};
      const side = pitch && pitch > 20 ? 28 : 14;
      const shown = /** @type {"weights" | "gradients"} */ (edges.value);
      return units ? { units, ends, side, edges: shown, around: chosen(), axes: state.picked.axes } : null;
    };
    this.watch = new Watch(this.element, "diagram", fields, this.#draw);
    this.readings = new Readout(this.element, "readings", () => ({}), this.#read);
    edges.addEventListener("change", () => this.watch.refresh());
    new ResizeObserver(([{ contentRect }]) => {
      this.#size = [Math.floor(contentRect.width), Math.floor(contentRect.height)];
      this.#arrange();
    }).observe(this.element);
    on("outline", this.#arrange);
    // A panel is saved at a larger scale, which is announced as a change of theme. A hidden canvas has no size.
    on("theme", () => this.canvas.clientWidth && Object.assign(this, { context: sharpContext(this.canvas) }));
  }

  #arrange = () => {
    const [width, height] = this.#size;
    if (!state.outline || !width) return;
    this.#layout = hasPictures() ? this.#layOut(width, height - HEAD - FOOT - BAND_HEIGHT) : null;
    this.#hovered = null;
    const top = this.#layout ? HEAD : 0;
    const size = { top: `${top}px`, width: `${this.#layout?.width ?? width}px`, height: `${height - top}px` };
    if (size.width !== this.canvas.style.width || size.height !== this.canvas.style.height) {
      Object.assign(this.canvas.style, size);
      this.context = sharpContext(this.canvas);
    }
    if (!this.#layout) for (const words of [this.captions, this.note, this.maskKey]) words.replaceChildren();
    this.watch.refresh();
    this.readings.redraw();
    this.watch.redraw();
  };

  /** Place the tiles and their captions. @param {number} width @param {number} height */
  #layOut(width, height) {
    const { data, layers } = state.outline;
    const named = Math.min(width / 5, 120);
    this.#margins = [data.kind === "table" ? named : 44, data.task === "multiclass" ? named * 0.7 : 20];
    const counts = [data.shape[0], ...layers.map((layer) => layer.units)];
    const layout = new Layout(counts, { width, height }, this.#margins);
    const captions = counts.map((count, layer) => caption(layout, layer, count, () => this.#turnPage(layer)));
    refill(this.captions, ...captions);
    this.element.classList.toggle("with-bars", layout.crowded);
    const isThinned =
      layout.width / counts.length < FOR_WORDS && layers.slice(0, -1).some(({ units }) => units > layout.units);
    setText(this.note, isThinned ? `${layout.units} units of each are shown` : "");
    return layout;
  }

  /** @param {Measurements} now */
  #read = ({ layers }) => {
    // For a moment after a change of shape, the readings may be those of the old network.
    if (layers.length !== state.outline.layers.length) return;
    this.#readings = layers;
    if (hasPictures()) return this.watch.redraw();
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (width <= BAND_START) return; // its tab has just been hidden
    const box = { left: BAND_START, right: width, height: height - BAND_HEIGHT };
    this.context.clearRect(0, 0, width, height);
    const places = drawBoxes(this.context, state.outline.layers, layers, box);
    drawBand(this.context, this.#norms, places, { ...box, top: box.height });
  };

  get #norms() {
    return this.#readings.map((layer) => layer.grad_norm);
  }

  /** @param {DiagramColumns} sent */
  #draw = (sent) => {
    const { columns, inputs } = sent;
    const [{ context }, layout, neuron] = [this, this.#layout, chosen()];
    // The pictures may be those of the old network too.
    if (!layout?.fits(columns.map(({ pictures }) => pictures.shape[0]))) return;
    const [{ blocks }, matrices] = [layout, columns.flatMap(({ edges }) => (edges ? [edges] : []))];
    const selected = neuron && { layer: neuron[0], index: neuron[1] - columns[neuron[0]].first };
    const norms = this.#norms.length === matrices.length ? this.#norms : [];
    const opacities = norms.map((norm) => Math.min(0.1 + 0.9 * (strengthOf(norm) / strengthOf(1e-3)) ** 2, 1));
    context.clearRect(0, 0, layout.width, layout.height + FOOT + BAND_HEIGHT);
    this.#masks.take(sent);
    setText(this.maskKey, this.#masks.words);
    // A gradient is that of the whole batch, so no one example's mask applies to it.
    const dropped = this.#masks.shown(columns);
    const cut = this.edges.value === "weights" ? dropped : [];
    setText(this.scale, drawEdges(context, matrices, layout, this.#hovered ?? selected, opacities, cut));
    drawNeurons(context, columns, blocks);
    drawDropped(context, dropped, blocks);
    if (norms.length) {
      const places = norms.map((_, layer) => (blocks[layer].right + blocks[layer + 1].left) / 2);
      const [left, right] = [Math.min(BAND_START, places[0]), blocks[norms.length].right];
      drawBand(context, norms, places, { left, right, top: layout.height + FOOT });
    }
    if (this.#hovered) drawRing(context, blocks[this.#hovered.layer].tiles[this.#hovered.index], "muted");
    if (selected) drawRing(context, blocks[selected.layer].tiles[selected.index], "ink");

    const { classes, task } = state.outline.data;
    const last = columns.length - 1;
    drawNames(context, blocks[0], inputs, "left", this.#margins[0]);
    if (task === "multiclass") {
      drawNames(context, blocks[last], classes.slice(columns[last].first - 1), "right", this.#margins[1]);
    }
    this.captions.querySelectorAll(".note").forEach((foot, layer) => {
      setText(foot, footnote(columns[layer], layer, this.#readings[layer - 1], layout.width / blocks.length));
    });
  };

  /** @param {MouseEvent} event */
  #placeAt({ offsetX, offsetY }) {
    return this.#layout?.find(offsetX, offsetY) ?? null;
  }

  /** @param {import("./layout.js").Place | null} place */
  #hover(place) {
    this.#hovered = place;
    this.canvas.style.cursor = place?.layer ? "pointer" : "";
    this.watch.redraw();
  }

  /** @param {MouseEvent} event */
  #click = (event) => {
    const [place, columns] = [this.#placeAt(event), this.watch.data?.columns];
    if (columns) choose(place?.layer ? [place.layer, columns[place.layer].first + place.index] : null);
  };

  /** A wide layer shows the page of its chosen unit. @param {number} layer */
  #turnPage(layer) {
    const column = this.watch.data?.columns[layer];
    if (!column) return;
    const next = column.first + column.pictures.shape[0];
    choose([layer, next > column.units ? 1 : next]);
  }

  /** @param {KeyboardEvent} event */
  #press = (event) => {
    if (event.key === "Escape") choose(null);
    const move = Reflect.get(MOVES, event.key);
    if (!move || !this.#layout) return;
    event.preventDefault();
    const [{ layers }, from] = [state.outline, chosen() ?? [0, 0]];
    const layer = clamp(from[0] + move[0], 1, layers.length);
    choose([layer, clamp(from[1] + move[1], 1, layers[layer - 1].units)]);
    this.captions.children[layer].scrollIntoView({ block: "nearest", inline: "nearest" });
  };
}

/** Make the captions above and below a layer.
 * @param {Layout} layout @param {number} layer @param {number} count @param {() => void} turnPage */
function caption({ blocks, width }, layer, count, turnPage) {
  const { left, right, tiles } = blocks[layer];
  const [isRoomy, words] = [FOR_BUTTONS, FOR_WORDS].map((room) => width / blocks.length >= room);
  const buttons = words || (isRoomy && blocks.length <= MOST_STEPPERS + 2);
  const end = layer === 0 ? ["in", "Inputs"] : layer === blocks.length - 1 && ["out", "Output"];
  const head = end ? end[Number(isRoomy)] : buttons ? unitStepper(layer, !words) : String(layer);
  const title = end ? undefined : `Layer ${layer}: ${counted(count, "unit")}`;
  const [look, more] = [{ class: words ? "note" : "note brief" }, `Show the next units of layer ${layer}`];
  const foot =
    layer && tiles.length < count
      ? button("", turnPage, { ...look, "aria-label": more, title: more })
      : h("span", look);
  return h("div", { style: `left: ${(left + right) / 2}px`, title }, h("span", {}, head), foot);
}

/** Return the longest caption that fits under a layer.
 * @param {DiagramColumn} column @param {number} layer @param {LayerReading | undefined} reading
 * @param {number} room in pixels */
function footnote({ units, first, pictures }, layer, reading, room) {
  const [shown, outline] = [pictures.shape[0], state.outline.layers[layer - 1]];
  const count = reading && outline?.stuck ? reading.dead + reading.saturated : 0;
  const range = `${whole(first)}–${whole(first + shown - 1)}`;
  const page = shown < units && `${range} of ${whole(units)}`;
  const [name, stuckWords] = [page || outline?.activation, count && `${whole(count)} ${outline.stuck}`];
  const frozen = state.outline.settings["train.frozen"].includes(layer) && "frozen";
  const joined = (/** @type {unknown[]} */ ...parts) => parts.filter(Boolean).join(" · ");
  const captions = [joined(name, frozen, stuckWords), first > 1 && range, joined(frozen, stuckWords), stuckWords];
  const fitting = captions.find((words) => words && LETTER * words.length + 14 <= room);
  return fitting || (count ? `×${count}` : page ? "⋮" : "");
}
