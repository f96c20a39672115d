/** A panel is copied into plain SVG: boxes, text and images. Any program can show that, and none shows HTML in SVG. */

import { h, svg, withAttributes } from "../core/dom.js";

/** A picture has no use for controls, or for Plotly's invisible layers. */
const LEFT_OUT = `.menu, .unzoom, .unseen, #leave-fill, .row > button, .stepper button, .sweep-axis > button, progress, input[type=range],
  input:placeholder-shown, .run-card [type=checkbox], details:not([open]) > :not(summary), .draglayer, .hoverlayer, .zoomlayer`;
/** A drawing takes these from the style sheets, which its file will not have. */
const INHERITED = `fill fill-opacity stroke stroke-opacity stroke-width stroke-dasharray stroke-linecap font-size
  font-weight font-style text-anchor dominant-baseline visibility`.split(/\s+/);
const SIDES = /** @type {const} */ (["Top", "Right", "Bottom", "Left"]);
/** XML cannot hold these characters, and a user's text may. */
const NOT_XML = /(?![\t\n\r])[\p{Cc}\p{Cs}\ufffe\uffff]/gu;

const pen = /** @type {CanvasRenderingContext2D} */ (h("canvas").getContext("2d", { willReadFrequently: true }));

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/** Return a panel's picture as the text of an SVG file, with its size.
 * @param {HTMLElement} panel @param {number} scale how many of an image's pixels go into one of the page's
 * @param {string} fonts style rules that hold the page's fonts */
export function snapshot(panel, scale, fonts) {
  const restore = unscroll(panel);
  try {
    const copier = new Copier(panel, scale);
    const [width, height] = [panel.offsetWidth, panel.offsetHeight];
    const { fontFamily, backgroundColor } = getComputedStyle(panel);
    const root = svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": fontFamily });
    root.setAttribute("xml:space", "preserve");
    root.append(
      svg("style", {}, fonts),
      svg("rect", { width, height, ...paint("fill", backgroundColor) }),
      ...copier.children(panel),
    );
    return { text: new XMLSerializer().serializeToString(root).replace(NOT_XML, "\ufffd"), width, height };
  } finally {
    restore();
  }
}

/** Return the page's font rules with the fonts' own bytes in them, since a picture can fetch nothing. */
export async function embeddedFonts() {
  const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
  const embedded = rules
    .filter((rule) => rule instanceof CSSFontFaceRule)
    .map(async ({ cssText, parentStyleSheet }) => {
      const address = cssText.split('url("')[1].split('"')[0];
      const response = await fetch(new URL(address, parentStyleSheet?.href ?? ""));
      const bytes = Array.from(new Uint8Array(await response.arrayBuffer()), (byte) => String.fromCharCode(byte));
      return cssText.replace(address, `data:font/woff2;base64,${btoa(bytes.join(""))}`);
    });
  return (await Promise.all(embedded)).join("\n");
}

/** Enlarge a panel until nothing in it needs scrolling. Return the function that undoes this.
 * @param {HTMLElement} panel */
function unscroll(panel) {
  const all = [panel, .../** @type {NodeListOf<HTMLElement>} */ (panel.querySelectorAll("div"))];
  const boxes = all.filter((each) => /auto|scroll/.test(getComputedStyle(each).overflow) && !each.closest(".menu"));
  const before = [...new Set([panel, ...boxes])].map((each) => ({
    each,
    style: each.style.cssText,
    place: { top: each.scrollTop, left: each.scrollLeft },
  }));
  /** @param {HTMLElement} each @param {number} right @param {number} down */
  function grow(each, right, down) {
    const [width, height] = [`${each.offsetWidth + right}px`, `${each.offsetHeight + down}px`];
    Object.assign(each.style, { width, height, flex: "none", maxWidth: "none", maxHeight: "none" });
  }
  for (const box of boxes) {
    const [right, down] = [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight];
    if (right || down) for (const each of new Set([box, panel])) grow(each, right, down);
  }
  return () => {
    for (const { each, style } of before) each.style.cssText = style;
    for (const { each, place } of before) each.scrollTo(place);
  };
}

class Copier {
  #clips = 0;

