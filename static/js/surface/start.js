/** The start of the paths is a handle. A mouse, a finger or the arrow keys can move it. */

import { h } from "../core/dom.js";
import { short } from "../core/format.js";
import { clamp } from "../core/numbers.js";

const KEY_STEP = 0.02; // as a share of the picture
/** @type {Record<string, number[]>} */
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

export class StartHandle {
  element = h("button", { type: "button", class: "start-handle", title: "Drag the start, or use the arrow keys" });
  #shares = [0.5, 0.5];
  #reach = 1;

  /** @param {HTMLElement} picture @param {(start: [number, number]) => void} moved */
  constructor(picture, moved) {
    this.moved = moved;
    picture.append(this.element);
    /** @param {MouseEvent} event */
    const follow = ({ clientX, clientY }) => {
      const box = picture.getBoundingClientRect();
      this.#move([(clientX - box.left) / box.width, (box.bottom - clientY) / box.height]);
    };
    // A finger drags only the handle, so that a swipe anywhere else scrolls the page.
    picture.addEventListener("pointerdown", (event) => {
      if (event.button || (event.pointerType === "touch" && event.target !== this.element)) return;
      picture.setPointerCapture(event.pointerId);
    });
    picture.addEventListener("pointermove", (event) => picture.hasPointerCapture(event.pointerId) && follow(event));
    picture.addEventListener("click", (event) => {
      if (event.detail) follow(event); // a key that presses the handle has no place
      this.element.focus({ preventScroll: true });
    });
    this.element.addEventListener("keydown", (event) => {
      if (!KEYS[event.key]) return;
      event.preventDefault();
      event.stopPropagation();
      const length = event.shiftKey ? KEY_STEP / 10 : KEY_STEP;
      this.#move(this.#shares.map((share, axis) => share + length * KEYS[event.key][axis]));
    });
  }

  /** @param {number[]} start @param {number} reach both axes run from −reach to reach */
  show(start, reach) {
    [this.#shares, this.#reach] = [start.map((value) => (value / reach + 1) / 2), reach];
    Object.assign(this.element.style, { left: `${100 * this.#shares[0]}%`, bottom: `${100 * this.#shares[1]}%` });
    this.element.ariaLabel = `Start at ${start.map((value) => short(value)).join(", ")}. The arrow keys move it.`;
  }

  /** @param {number[]} shares */
  #move(shares) {
    const [x, y] = shares.map((share) => +((2 * clamp(share, 0, 1) - 1) * this.#reach).toFixed(3));
    this.show([x, y], this.#reach);
    this.moved([x, y]);
  }
}
