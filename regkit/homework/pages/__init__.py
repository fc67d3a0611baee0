"""The pages of a results folder, and the marking page. Imports `results` and below."""
