"""Linear regression, with every step checked."""
