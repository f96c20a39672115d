/** A model with two parameters, so its whole loss surface can be seen, and optimisers that race across it. */

import { textBox } from "../controls/widgets.js";
import { choiceLabel } from "../core/boot.js";
import { button, cells, errorLine, h, row, setText, swatch } from "../core/dom.js";
import { counted, exact, readNumber, sentence, short } from "../core/format.js";
import { paint } from "../core/painter.js";
import { on } from "../core/state.js";
import { keptInTab } from "../core/storage.js";
import { Watch } from "../core/watch.js";
import { panel } from "../panels/registry.js";
import { paintLosses } from "../plots/contours.js";
import { Plane, pairs } from "../plots/plane.js";
import { placer } from "../plots/scatter.js";
import { drawPaths, RACERS, racerColour, squareRanges } from "./paths.js";
import { StartHandle } from "./start.js";

/** @typedef {Required<Omit<Views["descents"]["fields"], "run">>} Race */

const LINE = ["weight w", "bias b"];
/** tests/engine/test_landscape.py checks what these say. @type {Record<Race["surface"], [string, string[], string]>} */
const SURFACES = {
  bowl: [
    "Round bowl",
    LINE,
    "y = wx + b, with x scaled to mean 0 and spread 1. Downhill points at the bottom, so SGD can get there in one step.",
  ],
  valley: [
    "Narrow valley",
    LINE,
    "The same fit with x ten times larger. SGD zig-zags across and crawls along. RMSProp and Adam scale each parameter's step separately.",
  ],
  slanted: [
    "Slanted valley",
    LINE,
    "The same fit with 3 added to x. Scaling each parameter cannot straighten this valley, so RMSProp is slow. Momentum still helps.",
  ],
  saddle: [
    "Saddle",
    ["weight w₁", "weight w₂"],
    "y = w₂w₁x. The gradient is 0 at the centre, which is no minimum. A path that comes close stalls there, and then slides off.",
  ],
  plateau: [
    "Plateau",
    LINE,
    "y = tanh(wx + b), started where tanh is flat. The gradient is tiny, so SGD hardly moves. Adam divides by the gradient's size, and crosses.",
  ],
};
const STEPS = 200;
const STEPS_A_SECOND = 12;

const stored = keptInTab(
  "two parameters",
  /** @type {Race} */ ({
    surface: "valley",
    start: null,
    rates: { sgd: null, momentum: null, adam: null },
    beta: 0.8,
  }),
);
let wanted = stored.get();
/** The race that is asked for. During a drag it lags, because a view that is replaced too soon never arrives. */
let asked = wanted;

const plane = new Plane("Contours of the loss over two parameters, and the paths across them");
plane.element.classList.add("square");
const handle = new StartHandle(plane.pictures, (start) => choose({ start }));
const surface = h(
  "select",
  { "aria-label": "Which surface", onchange: chooseSurface },
  Object.entries(SURFACES).map(([value, [name]]) => h("option", { value }, name)),
);
const about = h("p", { class: "note" });
const problem = errorLine();
const racers = Object.keys(RACERS).map(racer);
const beta = textBox({ onchange: () => typed(beta, 0.999, (value) => choose({ beta: value })) });
const step = h("input", {
  type: "range",
  max: STEPS,
  value: 4,
  "aria-label": "Step along the paths",
  oninput: stop,
});
const stepNumber = h("span", { class: "note step-number" });
const animate = button("Animate", () => (animation ? stop() : play()));
const table = h(
  "table",
  {},
  cells("th", ["Optimiser", "Rate", "At the bottom"]),
  racers.map((each) => each.row),
);
const choices = h(
  "div",
  { class: "stack race-choices" },
  row(surface, h("label", { class: "row" }, "Momentum's β", beta)),
  about,
  table,
  row(
    button("Best rate for each", () => setRates(null)),
    button("First rate for all", () => setRates(shown[0]?.rate ?? null)),
  ),
  problem,
);
const key = h(
  "p",
  { class: "note" },
  "The next step, enlarged: ⇢ momentum, then → the gradient's push. A dotted arrow is plain downhill.",
);
const picture = h("div", { class: "stack race-picture" }, plane.element, row(animate, step, stepNumber), key);
const card = panel("two_parameters", "Optimisers on a surface", h("div", { class: "race" }, picture, choices));
export const twoParametersPanel = card.element;

/** The latest paths stay on screen until the next arrive. @type {Descent[]} */
let shown = [];
let animation = 0;
const contours = new Watch(card.element, "surface_contours", () => ({ surface: wanted.surface }), showContours);
const descents = new Watch(card.element, "descents", () => asked, showDescents, refuse);
new ResizeObserver(contours.redraw).observe(plane.pictures);
on("theme", () => paint(draw));
card.numbers = () => [
  ["optimiser", "rate", "step", ...SURFACES[wanted.surface][1], "loss"],
  ...shown.flatMap(({ optimiser, rate, path, losses }) =>
    pairs(path).map((place, at) => [optimiser, rate, at, ...place, losses[at]]),
  ),
];
showChoices();

