"""The sandbox and what runs in it. Imports `answers` and `selfcheck`."""
