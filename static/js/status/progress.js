/** The sentence for a run in which nothing is wrong: how it is doing, and what to try next. */

import { counted, percent, short, whole } from "../core/format.js";
import { sum } from "../core/numbers.js";
import { activeRun, can, curve, hasValidation, state } from "../core/state.js";

const LEARNT = 0.1; // a loss under this share of the loss of guessing
const GUESSING = 0.95; // a loss over this share of it
const FALLING = 0.97; // the lowest loss so far, as a share of the lowest in the first half of the steps
const EARLY_STEPS = 500; // a plateau before this often ends by itself
const FEW_DEAD = 1 / 3; // of all hidden units; healthy networks stay under it

/** Give the scores and judge nothing, as a lesson or a drill needs. @param {Measurements} now */
export function scores(now) {
  const [first, rest] = figures(now);
  return `${now.train.accuracy === null ? "Loss" : "Accuracy"}: ${first} on training data${rest}.`;
}

/** Return the training score, and the words that follow it. @param {Measurements} now */
function figures({ train, validation }) {
  const [first, second] = [train, validation].map(({ loss, accuracy }) =>
    accuracy === null ? short(loss) : percent(accuracy),
  );
  const reason = can("recipe") ? "; too few rows to hold any out" : "";
  return [first, hasValidation() ? ` and ${second} on validation data` : reason];
}

/** Describe a run in which the doctor finds nothing wrong. @param {Measurements} now */
export function progress(now) {
  const [[first, rest], [opening, advice, tone]] = [figures(now), phaseOf(now)];
  const score = now.train.accuracy === null ? `a loss of ${first}` : `${first} accuracy`;
  return { words: `${opening}, with ${score} on training data${rest}${deadWords(now)}.`, advice, tone };
}

/** @param {Measurements} now @returns {[opening: string, advice: string, tone: "" | "good"]} */
function phaseOf({ step, train, validation }) {
  if (!step) return ["It has not trained yet", "Press Play.", ""];
  // The worse of the two losses decides, so a network that has only memorised its rows has not learnt.
  const worse = Math.max(train.loss ?? Infinity, (hasValidation() ? validation : train).loss ?? Infinity);
  const share = worse / state.outline.chance;
  const next = activeRun().exercise?.rules ? "Now check the goal." : "Now try a Break it button, or other data.";
  if (share < LEARNT) return ["It has learnt the pattern", next, "good"];
  const wait = "Give it time, or try another learning rate.";
  if (share > GUESSING) return ["It has learnt little so far", wait, ""];
  if (isFalling(step)) return ["It is learning", "Try another learning rate while it runs.", "good"];
  if (step - state.clock.drawn_at < EARLY_STEPS) return ["It is making little progress for now", wait, ""];
  return ["The loss has levelled off", pastAPlateau(), ""];
}

/** More units would throw pretrained layers away, and an assignment may forbid them. */
function pastAPlateau() {
  const { settings } = state.outline;
  if (settings["train.frozen"].length) return "Try unfreezing the layers, or a lower learning rate.";
  const isFixed = settings["model.pretrained"] || "model.hidden" in (activeRun().exercise?.rules?.locked ?? {});
  return isFixed ? "Try a lower learning rate." : "Try more units, or a lower learning rate.";
}

/** Lowest values are compared, so that the noise of the curve does not make the sentence flicker. @param {number} step */
function isFalling(step) {
  const [{ steps, columns }, start] = [curve("train_loss"), state.clock.drawn_at];
  /** @param {number} end */
  const lowestUpTo = (end) => Math.min(...columns[0].filter((_, at) => steps[at] >= start && steps[at] <= end));
  return lowestUpTo(step) < FALLING * lowestUpTo((start + step) / 2);
}

/** @param {Measurements} now */
function deadWords({ layers }) {
  const [dead, units] = [
    sum(layers.map((layer) => layer.dead)),
    sum(layers.slice(0, -1).map((layer) => layer.units)),
  ];
  if (!dead) return "";
  const verdict = dead <= FEW_DEAD * units ? ", which is normal" : "";
  return `; ${whole(dead)} of ${counted(units, "unit")} ${dead === 1 ? "is" : "are"} dead${verdict}`;
}
