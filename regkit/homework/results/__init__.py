"""What a results folder stores, and the marks that follow from it.

Imports `platforms`, and the data classes of `judging` and below. It runs no submission.
"""
