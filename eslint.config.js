import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['dist', 'target', '.work'] },
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.browser, ...globals.node } },
    // Playwright reads a fixture's needs from its first parameter, even when it has none.
    rules: { 'no-empty-pattern': ['error', { allowObjectPatternsAsParameters: true }] },
  },
];