  /** @param {HTMLElement} panel @param {number} scale */
  constructor(panel, scale) {
    this.origin = panel.getBoundingClientRect();
    this.zoom = this.origin.width / panel.offsetWidth; // Present enlarges its panels
    this.scale = scale;
  }

  /** @param {Element | Range} part @returns {Box} */
  boxOf(part) {
    const { left, top, width, height } = part.getBoundingClientRect();
    const [x, y, across, down] = [left - this.origin.left, top - this.origin.top, width, height].map(
      (length) => Math.round((100 * length) / this.zoom) / 100,
    );
    return { x, y, width: across, height: down };
  }

  /** @param {Element} element @returns {Element[]} */
  children(element) {
    return [...element.childNodes].flatMap((node) => {
      if (node instanceof Text) return this.#text(node, getComputedStyle(element));
      return node instanceof Element && !node.matches(LEFT_OUT) ? this.#element(node) : [];
    });
  }

  /** @param {Element} element @returns {Element[]} */
  #element(element) {
    const [style, box] = [getComputedStyle(element), this.boxOf(element)];
    if (style.display === "none" || style.visibility === "hidden") return [];
    const parts = [...background(box, style), ...this.#content(element, box, style), ...borders(box, style)];
    if (style.overflow === "visible" && style.opacity === "1") return parts;
    const clip = svg("clipPath", { id: `clip-${++this.#clips}` }, svg("rect", box));
    const clipping = style.overflow === "visible" ? {} : { "clip-path": `url(#${clip.id})` };
    return [clip, svg("g", { ...clipping, opacity: style.opacity }, ...parts)];
  }

  /** @param {Element} element @param {Box} box @param {CSSStyleDeclaration} style */
  #content(element, box, style) {
    if (element instanceof SVGSVGElement) return [withAttributes(styledCopy(element), box)];
    if (element instanceof HTMLCanvasElement) return box.width ? [this.#image(element, box, style)] : [];
    if (!(element instanceof HTMLSelectElement || element instanceof HTMLInputElement))
      return this.children(element);
    const size = Number.parseFloat(style.fontSize);
    const place = { ...box, y: box.y + (box.height - 1.2 * size) / 2 };
    if (element instanceof HTMLInputElement && element.type === "checkbox")
      return [textLine(element.checked ? "☑" : "☐", place, style)];
    const words = element instanceof HTMLSelectElement ? element.selectedOptions[0]?.text : element.value;
    return [textLine(words ?? "", { ...place, x: box.x + size / 2 }, style)];
  }

  /** Other programs would blur a small picture, so its pixels are enlarged here.
   * @param {HTMLCanvasElement} canvas @param {Box} box @param {CSSStyleDeclaration} style */
  #image(canvas, box, style) {
    const times = style.imageRendering === "pixelated" ? Math.ceil((this.scale * box.width) / canvas.width) : 1;
    const copy = h("canvas", { width: times * canvas.width, height: times * canvas.height });
    const context = Object.assign(copy.getContext("2d") ?? pen, { imageSmoothingEnabled: false });
    context.drawImage(canvas, 0, 0, copy.width, copy.height);
    const image = svg("image", {
      ...box,
      preserveAspectRatio: style.objectFit === "contain" ? "xMidYMid" : "none",
    });
    image.setAttributeNS("http://www.w3.org/1999/xlink", "xlink:href", copy.toDataURL());
    return image;
  }

  /** SVG does not wrap text, so each line is placed where the browser put it.
   * @param {Text} node @param {CSSStyleDeclaration} style */
  #text(node, style) {
    const [range, isUpright] = [new Range(), style.writingMode !== "horizontal-tb"];
    /** @type {{words: string, box: Box}[]} */
    const lines = [];
    for (const { 0: letter, index } of node.data.matchAll(/./gsu)) {
      range.setStart(node, index);
      range.setEnd(node, index + letter.length);
      const [box, last] = [this.boxOf(range), lines.at(-1)];
      if (!box.width || !box.height) continue;
      if (last && (isUpright || Math.abs(box.y - last.box.y) < box.height / 2)) {
        last.words += letter;
        const right = Math.max(last.box.x + last.box.width, box.x + box.width);
        last.box.x = Math.min(last.box.x, box.x); // some scripts run from right to left
        last.box.width = right - last.box.x;
      } else lines.push({ words: letter, box });
    }
    // A program that ignores the embedded font must still keep each line to its length.
    const fitted = (/** @type {Box} */ box) =>
      isUpright ? {} : { textLength: box.width.toFixed(1), lengthAdjust: "spacingAndGlyphs" };
    return lines.map(({ words, box }) => withAttributes(textLine(words, box, style), fitted(box)));
  }
}

