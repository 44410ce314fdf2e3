/** @import { Call } from "../api/client.js" */
import { curl } from "../api/curl.js";
import { openDialog } from "./dialog.js";
import { button, h } from "./dom.js";
import { problemNotice } from "./notices.js";

/** Browsers give no clipboard to a page that came over plain HTTP from another machine. @param {string} text */
function offer(text) {
  const box = h("textarea", { readOnly: true, rows: 8, value: text, ariaLabel: "Text to copy" });
  openDialog("Copy this text", box);
  box.select();
}

/** @param {string} label @param {() => string} text is asked for once the button's form is valid */
export function copyButton(label, text) {
  const control = button(label, copy, "quiet copy");

  async function copy() {
    if (control.form?.reportValidity() === false) return;
    let copied;
    try {
      copied = text();
    } catch (error) {
      openDialog("Nothing to copy", problemNotice(error));
      return;
    }
    try {
      await navigator.clipboard.writeText(copied);
      control.textContent = "Copied";
      setTimeout(() => (control.textContent = label), 1500);
    } catch {
      offer(copied);
    }
  }

  control.ariaLive = "polite";
  return control;
}

/** @param {() => Call} call */
export function curlButton(call) {
  return copyButton("Copy as curl", () => curl(call()));
}
