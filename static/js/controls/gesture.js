/** Several presses of the arrow keys in one control are one gesture, and so make one change. */

const REST_MS = 600;
const ARROWS = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"];

export class ArrowGesture {
  #timer = 0;
  /** @type {(() => void) | null} */
  #change = null;

  /** Whether the control holds a value that is still to be sent. */
  get isOn() {
    return this.#change !== null;
  }

  /** The gesture ends when the keys rest, another key is pressed, or the focus leaves. @param {HTMLElement} control */
  listen(control) {
    /** @param {KeyboardEvent} event */
    const press = ({ key }) => {
      if (!ARROWS.includes(key)) return this.#end();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#end(), REST_MS);
    };
    control.addEventListener("keydown", press, { capture: true });
    control.addEventListener("focusout", () => this.#end());
  }

  /** Make a change now. During a gesture, only the last change is made, when the gesture ends.
   * @param {() => void} change */
  whenOver(change) {
    this.#change = change;
    if (!this.#timer) this.#end();
  }

  #end() {
    const change = this.#change;
    clearTimeout(this.#timer);
    [this.#timer, this.#change] = [0, null];
    change?.();
  }
}
