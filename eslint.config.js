import js from "@eslint/js";
import globals from "globals";

// Names and labels are only ever text.
const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Build elements with dom.js.",
}));

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { "prefer-const": "error", "no-restricted-properties": ["error", ...markupSinks] },
  },
  { files: ["tests/**", "bench/**"], languageOptions: { globals: globals.node } },
];
