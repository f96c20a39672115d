/** Any panel can be saved: its picture as SVG or PNG, and its numbers as CSV. */

import { h } from "../core/dom.js";
import { paintInTurn } from "../core/painter.js";
import { emit } from "../core/state.js";
import { csvFile, csvText, tableRows } from "../files/csv.js";
import { embeddedFonts, snapshot } from "../files/snapshot.js";

/** @typedef {import("./registry.js").Panel} Panel */

const SCALE = 3; // a PNG has this many pixels for each of the page's, which is enough for print
const LONGEST_SIDE = 8192; // every browser can make a canvas of this size

/** @type {Record<"svg" | "png" | "csv", (panel: Panel) => Promise<Blob>>} */
export const FORMATS = {
  png: async (panel) => pngOf(await pictureOf(panel)),
  svg: async (panel) => svgFile(await pictureOf(panel)),
  csv: async (panel) => csvFile(csvText(await (panel.numbers?.() ?? tableRows(panel.element)))),
};

/** The panel's canvases are first drawn again at the file's resolution, and a small chart at a larger size.
 * @param {Panel} panel */
async function pictureOf({ element }) {
  const fonts = await embeddedFonts().catch(() => ""); // with no connection, the picture has another font
  element.dataset.scale = String(SCALE);
  emit("theme"); // whatever draws hears this
  try {
    // A new size is heard of at the end of one frame, and drawn in the next.
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => paintInTurn(() => resolve(null))); // the charts' turns come before this one
    return snapshot(element, SCALE, fonts);
  } finally {
    delete element.dataset.scale;
    emit("theme");
  }
}

/** @param {{text: string}} picture */
const svgFile = ({ text }) => new Blob([text], { type: "image/svg+xml" });

/** @param {ReturnType<typeof snapshot>} picture @returns {Promise<Blob>} */
async function pngOf(picture) {
  const image = h("img", { src: URL.createObjectURL(svgFile(picture)) });
  await image.decode();
  const scale = Math.min(SCALE, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const canvas = h("canvas", { width: scale * picture.width, height: scale * picture.height });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob((png) => resolve(/** @type {Blob} */ (png))));
}
