"""The browser workbench: a local server over the public functions, and the page that uses it."""
