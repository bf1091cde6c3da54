// Light or dark: as the system prefers, unless the URL says `theme`.

import { iconButton } from "./controls.js";

/** @import { UrlState } from "./state.js" */

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () => document.documentElement.dataset.theme === "dark";

/** For what is drawn on a canvas, which CSS cannot restyle. @param {() => void} listener */
export function watchTheme(listener) {
  new MutationObserver(listener).observe(document.documentElement, {
    attributeFilter: ["data-theme"],
  });
}

/** @param {UrlState} state */
export function followTheme(state) {
  const apply = () => {
    const theme = state.get("theme") || (systemIsDark.matches ? "dark" : "light");
    const { dataset } = document.documentElement;
    if (dataset.theme !== theme) dataset.theme = theme;
  };
  state.watch(apply);
  systemIsDark.addEventListener("change", apply);
}

/** @param {UrlState} state */
export function themeButton(state) {
  return iconButton("theme", "Switch between light and dark", () =>
    state.set({ theme: isDark() ? "light" : "dark" }, { replace: true }),
  );
}
