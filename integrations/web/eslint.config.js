import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist/", "src/wasm/"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { files: ["scripts/*.js"], languageOptions: { globals: globals.node } },
  { files: ["example/**/*.js"], languageOptions: { globals: globals.browser } },
];
