/** What the footer says of the run, and what it offers when the run halts. */

import { isHolding, send } from "../core/connection.js";
import { button, h, insert, setText, slot } from "../core/dom.js";
import { counted, whole } from "../core/format.js";
import { RANK, setStatus } from "../core/notices.js";
import { can, on, state } from "../core/state.js";
import { Readout } from "../core/watch.js";
import { progress, scores } from "../status/progress.js";

const AFTER_STOPPING = "The usual next step is to restore the best weights.";

const play = () => send("play");

const OFFERS = {
  diverged: [
    button("Go on from redrawn weights", () => send("act", { change: { action: "redraw" } }).then(play)),
    button("Start again with these settings", () => send("reset").then(play)),
  ],
  stopped_early: [
    button("Restore the best weights", () => send("act", { change: { action: "restore_best" } })),
    button("Go on without early stopping", () => send("set", { values: { "train.patience": 0 } }).then(play)),
  ],
  replaying: [button("Cancel", () => send("cancel_replay"))],
};
for (const offer of Object.values(OFFERS).flat()) insert(slot("status-actions"), offer, 10).hidden = true;

const ahead = insert(slot("status-actions"), h("p", { class: "note", "data-testid": "ahead" }), 0);
const leaveOut = button("Leave out", () => send("leave_out_changes"), {
  title: "Go on in a fork that has none of the changes to come",
});
insert(slot("status-actions"), leaveOut, 1);

/** Describe what playing will do, where the controls do not show it. */
function aheadWords() {
  const [{ flags, applied }, { step, furthest }] = [state.outline, state.clock];
  const [next, more] = [flags[applied], flags.length - applied - 1];
  if (!next) return step < furthest ? "Rewound: Play repeats the same steps, and a change forks the run." : "";
  const changes = `${next.label} at step ${whole(next.step)}${more ? `, and ${whole(more)} more` : ""}`;
  return next.step <= furthest ? `Rewound: Play repeats ${changes}.` : `Still to come: ${changes}.`;
}

on(["outline", "clock"], () => {
  const words = state.clock.status === "running" && !isReplaying() ? aheadWords() : "";
  setText(ahead, words);
  ahead.toggleAttribute("hidden", !words);
  leaveOut.toggleAttribute("hidden", !words || state.outline.applied >= state.outline.flags.length);
});
ahead.hidden = leaveOut.hidden = true;

/** A short replay is over before it could be read. */
function isReplaying() {
  const { replay } = state.clock;
  return replay !== null && Math.abs(replay.goal - replay.step) > 50;
}

/** It is false during a lesson or a drill too, since the learner is then the one to judge. */
let isHealthy = false;
const readings = new Readout(slot("status-line"), "readings", () => ({}), showProgress);

/** @param {Measurements} now */
function showProgress(now) {
  if (!isHealthy || !can("recipe")) return setStatus(RANK.progress, scores(now));
  const { words, advice, tone } = progress(now);
  // The advice is about controls, and Present mode has none.
  setStatus(RANK.progress, document.body.classList.contains("presenting") ? words : `${words} ${advice}`, tone);
}

on("findings", (findings) => {
  isHealthy = findings?.length === 0;
  readings.redraw();
});
on(["curves", "panels"], readings.redraw);

function haltedWords() {
  const { divergence, status, step } = state.clock;
  if (status === "stopped_early") {
    if (!can("recipe")) return `Stopped early at step ${whole(step)}.`;
    const patience = counted(state.outline.settings["train.patience"], "epoch");
    return `Stopped early at step ${whole(step)}: no better validation loss for ${patience}. ${AFTER_STOPPING}`;
  }
  if (!divergence) return null;
  const { layer, quantity } = divergence;
  const where = layer === state.outline.layers.length ? `layer ${layer} (the output)` : `layer ${layer}`;
  const what =
    quantity === "loss" ? `the loss overflowed after ${where}` : `the ${quantity} of ${where} overflowed`;
  const advice = can("recipe") ? " Change a setting first, or it is likely to happen again." : "";
  return `Diverged at step ${whole(divergence.step)}: ${what}.${advice}`;
}

on("clock", () => {
  const { status, replay } = state.clock;
  const replaying = replay !== null && isReplaying();
  setStatus(RANK.halted, haltedWords(), status === "diverged" ? "bad" : "warn");
  setStatus(RANK.replay, replaying ? `Catching up: step ${whole(replay.step)} of ${whole(replay.goal)}…` : null);
  for (const [kind, offers] of Object.entries(OFFERS)) {
    const hidden = kind !== (replaying ? "replaying" : can("recipe") && status);
    for (const offer of offers) offer.toggleAttribute("hidden", hidden);
  }
});

on(["connection", "held"], () => {
  const then = isHolding() ? "your change will be made when it is back" : "the run will carry on from here";
  const words = state.turnedAway || `The connection is lost. Trying again; ${then}.`;
  setStatus(RANK.connection, state.connection === "lost" ? words : null, "bad");
});
