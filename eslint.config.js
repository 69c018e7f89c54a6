import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/*", "!src/", "!src/**/", "!src/**/*.js", "src/**/vendor/*"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "smart"],
      "prefer-const": "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      // A name must never become markup.
      "no-restricted-syntax": ["error", "Identifier[name=/innerHTML/i]", "Literal[value=/innerHTML/i]"],
      "no-restricted-properties": ["error", ...["outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
    },
  },
];
