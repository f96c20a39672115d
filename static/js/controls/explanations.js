/** The line under a control. For the first screen's controls, it explains the present choice in a beginner's words. */

import { state } from "../core/state.js";

/** A text for the whole setting, or one for each choice. @type {Record<string, string | Record<string, string>>} */
const PLAIN = {
  "data.name": "", // its pictures explain it
  "train.lr": "How far each step moves the weights.",
  "model.recurrent": "Carries a memory along the sequence.",
  "model.blocks": "Each lets positions attend to others.",
  "train.optimizer": {
    sgd: "Steps straight down the gradient.",
    momentum: "Builds up speed, like a rolling ball.",
    nesterov: "Momentum that looks one step ahead.",
    adagrad: "Shortens steps as gradients add up.",
    rmsprop: "Evens out the size of the steps.",
    adam: "Adapts the step to each weight.",
    adamw: "Adam, meant for weight decay.",
  },
  "model.init": {
    he: "Random starting weights, sized for ReLU.",
    he_uniform: "Random starting weights, sized for ReLU.",
    xavier: "Random starting weights, sized for tanh.",
    xavier_uniform: "Random starting weights, sized for tanh.",
    lecun: "Random starting weights, sized by fan-in.",
    pytorch: "Starting weights as PyTorch draws them.",
    orthogonal: "Starting weights that are at right angles.",
    normal: "Random starting weights, often too large.",
    uniform: "Random starting weights from −1 to 1.",
    constant: "Every weight starts at 1, so units are alike.",
    zeros: "Every weight starts at 0, so units are alike.",
  },
  "model.activation": {
    linear: "No bend, so depth adds nothing.",
    sigmoid: "Squeezes a unit's sum into 0 to 1.",
    tanh: "Squeezes a unit's sum into −1 to 1.",
    relu: "Turns a unit's negative sum into 0.",
    leaky_relu: "Like ReLU, with a slight slope below 0.",
    elu: "Like ReLU, but curves down to −1.",
    gelu: "A smooth ReLU, usual in transformers.",
    silu: "A smooth ReLU: x times sigmoid(x).",
  },
};

/** Most changes keep the weights, so only the others say what they do. @type {Record<string, string>} */
const EFFECTS = {
  "redraws the weights": "A change redraws the weights.",
  "starts a new run": "A change starts a new run.",
};

/** @param {string} key @param {SettingSchema} schema @param {unknown} value */
export function explanationOf(key, { description, effect }, value) {
  if (effect === "redraws the weights" && state.outline.settings["model.pretrained"]) {
    return "The hidden layers are pretrained. A change puts them back, and redraws only the output layer.";
  }
  const plain = PLAIN[key];
  const words = typeof plain === "object" ? plain[String(value)] : plain;
  return `${words ?? description} ${EFFECTS[effect] ?? ""}`.trim();
}
