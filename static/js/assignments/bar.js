/** The guide's strip during an assignment: the goal, the budget and the locks. */

import { send } from "../core/connection.js";
import { h, setText } from "../core/dom.js";
import { whole } from "../core/format.js";
import { paintCalmly } from "../core/painter.js";
import { state } from "../core/state.js";
import { Watch } from "../core/watch.js";
import { assignedRun, guidance } from "../lessons/guidance.js";
import { primary, quiet, showGuide } from "../lessons/guide.js";
import { drawGoal } from "./goal.js";
import { showHandIn } from "./hand-in.js";
import { locksInWords, showLocks } from "./locks.js";
import { start, started } from "./start.js";

const goal = h("div", { class: "goals", "data-testid": "goal" });
const budget = h("span", { "data-testid": "budget" });

function attempt() {
  const run = guidance()?.kind === "assignment" ? assignedRun() : undefined;
  const [rules, assignment] = [run?.exercise?.rules, started.get()[run?.exercise?.lesson ?? ""]];
  return run && rules && assignment && { run, rules, assignment };
}

/** The assignment of the latest outline. Reading the tab's storage in every frame would be slow. */
let now = /** @type {ReturnType<typeof attempt>} */ (undefined);
let outline = /** @type {FullOutline | null} */ (null);
const watch = new Watch(
  goal,
  "goal",
  () => (now && guidance()?.phase === "work" ? { goal: now.assignment.goal } : null),
  (parts) => drawGoal(goal, parts),
  (message) => setText(goal, message),
);

function showBudget() {
  if (!now) return;
  const [step, most] = [state.clock.step, whole(now.rules.steps)];
  setText(budget, step < now.rules.steps ? `Step ${whole(step)} of ${most}.` : `All ${most} steps are used.`);
}

export function showAssignment() {
  if (!state.clock) return;
  const isAway = guidance()?.phase === "away";
  if (outline !== state.outline || Boolean(now) !== (guidance()?.kind === "assignment")) {
    [outline, now] = [state.outline, attempt()];
    showLocks(isAway ? null : now?.rules);
    watch.refresh();
  }
  if (!now) return;
  const { run, rules, assignment } = now;
  paintCalmly(showBudget);
  showGuide(["assignment", assignment.title, rules.student, isAway && run.id], () => ({
    title: `Assignment · ${rules.student}`,
    question: assignment.title,
    body: isAway
      ? [h("p", {}, "The run on screen is not the assignment's.")]
      : [goal, h("p", { class: "rules" }, budget, h("span", { class: "note" }, locksInWords(assignment)))],
    actions: isAway
      ? [primary("Back to the assignment", () => send("select", { run: run.id }))]
      : [
          quiet("Start again", () => start(assignment, rules.student, true)),
          primary("Questions and hand in", () => showHandIn(assignment, rules)),
        ],
  }));
}
