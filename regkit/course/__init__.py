"""A student's copy of the course. It imports nothing else of regkit, and needs no extra."""

from regkit.course.command import INSTALL_LAB, register
from regkit.course.copies import RECORD, material, write_copy

__all__ = ["INSTALL_LAB", "RECORD", "material", "register", "write_copy"]
