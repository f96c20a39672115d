/** A network whose units have no pictures is drawn with one box for each layer, or for each group of many. */

import { counted, whole } from "../core/format.js";
import { colour, FONT, layerColour } from "../core/palette.js";
import { groupsOf } from "./groups.js";
import { shortened } from "./tiles.js";

const WIDEST = 40;
const LINE = 16; // the height of a line of text
const NAME_ROOM = 92; // a name that stands on its side is at most this long
const [NARROWEST_PITCH, GROUP_PITCH] = [LINE, 34]; // from one box to the next
const THINNEST = 2; // one dead layer among many must still show

/**
 * Draw the boxes, and return each layer's place. The dead or saturated share of a layer is grey.
 * @param {CanvasRenderingContext2D} context @param {LayerInfo[]} layers @param {LayerReading[]} readings
 * @param {{left: number, right: number, height: number}} box
 */
export function drawBoxes(context, layers, readings, { left, right, height }) {
  const fits = layers.length * NARROWEST_PITCH <= right - left;
  const names = layers.map(({ name }) => name);
  const groups = groupsOf(names, fits ? layers.length : Math.floor((right - left) / GROUP_PITCH));
  const pitch = (right - left) / groups.length;
  const places = groups.map((_, at) => left + (at + 0.5) * pitch);
  const isRoomy = pitch >= 70;
  const room = height - 2 * LINE - (isRoomy ? 0 : NAME_ROOM - LINE);
  const [middle, width] = [LINE + room / 2, Math.min((fits ? 0.55 : 0.75) * pitch, WIDEST)];
  const most = Math.log1p(Math.max(...layers.map(({ units }) => units), 1));

  const sizes = groups.map(({ members }) => Math.max(...members.map((layer) => layers[layer].units)));
  const heights = sizes.map((units) => 0.85 * room * Math.max(Math.log1p(units) / most, 0.1));

  // A pale band joins the boxes, in the order in which they are listed.
  context.beginPath();
  for (const [at, x] of places.entries()) context.lineTo(x, middle - 0.45 * heights[at]);
  for (const [at, x] of [...places.entries()].reverse()) context.lineTo(x, middle + 0.45 * heights[at]);
  Object.assign(context, { fillStyle: colour("raised") }).fill();
  Object.assign(context, { font: FONT, textBaseline: "middle" });
  return groups.flatMap(({ name, members }, at) => {
    const [tall, units, slice] = [heights[at], sizes[at], width / members.length];
    const [x, y] = [places[at] - width / 2, middle - tall / 2];
    const middles = members.map((_, order) => x + (order + 0.5) * slice);
    const outline = new Path2D();
    outline.roundRect(x, y, width, tall, Math.min(5, width / 3));
    context.save();
    context.clip(outline);
    Object.assign(context, { fillStyle: layerColour(members[0], layers.length) }).fill(outline);
    context.fillStyle = colour("edge");
    members.forEach((layer, order) => {
      const [{ dead = 0, saturated = 0 }, wide] = [readings[layer] ?? {}, Math.max(slice, THINNEST)];
      const stuck = (dead + saturated) / (layers[layer].units || 1);
      context.fillRect(middles[order] - wide / 2, y + tall * (1 - stuck), wide, tall * stuck);
    });
    context.restore();

    Object.assign(context, { fillStyle: colour("muted"), textAlign: "center" });
    const size = members.length > 1 ? `×${members.length}` : isRoomy ? counted(units, "unit") : whole(units);
    if (fits ? pitch >= 36 : members.length > 1) context.fillText(size, places[at], y - LINE / 2);
    context.fillStyle = colour("ink");
    if (isRoomy) context.fillText(fitted(name, pitch - 6), places[at], height - LINE / 2);
    else {
      context.save();
      context.translate(places[at], height - NAME_ROOM + 2);
      context.rotate(-Math.PI / 2);
      Object.assign(context, { textAlign: "right" }).fillText(fitted(name, NAME_ROOM - 8), 0, 0);
      context.restore();
    }
    return middles;
  });
}

/** The end of a module's name says the most, so its first parts go first. @param {string} name @param {number} room */
function fitted(name, room) {
  const endings = name.split(".").map((_, at, parts) => `${at ? "…" : ""}${parts.slice(at).join(".")}`);
  return endings.find((ending) => shortened(ending, room) === ending) ?? shortened(name, room);
}
