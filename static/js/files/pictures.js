/** The charts and the boundary as PNG files. */

import { h, slot } from "../core/dom.js";
import { colour } from "../core/palette.js";
import { boundaryImage } from "../features/boundary.js";
import { plotly } from "../plots/chart.js";

const SCALE = 2;
const [MARGIN, TITLE] = [12, 24];

/** Only what is on screen is kept up to date, so only that is offered.
 * @returns {{title: string, png: () => Promise<Blob>}[]} */
export function picturesOnScreen() {
  const boundary = slot("picture").querySelectorAll("[data-testid=boundary]");
  return [...boundary, ...document.querySelectorAll(".chart.js-plotly-plot")].filter(isOnScreen).map((element) => {
    const title = element.closest(".panel")?.querySelector("h2")?.textContent ?? "Chart";
    const image = async () => (element.matches(".chart") ? chartImage(element) : boundaryImage());
    return { title, png: async () => framed(await image(), element, title) };
  });
}

/** @param {Element} element */
function isOnScreen(element) {
  const { top, bottom, width } = element.getBoundingClientRect();
  return width > 0 && bottom > 0 && top < innerHeight;
}

/** @param {Element} chart */
async function chartImage(chart) {
  const size = { width: chart.clientWidth, height: chart.clientHeight, scale: SCALE };
  const image = h("img", {
    src: await (await plotly).toImage(/** @type {HTMLElement} */ (chart), { format: "png", ...size }),
  });
  await image.decode();
  return image;
}

/** On the page a picture has its panel's title and background, and in a file it needs them too.
 * @param {CanvasImageSource} image @param {Element} element @param {string} title @returns {Promise<Blob>} */
function framed(image, { clientWidth, clientHeight }, title) {
  const [width, height] = [clientWidth + 2 * MARGIN, clientHeight + 2 * MARGIN + TITLE];
  const canvas = h("canvas", { width: SCALE * width, height: SCALE * height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(SCALE, SCALE);
  context.fillStyle = colour("surface");
  context.fillRect(0, 0, width, height);
  context.drawImage(image, MARGIN, MARGIN + TITLE, clientWidth, clientHeight);
  context.fillStyle = colour("ink");
  context.font = "600 13px Inter, system-ui, sans-serif";
  context.fillText(title, MARGIN, MARGIN + TITLE / 2, clientWidth);
  return new Promise((resolve) => canvas.toBlob((png) => resolve(/** @type {Blob} */ (png))));
}
