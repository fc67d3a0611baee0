"""Polynomials in letters that stand for matrices, and their relations. May import language."""
