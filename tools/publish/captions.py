"""The words that a slide takes from the prose, to introduce an equation, table or derivation."""

import re

LEAD_WORDS = 60
FORMULA = r"\$(?:\\[\s\S]|[^$\\])+\$"
# A sentence that opens like this cannot be read without the one before it.
LEANS_BACK = re.compile(r"(And|It|Its|Not|So|That|Their|Then|These|They|This|Those)\b")
NAMES_SYMBOLS = re.compile(r"(Call|Collect|Let|Pick|Say|Take|Write)\b[^$]*\$")


def masked(text: str, pattern: str) -> str:
    return re.sub(pattern, lambda match: "X" * len(match[0]), text)


def word_count(text: str) -> int:
    return len(masked(text, FORMULA).split())


def sentences(paragraph: str) -> list[str]:
    """A paragraph's sentences, never cut inside brackets, and without its bracketed asides."""
    plain = masked(paragraph, rf"{FORMULA}|`[^`]+`|\[[^\]]*\](\([^()]*\))?|\*\*[^*]+\*\*")
    plain = masked(plain, r"(?<=\()[^()]+(?=[^()]\))")  # the stop that ends an aside stays
    starts = [0, *(m.end() for m in re.finditer(r"[.?!][*)]*\s+(?=[A-Z(*])", plain))]
    said = [paragraph[a:b].strip() for a, b in zip(starts, [*starts[1:], None], strict=True)]
    return [line for line in said if not re.fullmatch(r"(?s)\(.*[.?!]\)", line)]


def lead_in(paragraph: str) -> str:
    """A short paragraph whole, or as many of a long one's last sentences as there is room for."""
    said = sentences(paragraph)
    while len(said) > 1 and word_count(" ".join(said)) > LEAD_WORDS:
        del said[0]
        while len(said) > 1 and LEANS_BACK.match(said[0]):
            del said[0]
    return " ".join(said)


def setting(paragraph: str) -> str:
    """The sentences that set up a derivation: those that name symbols, and the last equation."""
    said = sentences(paragraph)
    equations = [i for i, line in enumerate(said) if "=" in "".join(re.findall(FORMULA, line))]
    kept = {*equations[-1:], *(i for i, line in enumerate(said) if NAMES_SYMBOLS.match(line))}
    kept |= {i - 1 for i in kept if i > 0 and LEANS_BACK.match(said[i])}
    return " ".join(said[i] for i in sorted(kept))


def defined(markdown: str) -> set[str]:
    """What stands on the left of each equation, without its arguments or its spacing."""
    pieces = re.split(r"\$|\\qquad|\\\\|\\begin\{\w+\}", markdown.replace(r"\ast", "*"))
    return {re.sub(r"[{}\s]", "", re.split(r"[=(]", piece)[0]) for piece in pieces if "=" in piece}


def new_definitions(conditions: str, shown: str) -> str:
    """The definitions that a derivation rests on, less those of symbols already `shown`."""
    known = defined(shown)
    definitions = re.findall(FORMULA, conditions.partition("Here ")[2])
    new = [formula for formula in definitions if not defined(formula) & known]
    if not new:
        return ""
    return f"Here {' and '.join(filter(None, [', '.join(new[:-1]), new[-1]]))}."
