"""What the self-check and the grader share: data, calls and comparisons.

Imports only `regkit.proof`, and never the grader.
"""
