import { button } from "./dom.js";

const STORED_AS = "sluice.theme";
const THEMES = ["auto", "light", "dark"];

/** Applies the theme that was last chosen, and returns the button that goes to the next. */
export function themeButton() {
  const root = document.documentElement;
  const control = button("", next, "quiet");

  /** @param {string} theme */
  function apply(theme) {
    root.dataset.theme = theme;
    control.textContent = `Theme: ${theme}`;
    dispatchEvent(new Event("themechange"));
  }

  function next() {
    const theme = THEMES[(THEMES.indexOf(root.dataset.theme ?? "") + 1) % THEMES.length];
    localStorage.setItem(STORED_AS, theme);
    apply(theme);
  }

  apply(localStorage.getItem(STORED_AS) ?? THEMES[0]);
  return control;
}
