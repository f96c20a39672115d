/** The diagram's neurons: a picture in each, a cross on those that are stuck, and names at the ends. */

import { h } from "../core/dom.js";
import { colour, FONT, pixel, signedColour, theme } from "../core/palette.js";
import { middle } from "./layout.js";

/** @typedef {import("./layout.js").Block} Block */

/** Each layer has a sprite sheet, which holds its pictures one under another. @type {HTMLCanvasElement[]} */
const sheets = [];

/** @param {CanvasRenderingContext2D} context @param {DiagramColumn[]} columns @param {Block[]} blocks */
export function drawNeurons(context, columns, blocks) {
  const [frames, greyed, crosses] = [new Path2D(), new Path2D(), new Path2D()];
  columns.forEach(({ pictures, first, stuck }, layer) => {
    const [, height, width] = pictures.shape;
    sheets[layer] ??= h("canvas");
    paintSheet(sheets[layer], pictures);
    // Smoothing would blend a picture of a few pixels with its neighbours on the sheet.
    context.imageSmoothingEnabled = Math.min(width, height) > 8;
    blocks[layer].tiles.forEach(({ x, y, size }, index) => {
      context.drawImage(sheets[layer], 0, index * height, width, height, x, y, size, size);
      frames.roundRect(x, y, size, size, Math.min(size / 8, 3));
      if (!stuck?.[first - 1 + index]) return;
      greyed.rect(x, y, size, size);
      const [near, far] = [0.3 * size, 0.7 * size];
      crosses.addPath(
        new Path2D(`M${x + near},${y + near}L${x + far},${y + far}M${x + far},${y + near}L${x + near},${y + far}`),
      );
    });
  });
  // A healthy network has a few stuck units, so they are grey and not red.
  Object.assign(context, { globalAlpha: 0.8, fillStyle: colour("line") }).fill(greyed);
  Object.assign(context, { globalAlpha: 1, lineWidth: 1.2, strokeStyle: colour("edge") }).stroke(frames);
  Object.assign(context, { lineWidth: 1.4, strokeStyle: colour("muted") }).stroke(crosses);
}

/** @param {CanvasRenderingContext2D} context @param {import("./layout.js").Tile} tile @param {string} name */
export function drawRing(context, { x, y, size }, name) {
  Object.assign(context, { lineWidth: 2, strokeStyle: colour(name) }).strokeRect(x, y, size, size);
}

/** Write names beside a block, and shorten those that do not fit.
 * @param {CanvasRenderingContext2D} context @param {Block} block @param {string[]} names @param {"left" | "right"} side @param {number} room */
export function drawNames(context, { left, right, tiles }, names, side, room) {
  const textAlign = side === "left" ? "right" : "left";
  Object.assign(context, { font: FONT, textAlign, textBaseline: "middle" });
  context.fillStyle = colour("muted");
  tiles.forEach((tile, index) => {
    const text = shortened(names[index] ?? "", room - 6);
    context.fillText(text, side === "left" ? left - 5 : right + 5, middle(tile), room - 6);
  });
}

/** Cut the middle out of a name that is too long for its room, in pixels. @param {string} name @param {number} room */
export function shortened(name, room) {
  const letters = Math.floor(room / 5.6);
  return name.length > letters ? `${name.slice(0, letters / 2 - 1)}…${name.slice(-letters / 2)}` : name;
}

/** @param {HTMLCanvasElement} sheet @param {NumberArray} pictures */
function paintSheet(sheet, pictures) {
  const [count, height, width] = pictures.shape;
  if (sheet.width !== width || sheet.height !== count * height)
    Object.assign(sheet, { width, height: count * height });
  const [image, colours] = [new ImageData(width, count * height), shades()];
  const pixels = new Uint32Array(image.data.buffer);
  for (let at = 0; at < pixels.length; at++) pixels[at] = colours[pictures[at]];
  sheet.getContext("2d")?.putImageData(image, 0, 0);
}

/** @type {Record<string, Uint32Array>} */
const shadesByTheme = {};

/** The colour of each byte. Small values are deepened, so that where a unit turns on shows clearly. */
function shades() {
  shadesByTheme[theme()] ??= Uint32Array.from({ length: 256 }, (_, level) =>
    pixel(signedColour(0.9 * Math.sign(level - 128) * (Math.abs(level - 128) / 127) ** 0.7)),
  );
  return shadesByTheme[theme()];
}
