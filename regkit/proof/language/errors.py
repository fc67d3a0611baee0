"""Errors in what was written. A notebook shows them without the checker's own frames."""

import traceback
from pathlib import Path

_CHECKER = Path(__file__).parents[1]


class InputError(ValueError):
    """Something written that cannot stand. `markdown` is the message with its formulas typeset."""

    def __init__(self, message: str, markdown: str = "") -> None:
        super().__init__(message)
        self.markdown, self._is_displayed = markdown, False

    def _render_traceback_(self) -> list[str]:
        """IPython prints these lines in place of a traceback. The cell still fails."""
        from IPython.display import display

        lines = f"{type(self).__name__}: {self}".splitlines()
        # IPython 9 asks a second time, for its history.
        if self.markdown and not self._is_displayed:
            self._is_displayed = True
            display({"text/markdown": self.markdown, "text/plain": str(self)}, raw=True)
            lines = lines[:1]
        return lines + self._place()

    def _place(self) -> list[str]:
        """The last line that ran outside the checker."""
        frames = traceback.extract_tb(self.__traceback__)
        outside = [f for f in frames if _CHECKER not in Path(f.filename).parents]
        return [f"line {frame.lineno}: {frame.line}" for frame in outside[-1:]]
