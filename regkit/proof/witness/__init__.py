"""Exact values at small instances, for counterexamples. May import language."""
