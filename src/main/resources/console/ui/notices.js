/** @import { Content } from "./dom.js" */
import { byId, fill, h } from "./dom.js";

let toastTimer = 0;

/** @param {"good" | "warn" | "bad"} tone @param {Content[]} content */
export function notice(tone, ...content) {
  return h(
    "p",
    { className: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" },
    ...content,
  );
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {unknown} error */
export function problemNotice(error) {
  return notice("bad", messageOf(error));
}

/** @param {string} title @param {Content[]} advice */
export function empty(title, ...advice) {
  return h("div", { className: "empty" }, h("strong", {}, title), h("p", {}, ...advice));
}

/** @param {string} text */
export function toast(text) {
  clearTimeout(toastTimer);
  fill(byId("toast"), text);
  toastTimer = setTimeout(() => fill(byId("toast")), 5000);
}
