/** Layers that are too many for a box each are grouped by their names. */

/** @typedef {{name: string, members: number[]}} Group the members are positions among the layers */
/** @typedef {{stem: string, number: string, members: number[]}} NamedBlock */

/** Return about `most` groups of neighbours. A block, such as `encoder.layers.7`, is never split.
 * @param {string[]} names @param {number} most @returns {Group[]} */
export function groupsOf(names, most) {
  if (names.length <= most) return names.map((name, at) => ({ name, members: [at] }));
  const blocks = blocksOf(names);
  const size = Math.ceil(blocks.length / Math.max(most, 1));
  // An embedding or a head keeps a box of its own, unless most names are as unlike as those.
  const ofOneStem = runs(blocks, (run, next) => run.length < size && run[0].stem === next.stem);
  const groups = ofOneStem.length <= 1.5 * most ? ofOneStem : runs(blocks, (run) => run.length < size);
  return groups.map((run) => {
    const members = run.flatMap((block) => block.members);
    return { name: members.length > 1 ? nameOf(run) : names[members[0]], members };
  });
}

/** A block's layers share their names up to the first number. @param {string[]} names @returns {NamedBlock[]} */
function blocksOf(names) {
  const layers = names.map((name, at) => {
    const [, stem, number] = /** @type {string[]} */ (name.match(/^(.*?)(\d+(?![^._ ])|$)/s));
    return { stem, number, at };
  });
  const blocks = runs(layers, ([first], next) => first.stem === next.stem && first.number === next.number);
  return blocks.map((run) => ({ ...run[0], members: run.map(({ at }) => at) }));
}

/** @param {NamedBlock[]} run */
function nameOf(run) {
  const [first, last] = [run[0], run[run.length - 1]];
  if (first === last) return first.stem + first.number;
  return first.stem + first.number + (run.every(({ stem }) => stem === first.stem) ? `–${last.number}` : " on");
}

/** Split a list into runs of neighbours. @template T
 * @param {T[]} items @param {(run: T[], next: T) => boolean} joins */
function runs(items, joins) {
  /** @type {T[][]} */
  const found = [];
  for (const item of items) {
    const run = found.at(-1);
    if (run && joins(run, item)) run.push(item);
    else found.push([item]);
  }
  return found;
}
