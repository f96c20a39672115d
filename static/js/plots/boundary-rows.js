/** The boundary's CSV file has the network's outputs on the grid, and then the data's points. */

import { date } from "../core/format.js";
import { state } from "../core/state.js";
import { viewOnce } from "../core/watch.js";
import { withNote } from "../files/csv.js";

/** @param {DataPoints} points @returns {Promise<Rows>} */
export async function boundaryRows({ axes, ranges, train, validation }) {
  const [{ neuron }, { data, settings }] = [state.picked, state.outline];
  const { side, values } = await viewOnce("boundary_values", { axes, neuron });
  const [names, outputs] = [axes.map((axis) => data.columns[axis]), values.shape[1]];
  /** @param {(number | null)[]} at */
  const place = (at) =>
    at.map((value, axis) =>
      settings["data.kinds"][names[axis]] === "date" && value !== null ? date(value) : value,
    );

  const grid = Array.from({ length: values.shape[0] }, (_, point) => {
    const shares = [(point % side) / (side - 1), 1 - Math.floor(point / side) / (side - 1)];
    const at = ranges.slice(0, axes.length).map(([low, high], axis) => low + shares[axis] * (high - low));
    return ["grid", ...place(at), null, ...values.subarray(point * outputs, (point + 1) * outputs)];
  });
  const rows = Object.entries(data.held_out ? { train, validation } : { train }).flatMap(([split, { at, y }]) =>
    Array.from(y, (target, row) => {
      const inputs = [...at.subarray(row * axes.length, (row + 1) * axes.length)].map((x) =>
        Number.isNaN(x) ? null : x,
      );
      return [split, ...place(inputs), data.classes[target] ?? target];
    }),
  );
  const chances = data.classes.slice(-outputs).map((name) => `chance of ${name}`);
  const given = neuron ? [`layer ${neuron[0]}, unit ${neuron[1]}`] : chances.length ? chances : ["prediction"];
  const isSample = train.y.length < data.rows.train || validation.y.length < data.rows.validation;
  const note = isSample && `the points are the ${rows.length} that are drawn, a sample of the rows`;
  return withNote([["kind", ...names, data.target, ...given], ...grid, ...rows], note);
}
