const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["**/target/", "integrations/web/"] },
  js.configs.recommended,
  { files: ["*.js", "benches/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["**/pages/*.js"], languageOptions: { globals: globals.browser } },
];
