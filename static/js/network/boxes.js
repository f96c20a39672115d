/** A network whose units have no pictures is drawn with one box for each layer. */

import { counted, whole } from "../core/format.js";
import { colour, layerColour } from "../core/palette.js";
import { FONT, shortened } from "./tiles.js";

const WIDEST = 40;
const LINE = 16; // the height of a line of text
const NAME_ROOM = 84; // a name that stands on its side is at most this long

/**
 * Draw the boxes, and return the middle of each. The dead or saturated share of a box is grey.
 * @param {CanvasRenderingContext2D} context @param {LayerInfo[]} layers @param {LayerReading[]} readings
 * @param {{left: number, right: number, height: number}} box
 */
export function drawBoxes(context, layers, readings, { left, right, height }) {
  const pitch = (right - left) / layers.length;
  const places = layers.map((_, at) => left + (at + 0.5) * pitch);
  const isRoomy = pitch >= 70;
  const room = height - 2 * LINE - (isRoomy ? 0 : NAME_ROOM - LINE);
  const [middle, width] = [LINE + room / 2, Math.min(0.55 * pitch, WIDEST)];
  const most = Math.log1p(Math.max(...layers.map(({ units }) => units), 1));
  const namedEvery = Math.ceil(LINE / pitch);

  const heights = layers.map(({ units }) => 0.85 * room * Math.max(Math.log1p(units) / most, 0.1));

  // A pale band joins the boxes, in the order in which they are listed.
  context.beginPath();
  for (const [at, x] of places.entries()) context.lineTo(x, middle - 0.45 * heights[at]);
  for (const [at, x] of [...places.entries()].reverse()) context.lineTo(x, middle + 0.45 * heights[at]);
  Object.assign(context, { fillStyle: colour("raised") }).fill();
  Object.assign(context, { font: FONT, textBaseline: "middle" });
  layers.forEach(({ name, units }, at) => {
    const tall = heights[at];
    const [x, y] = [places[at] - width / 2, middle - tall / 2];
    const stuck = readings[at] ? (readings[at].dead + readings[at].saturated) / (units || 1) : 0;
    const outline = new Path2D();
    outline.roundRect(x, y, width, tall, Math.min(5, width / 3));
    context.save();
    context.clip(outline);
    Object.assign(context, { fillStyle: layerColour(at, layers.length) }).fill(outline);
    Object.assign(context, { fillStyle: colour("edge") }).fillRect(x, y + tall * (1 - stuck), width, tall * stuck);
    context.restore();

    Object.assign(context, { fillStyle: colour("muted"), textAlign: "center" });
    if (pitch >= 36) context.fillText(isRoomy ? counted(units, "unit") : whole(units), places[at], y - LINE / 2);
    context.fillStyle = colour("ink");
    if (isRoomy) context.fillText(shortened(name, pitch - 6), places[at], height - LINE / 2);
    else if (at % namedEvery === 0) {
      context.save();
      context.translate(places[at], height - NAME_ROOM + 2);
      context.rotate(-Math.PI / 2);
      Object.assign(context, { textAlign: "right" }).fillText(shortened(name, NAME_ROOM - 4), 0, 0);
      context.restore();
    }
  });
  return places;
}
