/** A panel's numbers are written as CSV that a spreadsheet can open safely. */

const UTF8_MARK = "\ufeff"; // Excel needs it
const FORMULA = /^\s*[=+\-@＝＋－＠]/;
const NUMBER = /^[−-]?(\d{1,3}(,\d{3})+|\d+)(\.\d+)?(e[−-]?\d+)?$/;

/** @param {string} text */
export const csvFile = (text) => new Blob([UTF8_MARK, text], { type: "text/csv" });

/** @param {Rows} rows */
export function csvText(rows) {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  return rows.map((row) => `${Array.from({ length: width }, (_, at) => cellOf(row[at])).join(",")}\r\n`).join("");
}

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
 * @param {Rows[number][number]} value */
function cellOf(value) {
  if (typeof value === "number") return Number.isFinite(value) ? String(value) : "overflow";
  const text = FORMULA.test(value ?? "") ? `'${value}` : (value ?? "");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Say what the rows leave out. The note heads an empty last column, so it travels with the file.
 * @param {Rows} rows @param {string | false} note @returns {Rows} */
export const withNote = ([headings, ...rows], note) => [note ? [...headings, `Note: ${note}`] : headings, ...rows];

/** Read an element's tables as they are shown. @param {Element} element @returns {Rows} */
export function tableRows(element) {
  const shown = [...element.querySelectorAll("tr")].filter((row) => row.getClientRects().length);
  return shown.map((row) =>
    [...row.cells]
      .filter((cell) => !cell.hidden)
      .flatMap((cell) => [valueIn(cell), ...Array(cell.colSpan - 1).fill("")]),
  );
}

/** @param {HTMLTableCellElement} cell */
function valueIn(cell) {
  // biome-ignore lint/performance/useDomNodeTextContent: it keeps the lines of a cell apart
  const text = (cell.querySelector("input")?.value ?? cell.innerText).replace(/\s+/g, " ").trim();
  return cell.tagName === "TD" && NUMBER.test(text) ? Number(text.replaceAll("−", "-").replaceAll(",", "")) : text;
}
