"""The caller's data, checked and made into a design matrix. It imports no other layer."""
