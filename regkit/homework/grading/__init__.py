"""What the commands `grade`, `mark` and `totals` do. Imports every other layer."""
