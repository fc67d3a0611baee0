"""From one notebook to its findings. Imports `answers`, `assignment` and `running`."""