/** @param {string} name */
function racer(name) {
  const title = choiceLabel("train.optimizer", name);
  const tick = h("input", {
    type: "checkbox",
    "aria-label": `Show ${title}'s path`,
    onchange: () => setRate(null),
  });
  const rate = textBox({
    placeholder: "best",
    "aria-label": `${title}'s rate`,
    onchange: () => typed(rate, 1e6, setRate),
  });
  const result = h("span");
  /** @param {number | null} value */
  function setRate(value) {
    const { [name]: _, ...others } = wanted.rates;
    choose({ rates: tick.checked || value !== null ? { ...others, [name]: value } : others });
  }
  const named = h("label", { class: "row" }, tick, swatch(racerColour(name)), title);
  return { name, tick, rate, result, row: cells("td", [named, rate, result]) };
}

/** @param {HTMLInputElement} box @param {number} most @param {(value: number) => void} use */
function typed(box, most, use) {
  try {
    const value = readNumber(box.value);
    if (value < 0 || value > most) throw new RangeError(`should be from 0 to ${exact(most)}`);
    use(value);
  } catch (error) {
    setText(problem, `${box.ariaLabel ?? "β"} ${/** @type {RangeError} */ (error).message}.`);
  }
}

/** @param {number | null} rate */
const setRates = (rate) => choose({ rates: mapped(rate) });

/** @param {number | null} rate */
const mapped = (rate) => Object.fromEntries(Object.keys(wanted.rates).map((name) => [name, rate]));

function chooseSurface() {
  shown = [];
  choose({ surface: /** @type {Race["surface"]} */ (surface.value), start: null, rates: mapped(null) }, true);
  contours.refresh();
}

/** @param {Partial<Race>} choices */
function choose(choices, isUrgent = !choices.start) {
  wanted = { ...wanted, ...choices };
  stored.set(wanted);
  showChoices();
  if (isUrgent || descents.data) ask();
}

function ask() {
  asked = wanted;
  descents.refresh();
  descents.redraw();
}

function showChoices() {
  surface.value = wanted.surface;
  beta.value = exact(wanted.beta);
  setText(about, SURFACES[wanted.surface][2]);
  setText(problem, "");
  for (const { name, tick } of racers) tick.checked = name in wanted.rates;
}

/** @param {Contours} found */
function showContours({ losses, reach, start, best, bottom }) {
  const ranges = squareRanges(reach);
  plane.setAxes(ranges, SURFACES[wanted.surface][1]);
  // Most paths run between the start and the bottom, so the labels keep away from there.
  const between = (/** @type {number} */ share) => best.map((value, axis) => value + share * (start[axis] - value));
  const place = placer(plane.back, ranges);
  paintLosses(
    plane.back,
    losses,
    [0, 0.2, 0.4, 0.6, 0.8, 1].map(between).map(([x, y]) => place(x, y)),
  );
  handle.show(wanted.start ?? start, reach);
  setText(card.note, `The bottom is a loss that stays under ${short(bottom)}`);
  draw();
}

/** @param {Descent[]} found */
function showDescents(found) {
  shown = racers.flatMap(({ name }) => found.filter(({ optimiser }) => optimiser === name));
  for (const { name, rate, result } of racers) {
    const own = shown.find(({ optimiser }) => optimiser === name);
    const text = own ? exact(own.rate) : "";
    if (rate.dataset.shown !== text || rate !== document.activeElement) rate.value = rate.dataset.shown = text;
    setText(result, own ? outcome(own) : "");
  }
  draw();
  if (asked !== wanted) ask();
}

/** @param {string} message */
function refuse(message) {
  setText(problem, sentence(message));
}

/** @param {Descent} descent */
function outcome({ arrival, losses }) {
  if (arrival !== null) return `in ${counted(arrival, "step")}`;
  return losses[STEPS] < 1e6 ? `no: loss ${short(losses[STEPS], 2)}` : "no: it explodes";
}

function draw() {
  setText(stepNumber, `step ${step.value}`);
  if (contours.data) drawPaths(plane.front, shown, contours.data.reach, step.valueAsNumber);
}

function play() {
  const [started, last] = [performance.now(), Math.max(0, ...shown.map(({ arrival }) => arrival ?? STEPS))];
  const advance = () => {
    // It speeds up, since the first steps hold most of what there is to see.
    const seconds = (performance.now() - started) / 1000;
    const due = Math.min(Math.floor(STEPS_A_SECOND * seconds * (0.3 + seconds / 8)), last);
    if (due !== step.valueAsNumber) {
      step.valueAsNumber = due;
      draw();
    }
    if (step.valueAsNumber < last) animation = requestAnimationFrame(advance);
    else stop();
  };
  setText(animate, "Hold still");
  advance();
}

function stop() {
  cancelAnimationFrame(animation);
  animation = 0;
  setText(animate, "Animate");
  paint(draw);
}
