/** What the server wrote into the page: the settings model, and the engine's tables. */

/** @type {Boot} */
export const boot = JSON.parse(document.getElementById("boot")?.textContent ?? "");

/** A choice as people read it, such as "Leaky ReLU" for leaky_relu. @param {string} key @param {string} name */
export function choiceLabel(key, name) {
  return boot.choices[key]?.[name] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}
