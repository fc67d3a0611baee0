"""A notebook's cell as top-level statements, with the names that each sets and uses.

Parsing can crash on hostile text, so `split` runs in the sandbox, before any of the notebook does.
"""

import ast
import contextlib
import copy
import io
import re
import symtable
import tokenize
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

ANY_NAME = "*"  # what a star import or a magic may set
MAX_PIECES = 200
# A line at the left margin that can begin a statement.
BEGINNING = re.compile(r"^(?=[^\s#)\]}])(?!(?:else|elif|except|finally)\b)", re.M)
SETTING = re.compile(r"\b(?:def|class|as|import) +(\w+)|^(\w+)\b[\w, ]{0,200}=", re.M)
MAGIC = re.compile(r"^\s*[%!]|= *[%!]|\?\s*$", re.M)


@dataclass
class Statement:
    cell: int
    code: str
    sets: list[str] = field(default_factory=list)
    uses: list[str] = field(default_factory=list)
    source: str = ""  # of a function, as it was typed
    quick: bool = False
    blank: bool = False  # an untouched starter
    readable: bool = True
    stopped: bool = False
    problem: str = ""  # why it did not run
    doubtful: bool = False  # whether it might have run on the student's machine


def split(cell: int, text: str, starters: Collection[str]) -> list[Statement]:
    """A syntax error costs the statement that it is in, and not the rest of the cell."""
    text = text.replace("\0", "").encode(errors="replace").decode()
    with contextlib.suppress(SyntaxError):
        return [*_parsed(cell, text, starters)]
    pieces = [piece for piece in BEGINNING.split(text, MAX_PIECES) if piece.strip()]
    statements: list[Statement] = []
    while pieces:
        errors = []
        # A decorator, a long string or a bracket can carry a statement over several pieces.
        for count in range(1, len(pieces) + 1):
            try:
                statements += [*_parsed(cell, "".join(pieces[:count]), starters)]
                break
            except SyntaxError as error:
                errors.append(error)
        else:
            count = 1
            statements.append(_unreadable(cell, pieces[0], errors[0]))
        del pieces[:count]
    return statements


def outline(node: ast.stmt) -> str:
    """A statement without its layout, comments and docstring."""
    if isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None:
        node = copy.copy(node)
        node.body = node.body[1:]
    return ast.unparse(node)


def reached(statements: list[Statement], name: str, but: Collection[str] = ()) -> list[Statement]:
    """The statements on which a name depends, in order, without following the names in `but`."""
    setters: dict[str, list[Statement]] = {}
    for statement in statements:
        for each in statement.sets:
            setters.setdefault(each, []).append(statement)
    names, found = [name], set()
    while names:
        for statement in setters.pop(names.pop(), []):
            found.add(id(statement))
            names += [used for used in statement.uses if used not in but]
    return [statement for statement in statements if id(statement) in found]


def _parsed(cell: int, text: str, starters: Collection[str]) -> Iterator[Statement]:
    try:
        tree = ast.parse(text)
    except SyntaxError:
        if not (MAGIC.search(text) or text.lstrip("\n")[:1] in " \t>" or text.startswith("In [")):
            raise
        from IPython.core.inputtransformer2 import TransformerManager

        text = TransformerManager().transform_cell(text)
        tree = ast.parse(text)
    lines = text.split("\n")
    for node in tree.body:
        statement = Statement(cell, ast.unparse(node), *_names(node), quick=_is_quick(node))
        if isinstance(node, ast.FunctionDef):
            statement.source = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            statement.blank = outline(node) in starters
        yield statement


def _names(node: ast.stmt) -> tuple[list[str], list[str]]:
    """The global names that a statement sets or writes into, and those that it uses."""
    code = ast.unparse(node)
    try:
        top = symtable.symtable(code, "<cell>", "exec")
    except SyntaxError:
        return guessed_names(code)
    sets = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    uses, tables = set(), [top]
    for table in tables:
        tables += table.get_children()
        symbols = (s for s in table.get_symbols() if table is top or s.is_global())
        uses |= {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
    for part in [] if isinstance(node, ast.FunctionDef | ast.ClassDef) else ast.walk(node):
        match part:
            case ast.Subscript(ast.Name(name), ctx=ast.Store()):
                sets.add(name)
            case ast.alias("*"):
                sets.add(ANY_NAME)
            case ast.Constant(str(text)) if "get_ipython" in uses:  # the code under a magic
                inner_sets, inner_uses = guessed_names(text)
                sets, uses = {*sets, *inner_sets, ANY_NAME}, {*uses, *inner_uses}
    return sorted(sets), sorted(uses)


def guessed_names(text: str) -> tuple[list[str], list[str]]:
    """The names that code seems to set and to use, where it cannot be parsed."""
    sets = {defined or assigned for defined, assigned in SETTING.findall(text)}
    return sorted(sets), sorted(set(re.findall(r"\w+", text)))


def _unreadable(cell: int, text: str, error: SyntaxError) -> Statement:
    """Whatever is not wrong in every Python may be the syntax of a newer one."""
    certain = isinstance(error, IndentationError) or not _brackets_pair_up(text)
    problem = f"{type(error).__name__}: {error.msg}, at: {(error.text or '').strip()[:120]}"
    source = text.rstrip() if text.startswith("def ") else ""
    sets, uses = guessed_names(text)
    return Statement(
        cell, text, sets, uses, source, readable=False, problem=problem, doubtful=not certain
    )


def _brackets_pair_up(text: str) -> bool:
    marks = []
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            marks.append(token.string)
    return all(marks.count(left) == marks.count(right) for left, right in ("()", "[]", "{}"))


def _is_quick(statement: ast.stmt) -> bool:
    slow = ast.Call | ast.For | ast.While | ast.comprehension
    definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
    return definition or not any(isinstance(node, slow) for node in ast.walk(statement))
