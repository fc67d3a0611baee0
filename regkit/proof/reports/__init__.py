"""Verdicts and chains, as a reader sees them. May import every other layer."""
