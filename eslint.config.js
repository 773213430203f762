const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { files: ["*.js", "benches/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["tests/outside/pages/*.js"], languageOptions: { globals: globals.browser } },
];