/** @param {string} words @param {Box} box of the first letter @param {CSSStyleDeclaration} look */
function textLine(words, { x, y, height }, look) {
  const { color, fontSize, fontStyle, fontWeight, fontFamily, writingMode } = look;
  pen.font = `${fontSize} ${fontFamily}`;
  const ascent = pen.measureText("").fontBoundingBoxAscent;
  const upright = { transform: `translate(${x + ascent} ${y + height}) rotate(-90)` };
  const place = writingMode === "horizontal-tb" ? { x, y: y + ascent } : upright;
  const font = {
    "font-family": fontFamily,
    "font-size": fontSize,
    "font-style": fontStyle,
    "font-weight": fontWeight,
    "text-decoration": look.textDecorationLine,
  };
  const style = `white-space: pre; font-variant-numeric: ${look.fontVariantNumeric}`;
  return svg("text", { ...place, ...font, ...paint("fill", color), style }, words);
}

/** @param {Box} box @param {CSSStyleDeclaration} style */
function background(box, { backgroundColor, borderTopLeftRadius: rx }) {
  const fill = paint("fill", backgroundColor);
  const radius = rx.endsWith("%") ? (box.width * Number.parseFloat(rx)) / 100 : Number.parseFloat(rx);
  return fill["fill-opacity"] ? [svg("rect", { ...box, rx: radius, ...fill })] : [];
}

/** @param {Box} box @param {CSSStyleDeclaration} style */
function borders({ x, y, width, height }, style) {
  const corners = [`${x},${y}`, `${x + width},${y}`, `${x + width},${y + height}`, `${x},${y + height}`];
  return SIDES.flatMap((side, at) => {
    const thickness = Number.parseFloat(style[`border${side}Width`]);
    const stroke = thickness ? paint("stroke", style[`border${side}Color`]) : {};
    const d = `M${corners[at]}L${corners[(at + 1) % 4]}`;
    return stroke["stroke-opacity"] ? [svg("path", { d, ...stroke, "stroke-width": thickness })] : [];
  });
}

/** Copy a drawing, with the styles that the page gives it. @param {SVGElement} original @param {CSSStyleDeclaration} [outer] */
function styledCopy(original, outer) {
  const [copy, style] = [/** @type {SVGElement} */ (original.cloneNode()), getComputedStyle(original)];
  if (!outer) copy.removeAttribute("style");
  for (const name of INHERITED) {
    const value = style.getPropertyValue(name);
    if (value === outer?.getPropertyValue(name)) continue;
    const colours = /^(color|oklab)\(/.test(value) ? paint(name, value) : { [name]: value };
    for (const [key, plain] of Object.entries(colours)) copy.style.setProperty(key, String(plain));
  }
  copy.style.removeProperty("vector-effect"); // Plotly's lines would stay thin when the picture is enlarged
  if (style.opacity !== "1") copy.style.opacity = style.opacity;
  for (const node of original.childNodes) {
    if (!(node instanceof SVGElement)) copy.append(node.cloneNode());
    else if (!node.matches(LEFT_OUT)) copy.append(styledCopy(node, style));
  }
  return copy;
}

/** The page mixes colours in ways that other programs do not know, so each is painted once and read back.
 * @param {string} property @param {string} colour @returns {Record<string, string | number>} */
function paint(property, colour) {
  pen.clearRect(0, 0, 1, 1);
  pen.fillStyle = colour;
  pen.fillRect(0, 0, 1, 1);
  const [r, g, b, alpha] = pen.getImageData(0, 0, 1, 1).data;
  return { [property]: `rgb(${r}, ${g}, ${b})`, [`${property}-opacity`]: Number((alpha / 255).toFixed(2)) };
}
