"""Homework: one Markdown source becomes a self-checking notebook and a gradebook.

Building: `source` reads the Markdown, `key` and `formula_key` run its solutions, `handout` lays
out the cells and `build` writes them.
In the student's notebook: `selfcheck`, on top of `data`, `calls`, `values`, `derive` and
`formulas`.
Grading: `grade` drives `submissions`, `work`, `execution`, `saved`, `marking`, `hidden`, `marks`
and `reports`. A submission's code runs only in `runner`, which `session` starts inside `sandbox`.
"""
