import { h } from "./dom.js";

const themes = ["system", "light", "dark"];
const stored = "baton-theme";
const current = () => localStorage.getItem(stored) ?? themes[0];

export function applyTheme() {
  document.documentElement.dataset.theme = current();
}

export function themeButton() {
  const button = h("button", { class: "plain", onclick: () => {
    localStorage.setItem(stored, themes[(themes.indexOf(current()) + 1) % themes.length]);
    applyTheme();
    button.textContent = `Theme: ${current()}`;
  } }, `Theme: ${current()}`);
  return button;
}
