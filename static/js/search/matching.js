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
  const rankOf = ({ name, also, about }) => {
    const [own, ...others] = [name, ...also].map((each) => plain(each).replaceAll(" ", ""));
    const text = ` ${plain([name, ...also, about].join(" "))}`;
    return [
      own === joined,
      others.includes(joined),
      own.startsWith(joined),
      own.includes(joined),
      others.some((other) => other.includes(joined)),
      words.every((word) => text.includes(` ${word}`)),
    ].indexOf(true);
  };
  const ranked = entries.map((entry) => ({ entry, rank: rankOf(entry) })).filter(({ rank }) => rank >= 0);
  return ranked.sort((one, other) => one.rank - other.rank).map(({ entry }) => entry);
}
