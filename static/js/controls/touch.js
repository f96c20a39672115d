/**
 * A swipe that starts on a slider scrolls the page, and must not also move the slider.
 *
 * A browser moves a slider as soon as it is touched. So its events are held back until the touch proves to be a tap
 * or a sideways drag. If it proves to be a swipe, the slider goes back.
 */

const DRAG_PIXELS = 8;

/** @type {{slider: HTMLInputElement, value: string, x: number, y: number, isSwipe: boolean} | null} */
let held = null;

function release() {
  const touch = held;
  held = null;
  if (!touch || touch.slider.value === touch.value) return;
  if (touch.isSwipe) touch.slider.value = touch.value;
  else touch.slider.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {PointerEvent} event */
function hold({ target, pointerType, clientX, clientY }) {
  const isSlider = pointerType === "touch" && target instanceof HTMLInputElement && target.type === "range";
  held = isSlider ? { slider: target, value: target.value, x: clientX, y: clientY, isSwipe: false } : null;
}

addEventListener("pointerdown", hold);
for (const kind of ["input", "change"]) {
  addEventListener(kind, (event) => event.target === held?.slider && event.stopPropagation(), { capture: true });
}
addEventListener("pointermove", ({ clientX, clientY }) => {
  if (held && Math.abs(clientX - held.x) > Math.max(DRAG_PIXELS, Math.abs(clientY - held.y))) release();
});
addEventListener("pointerup", release);
// The browser cancels the pointer when it starts to scroll. The slider's last event comes when the finger lifts.
addEventListener("pointercancel", () => held && Object.assign(held, { isSwipe: true }));
for (const kind of ["touchend", "touchcancel"]) addEventListener(kind, () => held?.isSwipe && setTimeout(release));
