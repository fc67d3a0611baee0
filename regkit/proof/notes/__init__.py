"""Checks each step of typed text, and of whole documents. May import all of regkit.proof."""
