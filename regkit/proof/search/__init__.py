"""Proposes squares and weights, which the core checks. Never trusted. May import language."""
