"""The prover. May import language and algebra, and search for proposals."""
