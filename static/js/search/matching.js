/** Finding entries by a few typed words. The search box and the glossary both use it. */

/** Drop case, punctuation and American endings from words. @param {string} text */
const plain = (text) =>
  text
    .toLowerCase()
    .replaceAll("iz", "is")
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();

/**
 * Return the entries that match, the best first. A whole name beats a part of one, which beats an explanation.
 * @template {{name: string, also: string[], about: string}} Entry @param {Entry[]} entries @param {string} typed
 */
export function matching(entries, typed) {
  const words = plain(typed).split(" ");
  // "batchnorm" finds "batch norm", and the other way round.
  const joined = words.join("");
  /** @param {Entry} entry */
  const textOf = ({ name, also, about }) => ` ${plain([name, ...also, about].join(" "))}`;
  /** @param {Entry} entry */
  const rankOf = (entry) => {
    const [own, ...others] = [entry.name, ...entry.also].map((each) => plain(each).replaceAll(" ", ""));
    return [
      own === joined,
      others.includes(joined),
      own.startsWith(joined),
      own.includes(joined),
      others.some((other) => other.includes(joined)),
      textOf(entry).includes(` ${words.join(" ")}`),
    ].indexOf(true);
  };
  const ranked = entries.map((entry) => ({ entry, rank: rankOf(entry) })).filter(({ rank }) => rank >= 0);
  if (ranked.length) return ranked.sort((one, other) => one.rank - other.rank).map(({ entry }) => entry);
  // If nothing has the words in that order, any order will do.
  return entries.filter((entry) => words.every((word) => textOf(entry).includes(` ${word}`)));
}
