"""From an assignment's source to its handout and key. Imports `answers` and `selfcheck`."""
