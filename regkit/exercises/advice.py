"""What to tell a student whose formula was not read, or not decided."""

import re
from difflib import get_close_matches

from regkit.proof import NotRead

WORD = re.compile(r"[^\W\d]\w*")
UNDECIDED = "That does not make it wrong. Take smaller steps, and check that each inverse exists."


def unread(error: NotRead, typed: str, let: str) -> str:
    """The reader asks for a name to be declared. In an exercise, it is more likely mistyped."""
    name = error.undeclared
    if not name:
        return f"Line {error.line}: {error.reason}"
    declared = set(WORD.findall(let.replace(" x ", " ")))  # the x of "n x d" is no symbol
    around = [word for word in WORD.findall(typed) if name in word and word not in declared]
    misspelt = [close for word in around for close in get_close_matches(word, declared, 1, 0.8)]
    if name.swapcase() in declared:
        remedy = f"Capitals matter: do you mean {name.swapcase()}?"
    elif name in ("t", "T"):
        remedy = "Type a transpose as X' or X^T."
    elif misspelt:
        remedy = f"Do you mean {misspelt[0]}?"
    else:
        remedy = f'Write it out in those, or define it above, as in "let {name} = …".'
        remedy += " Put a remark after a % sign." * (len(name) > 2)
    return f"Line {error.line}: {name} is not one of the question's symbols. {remedy}"
