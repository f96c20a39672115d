/** What the browser remembers: progress for good, and the learner's place until the tab closes. */

/** @template T @param {Storage} storage @param {string} key @param {T} blank */
export function kept(storage, key, blank) {
  return {
    /** @returns {T} */
    get: () => JSON.parse(storage.getItem(key) ?? "null") ?? blank,
    /** @param {T} value */
    set: (value) => storage.setItem(key, JSON.stringify(value)),
  };
}

export const finished = kept(localStorage, "finished-lessons", /** @type {string[]} */ ([]));
export const ownLessons = kept(localStorage, "own-lessons", /** @type {Record<string, Lesson>} */ ({}));
export const drillsDone = kept(localStorage, "drills-done", 0);
export const lessonPlace = kept(sessionStorage, "lesson", /** @type {Json} */ (null));
export const drillPlace = kept(sessionStorage, "drill", /** @type {Json} */ (null));
