// The only way that the console makes elements. A string always becomes a text node.

/** @typedef {Node | string | false | null | undefined} Part */
/** @typedef {Part | Part[]} Content */

/** @param {Element} parent @param {Content[]} content */
export function fill(parent, ...content) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (content.flat().filter(Boolean)));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {Content[]} content
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties = {}, ...content) {
  const element = document.createElement(tag);
  fill(element, ...content);
  return Object.assign(element, properties);
}

/**
 * Fills an element unless that would change nothing, so that focus and selection outlast a refresh.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function update(parent, ...content) {
  const wanted = /** @type {Element} */ (parent.cloneNode());
  fill(wanted, ...content);
  if (!wanted.isEqualNode(parent)) parent.replaceChildren(...wanted.childNodes);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} label @param {() => unknown} onclick @param {string} [className] */
export function button(label, onclick, className = "") {
  return h("button", { type: "button", className, onclick }, label);
}

/** @param {Record<string, string>} addresses by label @param {string} current */
export function links(addresses, current) {
  return Object.entries(addresses).map(([label, href]) =>
    h("a", { href, ariaCurrent: href === current ? "page" : null }, label),
  );
}
