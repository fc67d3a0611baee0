"""From a class's submissions to marks, in a results folder. Imports `judging` and below."""
