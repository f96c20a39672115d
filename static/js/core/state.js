/** The state holds the workspace's latest frame and the user's picks. Events tell the features when they change. */

export const state = {
  outline: /** @type {FullOutline} */ (/** @type {unknown} */ (null)),
  clock: /** @type {Clock} */ (/** @type {unknown} */ (null)),
  /** By run, then by name. @type {Record<number, Record<string, Curve>>} */
  curves: {},
  connection: /** @type {"connecting" | "open" | "lost"} */ ("connecting"),
  /** Why the server turned this page away, if it said. */
  turnedAway: "",
  /** Whether the run on screen is the teacher's, and so read-only. */
  following: false,
  /** Several panels share these choices. Change them with `pick`. */
  picked: {
    threshold: 0.5,
    /** A hidden layer and a unit, counted from 1. @type {[number, number] | null} */
    neuron: null,
    /** The two columns of a slice, or null for the server's choice. @type {number[] | null} */
    axes: null,
  },
};

/** @type {Map<EventName, Set<(detail: never) => void>>} */
const listeners = new Map();
const OF_THE_RUN = ["run", "outline", "clock", "curves"];

/**
 * Listen for "run", "outline", "clock", "curves", "picked", "theme", "connection", or a feature's own event.
 * "run" says that another run has come on screen, and is heard before that run's outline.
 * A listener to one of the first four is called at once if the run is already known.
 * @template {EventName} Name @param {Name | Name[]} events @param {(detail: EventDetail<Name>) => void} listener
 */
export function on(events, listener) {
  const names = Array.isArray(events) ? events : [events];
  for (const name of names) listeners.set(name, (listeners.get(name) ?? new Set()).add(listener));
  if (state.clock && names.some((name) => OF_THE_RUN.includes(name)))
    queueMicrotask(/** @type {() => void} */ (listener));
}

/** @template {EventName} Name @param {Name} event @param {EventDetail<Name>} [detail] */
export function emit(event, detail) {
  for (const listener of listeners.get(event) ?? []) safely(() => listener(/** @type {never} */ (detail)));
}

/** One panel's fault is reported, and does not stop the others. @param {() => void} work */
export function safely(work) {
  try {
    work();
  } catch (error) {
    reportError(error);
  }
}

/** @param {Partial<typeof state.picked>} picks */
export function pick(picks) {
  Object.assign(state.picked, picks);
  emit("picked");
}

/** Return the outline of the run on screen. */
export const activeRun = () =>
  /** @type {LoggedRun} */ (state.outline?.runs.find((run) => run.id === state.outline.active));

/** Whether the source on screen has an ability. With no recipe, the outline lacks settings, data, loss and chance.
 * @param {Outline["abilities"][number]} ability */
export const can = (ability) => state.outline.abilities.includes(ability);

/** Whether the run on screen is training. A run that has halted is not, even if it is set to play. */
export const isMoving = () => Boolean(state.clock?.playing && state.clock.status === "running");

/** Return a name for the run on screen that no other run has. A reload or a server restart keeps it. */
export const runOnScreen = () => state.outline && `${state.following ? "teacher" : "own"} ${state.outline.active}`;

/** Whether the run on screen is a drill that has not been answered, so that its settings must not show. */
export function isConcealed() {
  const exercise = activeRun()?.exercise;
  return Boolean(exercise && !exercise.lesson && !exercise.fault);
}

/** Whether the source on screen is scored on rows that it does not train on. */
export const hasValidation = () => state.outline.data?.held_out ?? curve("validation_loss").steps.length > 0;

/** Return a curve of the run on screen, or of another. @param {string} name @returns {Curve} */
export function curve(name, run = state.outline.active) {
  return state.curves[run]?.[name] ?? { steps: [], columns: [[]] };
}
