"""Finding the slips that a self-check would pass and the marking would not.

Each Implement solution is changed in one place at a time, in the ways that students slip.
"""

import ast
import copy
import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from regkit.homework.answers.comparison import Case, judge
from regkit.homework.assignment.key import Key
from regkit.homework.assignment.source import Question

MAX_TURNS = 100_000  # of a `while` loop, which a slip can make endless
MARGIN = 10  # a slip that passes more narrowly than this would fail if it rounded differently
CONFUSED: dict[type, list[type]] = {
    **{ast.Add: [ast.Sub], ast.Sub: [ast.Add], ast.Div: [ast.Mult], ast.Pow: [ast.Mult]},
    **{ast.Mult: [ast.Div, ast.MatMult], ast.MatMult: [ast.Mult]},
}
SIBLINGS = {"sum": "mean", "mean": "sum", "std": "var", "var": "std", "outer": "dot"}
SIBLINGS |= {"min": "max", "max": "min", "any": "all", "all": "any", "cumsum": "sum"}


def missed_slips(key: Key) -> Iterator[str]:
    """A sentence for each slip that passes every practice case and fails a hidden one."""
    for question in key.assignment.questions:
        if question.kind == "implement":
            yield from dict.fromkeys(_missed(key, question))


def _missed(key: Key, question: Question) -> Iterator[str]:
    numbers, block = key.numbers[question.name], question.one("solution")
    tree = ast.parse(block.text)

    def failed(code: ast.Module, cases: list[Case], tolerance: float, nan: Any) -> Case | None:
        """The first case that this code fails."""
        for case in cases:
            try:
                with warnings.catch_warnings(action="ignore"):
                    turns = iter(range(MAX_TURNS))
                    function = key.variant(question, compile(code, "<slip>", "exec"), _turns=turns)
                    reply = key.reply(
                        np.errstate(divide=nan, invalid=nan)(function), case.arguments
                    )
            except Exception:  # a slip outside the function, or one that exhausts the memory
                return case
            if not judge(case, reply, tolerance).credit:
                return case
        return None

    # LAPACK complains aloud of a NaN, so a slip stops at its first, unless the solution has one.
    nan = "ignore" if failed(tree, numbers.practice, numbers.tolerance, "raise") else "raise"
    for index, node in enumerate(ast.walk(tree)):
        for slip in _slips(node):
            mutant = _replaced(tree, index, slip)
            if failed(mutant, numbers.practice, numbers.tolerance, nan):
                continue
            if case := failed(mutant, numbers.hidden, numbers.tolerance / MARGIN, "ignore"):
                right, wrong = (ast.unparse(n).partition("\n")[0] for n in (node, slip))
                yield (
                    f"{key.assignment.path}, line {block.line + getattr(node, 'lineno', 1) - 1}: "
                    f"with `{wrong}` for `{right}`, {question.name} passes its self-check but can "
                    f'fail the hidden case "{case.label}". Add a practice case that shows this.'
                )


def _slips(node: ast.AST) -> Iterator[ast.AST]:
    """What a student might write in this node's place."""
    match node:
        case ast.BinOp(left, op, right):
            yield from (left, right)  # a missing centring, term or factor
            yield from (ast.BinOp(left, other(), right) for other in CONFUSED.get(type(op), []))
            if isinstance(op, ast.MatMult | ast.Sub | ast.Div):
                yield ast.BinOp(right, op, left)
            if isinstance(op, ast.MatMult):
                yield ast.BinOp(ast.Attribute(left, "T", ast.Load()), op, right)
        case ast.UnaryOp(ast.USub(), inner) | ast.Attribute(inner, "T"):
            yield inner
        case ast.Attribute(owner, name, ast.Load()) if name in SIBLINGS:
            yield ast.Attribute(owner, SIBLINGS[name], ast.Load())
        case ast.Subscript(whole, ctx=ast.Load()):
            yield whole
        case ast.Constant(int(number)) if not isinstance(number, bool):  # an axis or an index
            yield from (ast.Constant(number + step) for step in (-1, 1) if number + step >= 0)
        case ast.Call(function, arguments, keywords):
            yield from arguments[:1]  # a forgotten sqrt, abs or maximum
            if isinstance(function, ast.Attribute):
                yield function.value  # a forgotten .astype(float) or .copy()
            if arguments:
                yield ast.Call(function, arguments[:-1], keywords)
            for dropped in keywords:
                yield ast.Call(function, arguments, [k for k in keywords if k is not dropped])
        case ast.If() | ast.Assign() | ast.AugAssign():
            yield ast.Pass()


def _replaced(tree: ast.Module, index: int, slip: ast.AST) -> ast.Module:
    """A copy of the tree with the slip in place of the node that `ast.walk` meets at `index`."""
    tree = copy.deepcopy(tree)
    target = next(itertools.islice(ast.walk(tree), index, None))

    class Replace(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return copy.deepcopy(slip) if node is target else self.generic_visit(node)

    for node in ast.walk(Replace().visit(tree)):
        if isinstance(node, ast.While):
            node.body.insert(0, ast.parse("next(_turns)").body[0])
    return ast.fix_missing_locations(tree)
