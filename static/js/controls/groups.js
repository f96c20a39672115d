/** Where each setting stands in the side panel, and when it applies. Its words and range come from the server. */

import { boot } from "../core/boot.js";
import { can, state } from "../core/state.js";
import { dataSets } from "./data-sets.js";
import { frozenLayers, layerActivations } from "./per-layer.js";

/** @typedef {import("./control.js").Spec} Spec */
/** @typedef {(outline: Outline) => unknown} When */

/** @type {When} */
const generated = ({ data }) => data.kind === "plane" && data.held_out;
/** @type {When} */
const onPlane = ({ data }) => data.drawable && data.columns.length === 2;
/** @type {When} */
const images = ({ data }) => data.kind === "images";
/** @type {When} */
const classes = ({ data }) => data.classes.length;
/** @type {When} */
const convolutional = ({ settings }) => settings["model.conv"].length;
/** @type {When} */
const sequences = ({ settings }) => settings["data.length"] !== null;
/** @type {When} */
const notSequences = (outline) => !sequences(outline);
/** @type {When} */
const attends = ({ settings }) => settings["model.blocks"];
/** @type {When} */
export const hasBatchNorm = ({ settings, layers }) =>
  settings["model.input_norm"] || (settings["model.norm"] === "batch" && layers.length > 1);
/** @type {When} */
const sampled = (outline) =>
  generated(outline) ||
  (sequences(outline) && !outline.settings["data.digest"] && !is("data.name", "names")(outline));
/** @param {SettingKey} key @param {...unknown} values @returns {When} */
const is =
  (key, ...values) =>
  ({ settings }) =>
    values.includes(settings[key]);
/** @param {SettingKey} key @returns {Spec} */
const ofTheOptimiser = (key) => ({
  key,
  when: ({ settings }) => boot.optimisers[settings["train.optimizer"]].includes(key),
});

const { maxItems: MOST_LAYERS = 0, default: USUAL_LAYERS } = boot.settings["model.hidden"];
const USUAL_WIDTH = /** @type {number[]} */ (USUAL_LAYERS)[0];

/** @type {Spec} */
const depth = {
  key: "model.hidden",
  label: "Depth",
  schema: { type: "integer", description: "How many hidden layers there are." },
  slider: [0, 30],
  convert: {
    from: (/** @type {number[]} */ hidden) => hidden.length,
    /** @param {number} length @param {number[]} hidden */
    to(length, hidden) {
      if (!Number.isInteger(length) || length < 0 || length > MOST_LAYERS) {
        throw new RangeError(`should be a whole number from 0 to ${MOST_LAYERS}`);
      }
      return Array.from({ length }, (_, at) => hidden[at] ?? hidden.at(-1) ?? USUAL_WIDTH);
    },
  },
};

/** @type {Spec} */
const width = {
  key: "model.hidden",
  label: "Width",
  schema: { type: "integer", description: "How many units every hidden layer has." },
  slider: [1, 256],
  when: ({ settings }) => settings["model.hidden"].length,
  convert: {
    from: (/** @type {number[]} */ hidden) => Math.max(1, ...hidden),
    /** @param {number} units @param {number[]} hidden */
    to: (units, hidden) => hidden.map(() => units),
  },
};

/** The first group is on the first screen. The others are under All settings.
 * @type {{id: string, title?: string, when?: When, controls: Spec[]}[]} */
