"""The site, the slides and the book, all made from the lectures' stored outputs."""
