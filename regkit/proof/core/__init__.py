"""The prover, which "proved" rests on. May import language, and search for proposals."""
