/** What the footer says of the run, and what it offers when the run halts. */

import { isHolding, send } from "../core/connection.js";
import { button, insert, slot } from "../core/dom.js";
import { counted, percent, short, whole } from "../core/format.js";
import { RANK, setStatus } from "../core/notices.js";
import { on, state } from "../core/state.js";
import { Watch } from "../core/watch.js";

const PROGRESS_MS = 250; // any faster could not be read

/** @param {string} type @param {object} [fields] */
const thenPlay = (type, fields) => send(type, fields).then(() => send("play"));

const OFFERS = {
  diverged: [
    button("Go on from redrawn weights", () => thenPlay("act", { change: { action: "redraw" } })),
    button("Start again with these settings", () => thenPlay("reset")),
  ],
  stopped_early: [
    button("Restore the best weights", () => send("act", { change: { action: "restore_best" } })),
    button("Go on without early stopping", () => thenPlay("set", { values: { "train.patience": 0 } })),
  ],
  replaying: [button("Cancel", () => send("cancel_replay"))],
};
for (const offer of Object.values(OFFERS).flat()) insert(slot("status-actions"), offer, 10).hidden = true;

let progressAt = 0;
/** @type {Watch<Readings>} */
const readings = new Watch(
  slot("status-line"),
  "readings",
  () => ({}),
  ({ train, validation }) => {
    if (state.clock.playing && performance.now() < progressAt) return;
    progressAt = performance.now() + PROGRESS_MS;
    const { held_out } = state.outline.data;
    const scores = [train, validation].map(({ loss, accuracy }) =>
      accuracy === null ? short(loss) : percent(accuracy),
    );
    const measure = train.accuracy === null ? "Loss" : "Accuracy";
    const rest = held_out ? ` and ${scores[1]} on validation data` : "; too few rows to hold any out";
    setStatus(RANK.progress, `${measure}: ${scores[0]} on training data${rest}.`);
  },
);

function haltedWords() {
  const { divergence, status, step } = state.clock;
  if (status === "stopped_early") {
    const patience = counted(state.outline.settings["train.patience"], "epoch");
    return `Stopped early at step ${whole(step)}: no better validation loss for ${patience}.`;
  }
  if (!divergence) return null;
  const { layer, quantity } = divergence;
  const where = layer === state.outline.layers.length ? `layer ${layer} (the output)` : `layer ${layer}`;
  const what =
    quantity === "loss" ? `the loss overflowed after ${where}` : `the ${quantity} of ${where} overflowed`;
  return `Diverged at step ${whole(divergence.step)}: ${what}. Change a setting first, or it is likely to happen again.`;
}

let wasPlaying = true;
on("clock", () => {
  const { status, replay, playing } = state.clock;
  // A short replay is over before it could be read.
  const replaying = replay !== null && Math.abs(replay.goal - replay.step) > 50;
  setStatus(RANK.halted, haltedWords(), status === "diverged" ? "bad" : "warn");
  setStatus(RANK.replay, replaying ? `Catching up: step ${whole(replay.step)} of ${whole(replay.goal)}…` : null);
  for (const [kind, offers] of Object.entries(OFFERS)) {
    const hidden = kind !== (replaying ? "replaying" : status);
    for (const offer of offers) if (offer.hidden !== hidden) offer.hidden = hidden;
  }
  if (playing !== wasPlaying) readings.redraw();
  wasPlaying = playing;
});

on(["connection", "held"], () => {
  const then = isHolding() ? "your change will be made when it is back" : "the run will carry on from here";
  const words = state.turnedAway || `The connection is lost. Trying again; ${then}.`;
  setStatus(RANK.connection, state.connection === "lost" ? words : null, "bad");
});
