"""Care for rounding and speed, which a student may skip. It may import data/."""
