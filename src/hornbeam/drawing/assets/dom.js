// Making elements, and wording them. Strings go in as text, never as markup.

const catalogue = new Map();

/** Take translations, which page.py finds in the catalogue. */
export function speak(words) {
  for (const [text, own] of Object.entries(words)) catalogue.set(text, own);
}

/** As hornbeam.language.tr: English is the key, and values go in its {fields}. */
export const tr = (text, values = {}) => (catalogue.get(text) ?? text).replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Its `markup` comes from cards.py, which has escaped all text. */
export function graphic(tag, attributes, markup = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.innerHTML = markup;
  return made;
}

export const note = (text) => element("p", { className: "note" }, text);

export const list = (tag, items) => element(tag, {}, ...items.map((item) => element("li", {}, item)));

/** Nothing, if there is nothing to put under the heading. */
export const titled = (heading, ...parts) => (parts.some((part) => part.hasChildNodes()) ? [element("h3", {}, heading), ...parts] : []);
