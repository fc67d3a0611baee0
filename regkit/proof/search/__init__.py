"""Proposes sums of squares, which the core checks. Not trusted. May import language, algebra."""
