"""Exercises that check themselves, in a notebook and on the site. See docs/exercises.md.

This may import the checker and the homework's `answers`. It loads with no numpy, for a browser.
"""

from regkit.exercises.exercise import Exercise, mark, understood
from regkit.exercises.formula import Formula
from regkit.exercises.parts import Choice, Function, Number, Open

__all__ = ["Choice", "Exercise", "Formula", "Function", "Number", "Open", "mark", "understood"]