export const GROUPS = [
  {
    id: "main",
    controls: [
      { key: "data.name", widget: dataSets, wide: true },
      { key: "train.lr", slider: [1e-5, 10] },
      { key: "train.optimizer" },
      { key: "model.init" },
      {
        key: "model.activation",
        when: (outline) => is("model.recurrent", "none")(outline) || attends(outline),
      },
      { key: "model.recurrent", when: sequences },
      { key: "model.blocks", slider: [0, 8], when: sequences },
    ],
  },
  {
    id: "sequences",
    title: "Sequences",
    when: sequences,
    controls: [
      { key: "data.length", slider: [2, 64], when: ({ settings }) => !settings["data.digest"] },
      { key: "model.embedding" },
      { key: "model.forget_bias", slider: [-5, 5], when: is("model.recurrent", "gru", "lstm") },
      { key: "model.heads", when: attends },
      { key: "model.positions", when: attends },
      { key: "model.causal", when: attends },
      { key: "model.norm_first", when: attends },
      { key: "model.padding_mask", when: is("data.name", "majority") },
    ],
  },
  {
    id: "images",
    title: "Images",
    when: images,
    controls: [
      { key: "data.grey" },
      { key: "data.crop" },
      { key: "data.resize" },
      { key: "data.pad" },
      { key: "data.pixels" },
      { key: "data.filter" },
      { key: "data.kernel", when: is("data.filter", "kernel") },
      { key: "data.augment_shift", slider: [0, 8] },
      { key: "data.augment_flip" },
      { key: "data.augment_noise", slider: [0, 1] },
      { key: "data.validation_shift", slider: [0, 8] },
      { key: "model.conv" },
      { key: "model.pool", when: convolutional },
      { key: "model.global_pool", when: convolutional },
    ],
  },
  {
    id: "network",
    title: "Network",
    controls: [
      depth,
      width,
      { key: "model.hidden" },
      { key: "model.init_gain", slider: [0.01, 100] },
      { key: "model.output_gain", slider: [0.01, 100] },
      { key: "model.norm" },
      { key: "model.input_norm", when: notSequences },
      { key: "model.norm_momentum", slider: [1e-4, 1], when: hasBatchNorm },
      { key: "model.predict_with_batch_statistics", when: hasBatchNorm },
      { key: "model.residual", slider: [0, 1] },
      { key: "model.bias", slider: [-5, 5] },
      { key: "model.output_bias", slider: [-10, 10] },
      { key: "model.output" },
      { key: "train.frozen", widget: frozenLayers, wide: true },
      { key: "model.activations", widget: layerActivations, wide: true, when: ({ layers }) => layers.length > 1 },
    ],
  },
  {
    id: "training",
    title: "Training",
    controls: [
      { key: "train.batch_size", slider: [1, 1000] },
      { key: "train.loss" },
      { key: "train.clip_norm", slider: [0, 5] },
      { key: "train.warmup", slider: [0, 1000] },
      { key: "train.schedule" },
      { key: "train.decay_steps", slider: [10, 100_000], when: is("train.schedule", "step", "cosine") },
      { key: "train.decay_factor", slider: [0, 1], when: is("train.schedule", "step") },
      ...[...new Set(Object.values(boot.optimisers).flat())]
        .filter((key) => key !== "train.weight_decay")
        .map(ofTheOptimiser),
    ],
  },
  {
    id: "data",
    title: "Data",
    controls: [
      { key: "data.samples", slider: [10, 10_000], when: sampled },
      { key: "data.noise", slider: [0, 1], when: generated },
      { key: "data.classes", when: (outline) => generated(outline) && is("data.name", "spiral", "blobs")(outline) },
      { key: "data.label_noise", slider: [0, 0.5], when: classes },
      { key: "data.outliers", slider: [0, 0.5], when: (outline) => !classes(outline) },
      { key: "data.imbalance", slider: [0, 0.99], when: (outline) => generated(outline) && classes(outline) },
      { key: "data.input_scale", slider: [0.01, 1000], when: onPlane },
      { key: "data.standardize", when: notSequences },
      { key: "data.scaling", when: (outline) => notSequences(outline) && is("data.standardize", true)(outline) },
      { key: "data.features", wide: true, when: onPlane },
      { key: "data.split" },
      { key: "seed" },
    ],
  },
  {
    id: "regularise",
    title: "Regularisation",
    controls: [
      { key: "model.dropout", slider: [0, 0.9] },
      { key: "model.predict_with_dropout", when: ({ settings }) => settings["model.dropout"] },
      { key: "train.l1", slider: [1e-6, 1] },
      { key: "train.l2", slider: [1e-6, 1] },
      { key: "train.weight_decay", slider: [1e-5, 10] },
      { key: "train.patience", slider: [0, 50] },
      { key: "train.balance_classes", when: classes },
      { key: "train.class_weights", when: classes },
    ],
  },
];

/** Whether a setting has a control that applies to the run on screen. @param {string} key */
export function applies(key) {
  /** @param {{when?: When}} part */
  const holds = ({ when }) => !when || when(state.outline);
  return (
    can("recipe") &&
    GROUPS.filter(holds).some(({ controls }) => controls.some((spec) => spec.key === key && holds(spec)))
  );
}
