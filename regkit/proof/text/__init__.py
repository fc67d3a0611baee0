"""Formulas printed and read, as LaTeX and as text. May import language."""
