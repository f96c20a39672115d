/** Arithmetic that `Math` lacks. */

/** @param {Iterable<number>} values */
export const sum = (values) => [...values].reduce((a, b) => a + b, 0);

/** Keep a value between two limits. @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
