"""The trusted core: everything that a verdict of "proved" rests on."""
