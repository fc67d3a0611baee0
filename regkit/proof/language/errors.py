"""Errors in what was written. A notebook shows them without the checker's own frames."""

import traceback
from pathlib import Path

_CHECKER = Path(__file__).parents[1]


class InputError(ValueError):
    """Something written that cannot stand. `markdown` is the message with its formulas typeset."""

    def __init__(self, message: str, markdown: str = "") -> None:
        super().__init__(message)
        self.markdown = markdown

    def _render_traceback_(self) -> list[str]:
        """IPython prints these lines in place of a traceback. The cell still fails."""
        from IPython.display import display

        frames = traceback.extract_tb(self.__traceback__)
        own = [f for f in frames if _CHECKER not in Path(f.filename).parents][-1:]
        place = [f"line {frame.lineno}: {frame.line}" for frame in own]
        lines = f"{type(self).__name__}: {self}".splitlines()
        if self.markdown:
            display({"text/markdown": self.markdown, "text/plain": str(self)}, raw=True)
            return [f"{type(self).__name__} in {line}" for line in place] or lines
        return lines + place
