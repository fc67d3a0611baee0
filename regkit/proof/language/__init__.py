"""Expression trees, their shapes and notation, and the clock. Imports no other layer."""
