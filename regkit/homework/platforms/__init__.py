"""One file for each learning platform: its roster, file names and uploads. Imports `answers`."""
