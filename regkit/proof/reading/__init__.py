"""What parsed text means, given the declarations. May import language, text and parsing."""
