/** One problem to work by hand: its statement, a box for each number, the marks and the worked solution. */

import { button, h, row } from "../core/dom.js";
import { readNumber } from "../core/format.js";
import { drawGraph } from "./graph.js";
import { idea, shown, working } from "./working.js";

const VERDICTS = { blank: "", right: "right", carried: "follows from an earlier wrong number", wrong: "wrong" };

export class Sheet {
  #drawing = h("div", { class: "graph scrolls", tabIndex: 0, role: "img", "aria-label": "The problem's graph" });
  #verdict = h("div", { class: "marks", role: "status", "data-testid": "verdict" });
  #solution = h("div", { class: "stack solution", hidden: true, "data-testid": "solution" });
  /** @type {string[]} */
  #handedIn = [];

  /** @param {PosedProblem} posed @param {string[]} texts what has been typed so far
   * @param {(answers: (number | null)[]) => Promise<HandMark[]>} marksOf */
  constructor({ problem, trace }, texts, marksOf) {
    this.problem = problem;
    this.trace = trace;
    this.marksOf = marksOf;
    this.questions = problem.groups.flatMap(({ questions }) => questions);
    const inputMode = problem.has_negatives ? "text" : "decimal";
    this.boxes = this.questions.map((_, at) =>
      h("input", { type: "text", autocomplete: "off", spellcheck: false, inputMode, value: texts[at] ?? "" }),
    );
    const statement = `${problem.statement} ${problem.rounding.advice}; Enter checks.`;
    const matrices = Object.entries(problem.matrices).map(([name, rows]) => matrix(name, rows));
    const solve = button("Worked solution", () => this.#toggleSolution(solve), { "aria-expanded": false });
    const actions = row(h("button", { class: "primary" }, "Check"), solve);
    const groups = h("div", { class: "groups" }, problem.groups.map(this.#fieldset, this), this.#verdict);
    this.element = h(
      "form",
      { class: "stack", onsubmit: this.#check },
      h("p", { "data-testid": "problem" }, statement),
      matrices.length > 0 && h("div", { class: "matrices" }, matrices),
      trace && this.#drawing,
      groups,
      actions,
      this.#solution,
    );
    this.#turnTo(0);
  }

  get texts() {
    return this.boxes.map((box) => box.value);
  }

  /** @returns {Rows} */
  rows() {
    const rows = this.problem.groups.flatMap(({ title, questions }) =>
      questions.map(({ symbol, value, working }) => [title, symbol, value, working.rule, working.numbers]),
    );
    const typed = this.texts;
    return [
      ["part", "symbol", "value", "rule", "numbers", "typed"],
      ...rows.map((each, at) => [...each, typed[at]]),
    ];
  }

  /** @param {QuestionGroup} group @param {number} position */
  #fieldset({ title, columns, questions }, position) {
    const labels = questions.map((each) => h("label", {}, each.symbol, this.boxes[this.questions.indexOf(each)]));
    const letters = Math.max(...this.questions.map(({ symbol }) => symbol.length));
    const style = `--columns: ${columns}; --letters: ${letters}; order: ${position}`;
    const look = { class: columns ? "grid" : "", style };
    return h("fieldset", look, h("legend", {}, title), labels);
  }

  /** The graph shows the numbers before a question, which are right. The marks stand under that question.
   * @param {number} index */
  #turnTo(index) {
    const at = Math.min(index, this.boxes.length - 1);
    this.#verdict.style.order = this.boxes[at].closest("fieldset")?.style.order ?? "";
    if (!this.trace) return;
    const { equations } = this.trace;
    this.#drawing.replaceChildren(drawGraph(this.trace, equations.slice(0, index), equations[at]));
  }

  /** @param {Event} event */
  #check = async (event) => {
    event.preventDefault();
    const { boxes, texts, questions } = this;
    const answers = texts.map((text, at) => readAnswer(text, questions[at].is_whole));
    // The marks take a moment, and a quick typist is already on the next number.
    const from = boxes.indexOf(/** @type {HTMLInputElement} */ (document.activeElement));
    if (from >= 0 && texts[from] && texts[from + 1] === "") boxes[from + 1].focus();
    this.#handedIn = texts;
    const marks = await this.marksOf(answers);
    if (this.#handedIn !== texts) return; // a later check has overtaken this one
    for (const [at, { verdict }] of marks.entries()) {
      if (boxes[at].value !== texts[at]) continue;
      const mark = answers[at] === null && texts[at].trim() ? "wrong" : verdict;
      Object.assign(boxes[at], { title: VERDICTS[mark], ariaInvalid: String(mark === "wrong") });
      boxes[at].parentElement?.setAttribute("data-mark", mark);
      boxes[at].oninput = () => unmark(boxes[at]);
    }
    const first = marks.findIndex(({ verdict }) => verdict !== "right");
    this.#turnTo(first < 0 ? boxes.length : first);
    const done = `All ${boxes.length} are right. ${this.problem.outcome}`;
    this.#verdict.replaceChildren(...(first < 0 ? [done] : this.#correction(first, marks, texts[first].trim())));
    if (String(this.texts) !== String(texts)) return;
    this.#verdict.scrollIntoView({ block: "nearest" });
    boxes[first]?.focus();
    boxes[first]?.select();
  };

  /** @param {number} index @param {HandMark[]} marks @param {string} text */
  #correction(index, marks, text) {
    const { symbol } = this.questions[index];
    /** @param {HandMark["verdict"]} wanted */
    const count = (wanted) => marks.filter(({ verdict }) => verdict === wanted).length;
    if (!text) return [`${count("right")} of ${marks.length} are right. Next is ${symbol}.`];
    if (marks[index].verdict === "blank") return [`${symbol} should be a number, such as −1.25 or 3/8.`];
    const carried = "The answers marked ↳ follow correctly from your earlier numbers.";
    return [
      h("p", {}, h("b", {}, `The first wrong number is ${symbol}. `), marks[index].slip),
      h("p", {}, this.#working(index)),
      h("p", { class: "note" }, this.#idea(index), count("carried") > 0 && ` ${carried}`),
    ];
  }

  /** @param {number} index */
  #working(index) {
    return working(this.trace?.equations[index] ?? this.questions[index]);
  }

  /** @param {number} index */
  #idea(index) {
    return this.trace ? idea(this.trace.equations[index], this.trace) : this.questions[index].idea;
  }

  /** An idea is given once, at the first line that uses it. @param {HTMLElement} opener */
  #toggleSolution(opener) {
    const ideas = this.questions.map((_, at) => this.#idea(at));
    const parts = this.problem.groups.map(({ title, questions }) => {
      const lines = questions.flatMap((question) => {
        const at = this.questions.indexOf(question);
        return [
          ideas.indexOf(ideas[at]) === at && h("p", { class: "note" }, ideas[at]),
          h("p", {}, this.#working(at)),
        ];
      });
      return h("section", {}, h("h3", {}, title), lines);
    });
    this.#solution.replaceChildren(...parts, h("p", {}, this.problem.outcome));
    this.#solution.hidden = !this.#solution.hidden;
    opener.ariaExpanded = String(!this.#solution.hidden);
    if (!this.#solution.hidden) parts[0].scrollIntoView({ block: "nearest" });
  }
}

/** @param {HTMLInputElement} box */
function unmark(box) {
  Object.assign(box, { title: "", ariaInvalid: "false" });
  box.parentElement?.removeAttribute("data-mark");
}

/** @param {string} name @param {number[][]} rows */
function matrix(name, rows) {
  const entries = rows.map((values) => h("tr", {}, ...values.map((value) => h("td", {}, shown(value)))));
  return row(`${name} =`, h("table", { "aria-label": name }, entries));
}

/** Read 0.4, 0,4, 2/5 or 40%. Anything else gives null. @param {string} text @param {boolean} isWhole */
function readAnswer(text, isWhole) {
  const parts = text.replace(/%\s*$/, "/100").split("/");
  try {
    const [top, bottom = 1] = parts.map((part) => readNumber(part, isWhole));
    return parts.length <= 2 && Number.isFinite(top / bottom) ? top / bottom : null;
  } catch {
    return null;
  }
}
