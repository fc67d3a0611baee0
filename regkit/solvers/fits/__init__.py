"""What the solvers return, and how it is displayed. It may import data/ and numerics/."""
