// For the console's source. ESLint looks only below where it runs, so this is used from the root.
import js from "@eslint/js";
import globals from "globals";

export default [js.configs.recommended, { languageOptions: { globals: globals.browser } }];
