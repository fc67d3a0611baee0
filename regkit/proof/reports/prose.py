"""An author's words, which may hold $mathematics$, for a terminal or for Markdown."""

import re

from ..text import printing

_MATHEMATICS = r"(\$[^$]+\$)"
_SIGNS = {
    "lVert": "‖", "rVert": "‖", "|": "‖", "lvert": "|", "rvert": "|", "ge": "≥", "le": "≤",
    "ne": "≠", "succeq": "⪰", "succ": "≻", "times": "×", "cdot": "·", "sqrt": "√", "sum": "Σ",
    "prod": "Π", "nabla": "∇", "partial": "∂", "to": "→", "infty": "∞", "approx": "≈",
    "left": "", "right": "", ",": " ", ";": " ", "!": "",
}  # fmt: skip
_RAISED = {r"\top": "ᵀ", "-1": "⁻¹", "2": "²"}


def plain(words: str) -> str:
    """`by $(X^\\top X)^{-1}$` as `by (Xᵀ X)⁻¹`."""
    return re.sub(_MATHEMATICS, lambda match: _unicode(match[1][1:-1]), words)


def escaped(words: str) -> str:
    """Markdown that shows the words as they are, and typesets their mathematics."""
    parts = re.split(_MATHEMATICS, words)
    parts[::2] = (re.sub(r"([\\`*_\[\]<>&$~])", r"\\\1", part) for part in parts[::2])
    return "".join(parts)


def _unicode(tex: str) -> str:
    tex = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", _fraction, tex)
    tex = re.sub(r"\^(?:\{(\\top|-1|2)\}|(\\top|2))", lambda m: _RAISED[m[1] or m[2]], tex)
    tex = re.sub(r"\\([A-Za-z]+|.)", lambda m: _SIGNS.get(m[1], m[0]), tex)
    tex = re.sub(r"([_^])\{([^{}]*[-+/][^{}]*)\}", r"\1(\2)", tex)
    # What is left is names: accents, fonts and Greek letters.
    name = r"\\(hat|tilde|bar)[ {]*(\\[A-Za-z]+|\w)|\\[A-Za-z]+"
    tex = re.sub(name, lambda m: printing.name(m[0], False), tex)
    return re.sub("[{}]", "", tex)


def _fraction(match: re.Match[str]) -> str:
    return "/".join(
        part if re.fullmatch(r"\\?\w+", part) else f"({part})" for part in match.groups()
    )
