"""Parsed sums and products as expressions. Where two readings differ, it refuses."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from fractions import Fraction

from ..language.convert import dimension
from ..language.expr import Expr, as_expr, free_symbols, number
from ..language.shapes import ShapeError, Size
from ..parsing.grammar import Factor, Items, Statement, Sum, parse
from ..parsing.lexicon import RELATIONS
from ..parsing.names import Name
from ..parsing.tex import END, NotRead, Token
from ..parsing.tokens import spelling
from ..parsing.words import prepared
from . import operators, subscripts
from .context import ZERO, Context

Factors = deque[Factor]
_TRANSPOSES = ("T", "⊤", "'", "t")
_BIG = ("sum", "product", "argmin", "argmax", "grad", "partial")


class Meaning:
    def __init__(self, context: Context) -> None:
        self.context, self.node = context, context.node
        self.parsed: dict[tuple[Token, ...], Items] = {}

    def items(self, tokens: Sequence[Token], at: int) -> Items:
        key = tuple(tokens)
        if key not in self.parsed:
            self.parsed[key] = parse(prepared(key, self.context.scope), at)
        return self.parsed[key]

    def of(self, tokens: Sequence[Token], t: Token) -> Expr:
        """A term or a statement. `t` is the place to blame."""
        return self.single(self.items(tokens, t.at), t)

    def single(self, items: Items, t: Token) -> Expr:
        first, *rest = items.parts
        assert isinstance(first, Statement)
        match rest:
            case []:
                return self.statement(first)
            case [Token(text="is invertible")]:
                return self.node(t, "invertible", self.statement(first))
            case [
                *body,
                Token(text="for all"),
                Statement([[(None, [Factor(i, None, primes)])]], ()),
            ]:
                text = i.text + "".join(s.text + spelling(s.inner) for s in primes)
                return self.binding(
                    i, "for_all", text, None, lambda: self.single(Items((first, *body)), t)
                )
        where = rest[0]
        assert isinstance(where, Token)
        raise NotRead(f'"{where.text}" is not expected here', where.at)

    def statement(self, statement: Statement) -> Expr:
        (left, *others), relations = statement
        if not relations:
            return self.sum(left)
        if len(relations) > 1:
            raise NotRead("one relation is expected here, not a chain", relations[1].at)
        return self.relation(relations[0], left, others[0])

    def relation(self, sign: Token, left: Sum, right: Sum) -> Expr:
        if sign.text == "~":
            match right:
                case [
                    (
                        None,
                        [
                            Factor(Token(text="N" | r"\mathcal{N}" | "normal")),
                            Factor(_, Items() as law),
                        ],
                    )
                ] if law.separators == [","]:
                    v, (mean, spread) = self.sum(left), map(self.statement, law.statements)
                    for size in (*mean.shape[:1], *spread.shape):
                        self.context.sizes.fit(size, v.shape[0])
                    return self.node(sign, "normal", v, mean, spread)
        if sign.text == "⫫":
            return self.node(sign, "independent", self.sum(left), self.sum(right))
        if sign.text not in RELATIONS:
            raise NotRead("only =, ≠, ≤, ≥, <, > and ~ N(…) can be checked", sign.at)
        return self.node(sign, RELATIONS[sign.text], self.side(left, right), self.side(right, left))

    def side(self, terms: Sum, other: Sum) -> Expr:
        """In i ≠ j the indices stand bare."""
        match terms, other:
            case [(None, [Factor(a, None, ())])], [(None, [Factor(b, None, ())])]:
                pair = [subscripts.index(self.context, x.text, x) for x in (a, b)]
                if pair[0] and pair[1]:
                    return pair[0]
        return self.sum(terms)

    def sum(self, terms: Sum) -> Expr:
        result, summed = None, set[str]()
        for sign, factors in terms:
            t, is_minus = sign or factors[0].head, sign is not None and sign.text == "-"
            queue = deque(factors)
            term = self.product(queue, leading_minus=is_minus and result is None)
            if queue:  # as in (∂L/∂w)|_{w = v}
                term = self.at_point(term, queue)
            if any(s.is_a("index") and s.args[0] in summed for s in term.free):
                raise NotRead("is this term inside the sum before it? Put brackets", t.at)
            summed |= (
                _open_sums(term) if any(f.head.text in ("sum", "Σ") for f in factors) else set()
            )
            result = (
                term if result is None else self.node(t, "sub" if is_minus else "add", result, term)
            )
        assert result is not None
        return result

    def product(self, queue: Factors, leading_minus: bool = False) -> Expr:
        """Up to the end of the term, or to the bar of "evaluated at"."""
        t, done = queue[0].head, list[Expr]()
        while queue and (queue[0].head.kind != "at" or not done):
            f = queue[0]
            if f.joint.kind == "slash" and done:
                top = self.context.product(t, done)
                done = [self.node(f.joint, "div", top, self.denominator(top, queue))]
                continue
            if done and f.head.kind == "number" and f.joint is END and not _may_follow(f):
                raise NotRead("a number after a factor: write x^2, x_2 or x*2", f.head.at)
            factor = self.factor(queue)
            if factor is ZERO and done and not self.context.is_scalar_product(t, done):
                cols = self.context.sizes.unknown(f.head, default=1)
                factor = Expr("zeros", self.context.product(t, done).shape[1], cols)
            if factor is ZERO and (done or queue):
                self.context.doubt("0 was taken for a number: write 0_n for a vector", f.head)
            done.append(self.negated(factor, t) if leading_minus and not done else factor)
        return self.context.product(t, done)

    def whole(self, queue: Factors, t: Token) -> Expr:
        """The rest of the term, as the operand of `t`."""
        if not queue or queue[0].joint is not END:
            raise NotRead(f"something is missing after {t.text}", t.at)
        return self.product(queue)

    def negated(self, e: Expr, t: Token) -> Expr:
        return -e if e.op == "number" else self.node(t, "neg", e)

    def denominator(self, top: Expr, queue: Factors) -> Expr:
        """x'y / x'x and 1/n X'X have one reading, as only scalars divide. 1/2x has two."""
        slash, rest = queue[0].joint, queue.copy()
        values, left = [self.factor(rest)], [len(rest)]
        after = rest[0].head if rest else END
        is_coefficient = top.op == "number" and values[0].is_scalar and after.spaced
        if not (is_coefficient and (after.text in ("‖", "|", "Σ", *_BIG))):
            while rest and rest[0].joint is END and rest[0].head.kind != "at":
                values.append(self.factor(rest))
                left.append(len(rest))
        ends = [
            k for k in range(len(values)) if self.context.is_scalar_product(slash, values[: k + 1])
        ]
        if not ends:
            raise NotRead("only a scalar can divide: multiply by an inverse, A^-1", slash.at)
        if len(ends) > 1 and not (is_coefficient and not values[1].is_scalar):
            raise NotRead("a/b c could be (a/b) c or a/(b c): put brackets", slash.at)
        while len(queue) > left[ends[0]]:
            queue.popleft()
        return self.context.product(slash, values[: ends[0] + 1])

    def factor(self, queue: Factors) -> Expr:
        """The next factor. A function takes its operand from the queue too."""
        f = queue.popleft()
        t, scripts = f.head, list(f.scripts)
        if t.kind == "name":
            value, scripts = self.name(t, scripts, queue)
        elif t.kind == "function":
            value, scripts = self.function(t, scripts, queue)
        elif t.kind == "number":
            value, scripts = self.numeral(t, scripts)
        elif t.kind == "fraction":
            value = self.node(t, "div", *(self.of(part.inner, t) for part in t.inner))
        elif t.kind == "places":
            value = self.brackets(t, self.items(t.inner, t.at))
        elif f.inside is None:
            raise NotRead("only a derivative can be evaluated at a point", t.at)
        elif t.text in ("|", "‖"):
            value, scripts = self.norm(t, self.single(f.inside, t), scripts)
        else:
            value = self.brackets(t, f.inside)
        value = self.scripted(value, scripts, t)
        while queue and (places := self.typed_subscript(value, queue[0])):
            f = queue.popleft()._replace(is_negated=f.is_negated)
            value = subscripts.select(self.context, value, places, f.head)
            value = self.scripted(value, list(f.scripts), f.head)
        return self.negated(value, t) if f.is_negated else value

    def typed_subscript(self, value: Expr, f: Factor) -> str:
        """The i,j of X[i, j]."""
        if f.head.kind != "places" or f.joint is not END or value.is_scalar:
            return ""
        text = spelling(f.head.inner)
        return text if subscripts.are_positions(self.context, text, f.head) else ""

    def numeral(self, t: Token, scripts: list[Token]) -> tuple[Expr, list[Token]]:
        sub = next((s for s in scripts if s.is_("script", "_")), None)
        is_transposed = any(_raised(s) in _TRANSPOSES[:3] for s in scripts)
        if t.text in ("0", "1") and sub:
            shape = (*self.shape(sub), 1)[:2]
            return Expr("zeros" if t.text == "0" else "ones", *shape), _without(scripts, sub)
        if t.text == "1" and (t.bold or is_transposed):
            return Expr("ones", self.context.sizes.unknown(t), 1), scripts
        if t.text == "0" and is_transposed:
            return Expr("zeros", *(self.context.sizes.unknown(t, default=1) for _ in "rc")), scripts
        return as_expr(Fraction(t.text)), scripts

    def shape(self, sub: Token) -> list[Size]:
        """The subscript of I_n, 0_{n×d} or 0_{nd}."""
        parts: list[list[Token]] = [[]]
        for t in sub.inner:
            if t.text in ("×", ","):
                parts.append([])
            else:
                parts[-1].append(t)
        if len(parts) == 1 and [t.kind for t in parts[0]] == ["letter"] * 2:
            parts = [[t] for t in parts[0]]
        if len(parts) > 2:
            raise NotRead("a shape has one size or two", sub.at)
        return [self.size(self.of(part, sub), sub) for part in parts]

    def size(self, e: Expr, t: Token) -> Size:
        try:
            if all(s.is_a("integer") for s in e.free):
                return dimension(e)
        except ShapeError:
            pass
        raise NotRead(f"{e} is not a size", t.at)

    def name(self, t: Token, scripts: list[Token], queue: Factors) -> tuple[Expr, list[Token]]:
        context = self.context
        sub = next((s for s in scripts[:2] if _lowered(s)), None)
        lower = _lowered(sub) if sub else ""
        found = subscripts.declared(context, t, scripts)
        is_bare = found is None or sub in found[1]
        if (
            t.text in ("Σ", "Π")
            and is_bare
            and re.fullmatch(r"[ijkl]'*(_\d)?|.*=.*", lower)
            and queue
        ):
            return self.function(
                t._replace(text="sum" if t.text == "Σ" else "product", kind="name"), scripts, queue
            )
        if sub and is_bare:
            capital = context.find(Name(t.text[0].upper() + t.text[1:], bold=t.bold))
            is_pair = len(subscripts.positions(lower)) > 1
            if found and not found[0].is_scalar and t.text[0].islower() and not is_pair:
                if capital and 1 not in capital.shape and capital.shape[0] == found[0].shape[0]:
                    context.doubt(
                        f"{t.text}_{lower} was taken for an entry, not a row of {capital}",
                        t,
                    )
            elif t.text[0].islower() and (value := subscripts.picked(context, t, lower)):
                return value, _without(scripts, sub)
            if found and (found[0].is_scalar or not subscripts.are_positions(context, lower, t)):
                found = None
            elif found and 1 not in found[0].shape and not is_pair:
                context.doubt(
                    f"{t.text}_{lower} was taken for a row, as a column: write X_{{i,:}} for a row",
                    t,
                )
        if found is None:
            return self.constant(t, scripts, queue)
        value, scripts = found
        if value.is_a("index"):
            raise NotRead(
                f"{t.text} is an index, so it can only pick an entry, as in y_{t.text}", t.at
            )
        if value.is_scalar and any(s.is_("prime", "'") for s in scripts):
            raise NotRead(f"{t.text} is a scalar, so is ' a derivative? Write d/dx", t.at)
        if not scripts and _is_call(queue):
            if value.op == "named" and value.args[2:]:
                f = queue.popleft()
                return self.call(value, f), list(f.scripts)
            if not queue[0].head.spaced and _is_lone_name(queue[0]):
                raise NotRead(
                    f'is {t.text} a function here? Then say "let {t.text}(…) = …"; if not, write *',
                    t.at,
                )
        return value, scripts

    def call(self, function: Expr, f: Factor) -> Expr:
        values, parameters = self.arguments(f), list(function.args[2:])
        if values == parameters:
            return function
        if known := self.context.scope.calls.get((function.args[0], *values)):
            return known
        try:
            pairs = zip(values, parameters, strict=False)
            return function(
                *(Expr("zeros", *p.shape) if v is ZERO and not p.is_scalar else v for v, p in pairs)
            )
        except ValueError as error:
            raise NotRead(str(error), f.head.at) from None

    def arguments(self, f: Factor) -> list[Expr]:
        assert f.inside
        if set(f.inside.separators) - {",", ";"}:
            return [self.single(f.inside, f.head)]
        return [self.statement(s) for s in f.inside.statements]

    def constant(self, t: Token, scripts: list[Token], queue: Factors) -> tuple[Expr, list[Token]]:
        """The letters that mean something until they are declared."""
        sub = next((s for s in scripts[:2] if s.is_("script", "_")), None)
        if t.text == "I" and sub and spelling(sub.inner)[0] in "·:":
            return Expr("identity", self.context.sizes.unknown(t)), scripts
        if t.text == "I":
            sizes = set(self.shape(sub)) if sub else {self.context.sizes.unknown(t)}
            if len(sizes) == 1:
                return Expr("identity", *sizes), _without(scripts, sub)
        if t.text == "e" and not scripts and queue and queue[0].head.kind == "places":
            unit = subscripts.picked(self.context, t, spelling(queue[0].head.inner))
            if unit:
                return unit, list(queue.popleft().scripts)
        if t.text == "π" and not sub:
            return Expr("pi"), scripts
        if (
            t.text == "e"
            and len(scripts) == 1
            and _raised(scripts[0]) not in ("", "2", *_TRANSPOSES)
        ):
            return self.node(t, "exp", self.of(scripts[0].inner, t)), []
        if t.text in ("E", "V") and _is_call(queue, "([{"):
            return self.function(
                t._replace(text="expect" if t.text == "E" else "var"), scripts, queue
            )
        raise subscripts.missing(t, scripts, _is_call(queue) and not queue[0].head.spaced)

    def scripted(self, value: Expr, scripts: list[Token], t: Token) -> Expr:
        sub = next(
            (
                s
                for s in scripts
                if _lowered(s) and subscripts.are_positions(self.context, _lowered(s), s)
            ),
            None,
        )
        if sub and (t.kind == "name" or sub is scripts[0]):  # xᵀᵢ shows as xᵢᵀ does
            is_entry = (
                len(subscripts.positions(_lowered(sub))) > 1 and _lowered(sub)[-1] not in "·:"
            )
            if (
                is_entry
                and any(_raised(s) in ("-1", *_TRANSPOSES) for s in scripts)
                and "·" not in _lowered(sub)
            ):
                raise NotRead("is the entry taken first or last? Put brackets", sub.at)
            value = subscripts.select(self.context, value, _lowered(sub), sub)
            scripts = _without(scripts, sub)
        for s in scripts:
            if s.is_("script", "_"):
                value = subscripts.select(self.context, value, _lowered(s), s)
            else:
                value = self.raised(value, s, t)
        return value

    def raised(self, a: Expr, s: Token, t: Token) -> Expr:
        text = _raised(s)
        power = self.context.find(Name("t")) if text == "t" else None
        is_square = bool(a.shape) and a.shape[0] == a.shape[1]
        is_power = (
            power and is_square and (power.is_a("integer") or a.is_scalar and power.is_scalar)
        )
        if text in _TRANSPOSES and not is_power:
            return self.node(s, "transpose", a)
        if text == "-1":
            return self.node(s, "inverse", a)
        if text[:1] == "-" and text[1:] in _TRANSPOSES[:3]:
            return self.node(s, "inverse", a).T
        if t.kind == "name" and re.fullmatch(r"\(.*\)|[*+†-]|[^\W\d]{3,}", text):
            raise subscripts.missing(t, [s])
        return self.node(s, "pow", a, _folded(self.of(s.inner, s)))

    def norm(self, t: Token, a: Expr, scripts: list[Token]) -> tuple[Expr, list[Token]]:
        sub = next((s for s in scripts if s.is_("script", "_")), None)
        square = next((s for s in scripts[:2] if _raised(s) == "2"), None)
        kind = spelling(sub.inner) if sub else ""
        rest = _without(_without(scripts, sub), square)
        if sub and square and kind not in ("1", "2", "F") and a.shape[1:] == (1,):
            weight = self.of(sub.inner, sub)
            if not weight.is_scalar:
                return self.context.product(t, [a.T, weight, a]), rest
        return operators.norm(self.context, t, a, kind, square is not None), rest

    def brackets(self, t: Token, inside: Items) -> Expr:
        separators = set(inside.separators)
        if t.text == "⟨" and inside.separators == [","] and len(inside.statements) == 2:
            a, b = map(self.statement, inside.statements)
            if a.shape[1:] == b.shape[1:] == (1,):
                return self.context.product(t, [a.T, b])
        if t.text == "⟨":
            raise NotRead("⟨u, v⟩ is read for two column vectors", t.at)
        if t.text == "{" and "otherwise" in separators:
            return self.cases(t, inside)
        if t.text == "[" and separators and separators <= {",", ";"}:
            rows: list[list[Expr]] = [[]]
            for part in inside.parts:
                if isinstance(part, Statement):
                    rows[-1].append(self.statement(part))
                elif part.text == ";":
                    rows.append([])
            return operators.block(self.context, t, rows)
        return self.single(inside, t)

    def cases(self, t: Token, inside: Items) -> Expr:
        layout = "".join("x" if isinstance(p, Statement) else p.text[0] for p in inside.parts)
        if not re.fullmatch(r"(x[i,]+x[,;]+)+x[i,]*o", layout):
            raise NotRead(
                'write each case as "value if condition", and the last with "otherwise"', t.at
            )
        return self.node(t, "cases", *map(self.statement, inside.statements))

    def function(self, t: Token, scripts: list[Token], queue: Factors) -> tuple[Expr, list[Token]]:
        is_python = not scripts and _is_call(queue) and queue[0].inside.separators == [","]  # type: ignore[union-attr]
        if t.text in ("sum", "product") and not is_python:
            return self.big_sum(t, scripts, queue), []
        if t.text in ("grad", "partial") and not is_python:
            return self.derivative(t, scripts, queue), []
        if t.text in ("argmin", "argmax") and not is_python:
            if len(scripts) != 1 or not _lowered(scripts[0]):
                raise NotRead(f"write the variable as a subscript: {t.text}_w", t.at)
            variable = scripts[0].inner[: _domain_start(scripts[0])]
            return self.node(t, t.text, self.whole(queue, t), self.of(variable, t)), []
        if t.text in ("sum", "product"):
            body, i = queue.popleft().inside.statements  # type: ignore[union-attr]
            text = i.sides[0][0].factors[0].head.text
            return self.binding(t, t.text, text, None, lambda: self.statement(body)), []
        if any(s.is_("script", "_") for s in scripts):
            raise NotRead(f"{t.text} is not read with a subscript", t.at)
        if scripts and [_raised(s) for s in scripts] != ["2"]:
            raise NotRead(f"write the power after the brackets of {t.text}", t.at)
        if _is_call(queue, "([{"):
            f = queue.popleft()
            f = f._replace(inside=f.inside or self.items(f.head.inner, f.head.at))
            if t.text == "norm":
                return self.norm(
                    t._replace(text="‖"), self.single(f.inside or Items(()), t), list(f.scripts)
                )
            return self.applied(t, f, queue), [*scripts, *f.scripts]
        return operators.apply(self.context, t, [self.bare_operand(t, queue)]), scripts

    def applied(self, t: Token, f: Factor, queue: Factors) -> Expr:
        assert f.inside
        if t.text in ("identity", "ones"):
            sizes = [self.size(e, t) for e in self.arguments(f)]
            return Expr(t.text, *(sizes[:1] if t.text == "identity" else [*sizes, 1][:2]))
        bars = [k for k, p in enumerate(f.inside.parts) if isinstance(p, Token) and p.text == "|"]
        if bars and t.text in ("expect", "var", "cov"):
            for part in f.inside.parts[bars[0] :]:
                if isinstance(part, Statement) and self.statement(part).random:
                    raise NotRead("only what is not random can be conditioned on", t.at)
            f = f._replace(inside=Items(f.inside.parts[: bars[0]]))
        operands = self.arguments(f)
        is_sum = operands[0].op in ("add", "sub")
        is_open = {
            "log": bool(f.scripts),
            "trace": any(_raised(s) in ("-1", *_TRANSPOSES) for s in f.scripts),
            "expect": any(_raised(s) not in _TRANSPOSES for s in f.scripts)
            and (is_sum or f.head.text == "("),
        }.get(t.text, False)
        if t.text in ("expect", "trace") and _is_call(queue, f.head.text) and is_sum:
            is_open = is_open or self.factor(queue.copy()).random or t.text == "trace"
        if is_open:
            raise NotRead(
                f"how far does {_SHOWN.get(t.text, t.text)} reach? Put more brackets",
                t.at,
            )
        return operators.apply(self.context, t, operands)

    def bare_operand(self, t: Token, queue: Factors) -> Expr:
        """tr AB is tr(AB), and log 2π is log(2π); but log x y could be (log x) y."""
        if not queue or queue[0].joint is not END:
            raise NotRead(f"something is missing after {t.text}", t.at)
        values = [self.factor(queue)]
        while (
            t.text != "sqrt"
            and queue
            and queue[0].joint is END
            and queue[0].head.kind not in ("function", "at")
        ):
            values.append(self.factor(queue))
        is_plain = (
            len(values) == 1
            or t.text in ("trace", "det", "rank", "expect")
            or values[0].op == "number"
        )
        if not is_plain or queue and queue[0].joint.kind == "slash" and t.text != "sqrt":
            raise NotRead(
                f"how far does {_SHOWN.get(t.text, t.text)} reach? Put brackets after it", t.at
            )
        return self.context.product(t, values)

    def big_sum(self, t: Token, scripts: list[Token], queue: Factors) -> Expr:
        limits = {s.text: s for s in scripts}
        lower = spelling(limits["_"].inner) if "_" in limits else ""
        size = self.size(self.of(limits["^"].inner, t), t) if "^" in limits else None
        if not re.fullmatch(r"(\w'*(_\w)?(,\w)?(=1)?)?", lower) or len(limits) < len(scripts):
            raise NotRead("a sum is read if its index runs from 1 over a whole size", t.at)
        rest = queue.copy()

        def over(texts: list[str]) -> Expr:
            if not texts:
                return self.whole(queue, t)
            return self.binding(t, t.text, texts[0], size, lambda: over(texts[1:]))

        result = over((lower.removesuffix("=1") or self.only_index(t, rest)).split(","))
        body, i = result.args
        is_trailing = t.text == "product" and body.op == "mul" and i not in body.args[1].free
        if (
            is_trailing
            and len(rest) > 1
            or t.kind == "name"
            and size is None
            and "=" not in lower
            and i not in body.free
        ):
            raise NotRead(f"how far does the {t.text} reach? Put brackets", t.at)
        return result

    def only_index(self, t: Token, queue: Factors) -> str:
        context, outer = self.context, self.context.open_indices
        context.open_indices = "ijkt"
        try:
            body = self.whole(queue.copy(), t)
        finally:
            context.open_indices = outer
        bound = context.bound.values()
        found = {s.args[0] for s in free_symbols(body) if s.is_a("index") and s not in bound}
        if len(found) != 1:
            raise NotRead("write what the sum runs over, as in sum_i", t.at)
        return found.pop()

    def binding(self, t: Token, op: str, text: str, size: Size, body: Callable[[], Expr]) -> Expr:
        context, name = self.context, subscripts.index_name(text)
        if size is None:
            known = context.scope.find(name)
            default = known.shape[0] if known and known.is_a("index") else None
            size = context.sizes.unknown(t, default)
        i, outer = subscripts.new_index(context.scope, text, size), context.bound
        context.bound = {**outer, name: i}
        try:
            value = body()
        finally:
            context.bound = outer
        for s in value.free:  # a definition may hold an index of this name
            if s is not i and s.is_a("index") and s.args[0] == i.args[0]:
                context.sizes.fit(size, s.shape[0])
                raise NotRead(f"{text} runs over {s.shape[0]} in a definition, but not here", t.at)
        return self.node(t, op, value, i)

    def at_point(self, e: Expr, queue: Factors) -> Expr:
        """The derivative e, evaluated where the bar at the head of the queue says."""
        at = queue.popleft()
        where = self.of(at.head.inner, at.head)
        is_plain = e.op == "grad" and e.args[1] is e.args[2] and not at.scripts and not queue
        if not is_plain or where.op != "eq" or where.args[0] is not e.args[1]:
            raise NotRead(
                "only a derivative can be evaluated at a point, as in ∇_w f |_{w = v}", at.head.at
            )
        f, w, point = *e.args[:2], where.args[1]
        return self.node(
            at.head,
            "grad",
            f,
            w,
            Expr("zeros", *w.shape) if point is ZERO and not w.is_scalar else point,
        )

    def derivative(self, t: Token, scripts: list[Token], queue: Factors) -> Expr:
        variables = [self.of(s.inner, s) for s in scripts if s.is_("script", "_")]
        orders = [_raised(s) for s in scripts if not s.is_("script", "_")]
        if orders not in ([], ["2"]):
            raise NotRead("first and second derivatives are read", t.at)
        head = queue[0].head if queue else END
        found = (
            subscripts.declared(self.context, head, list(queue[0].scripts))
            if head.kind == "name"
            else None
        )
        point = None
        if found and found[0].op == "named" and found[0].args[2:]:  # ∇L(v) is the gradient at v
            function, parameters = found[0], list(found[0].args[2:])
            variables = variables or parameters[:1] * (len(parameters) == 1)
            after = queue[1] if len(queue) > 1 and _is_call(deque([queue[1]])) else None
            more = list(queue)[1 + (after is not None) :]
            if (
                (after or queue[0]).scripts
                and after
                or more
                and more[0].head.kind != "at"
                and more[0].joint.kind != "slash"
            ):
                raise NotRead("how far does the derivative reach? Put brackets", t.at)
            values = self.arguments(after) if after else parameters
            if (
                after
                and len(values) == len(parameters)
                and variables
                and variables[0] in parameters
            ):
                k = parameters.index(variables[0])
                if variables[0] not in values[k].free and not more:
                    point, values[k] = values[k], variables[0]
                    f = function if values == parameters else function(*values)
                    queue.clear()
        if not variables:
            raise NotRead("write the variable as a subscript, as in ∇_w", t.at)
        if point is None:
            f = self.whole(queue, t)
        variables *= 1 + len(orders)
        if point is ZERO and not variables[-1].is_scalar:
            point = Expr("zeros", *variables[-1].shape)
        for k, w in enumerate(variables, 1):
            at_end = point if point is not None and k == len(variables) else w
            f = operators.derivative(self.context, t, f, w, at_end)
        return self.at_point(f, queue) if queue else f


_SHOWN = {"expect": "E", "trace": "tr"}


def _raised(s: Token) -> str:
    return "" if s.is_("script", "_") else spelling(s.inner) or s.text


def _lowered(s: Token) -> str:
    """The subscript, or the i of the x^{(i)} that some write for row i."""
    text = spelling(s.inner)
    return text if s.text == "_" else text[1] if re.fullmatch(r"\([ijk]\)", text) else ""


def _without(scripts: list[Token], used: Token | None) -> list[Token]:
    return [s for s in scripts if s is not used]


def _is_call(queue: Factors, brackets: str = "(") -> bool:
    head = queue[0].head if queue and queue[0].joint is END else END
    return head.kind in ("open", "places") and head.text in brackets


def _is_lone_name(f: Factor) -> bool:
    match f.inside:
        case Items([Statement([[(None, [Factor(Token(kind="name"), _, scripts)])]], ())]):
            return not any(_raised(s) in ("-1", "2", *_TRANSPOSES) for s in scripts)
    return False


def _may_follow(f: Factor) -> bool:
    """X 0 and H 1_n are products. x2 may be x² or x₂."""
    return (
        f.head.bold
        or f.head.text == "0"
        and f.head.spaced
        or f.head.text in "01"
        and bool(f.scripts)
    )


def _folded(e: Expr) -> Expr:
    """An exponent such as -1/2, as one number."""
    match e.form:
        case "neg", a if _folded(a).op == "number":
            return -_folded(a)
        case "div", a, b if a.op == b.op == "number" and b is not ZERO:
            return number(a.args[0] / b.args[0])
    return e


def _open_sums(e: Expr) -> set[str]:
    """The indices of the sums that end the term."""
    if e.op == "sum":
        return {e.args[1].args[0]} | _open_sums(e.args[0])
    return _open_sums(e.args[-1]) if e.op in ("mul", "neg") else set()


def _domain_start(sub: Token) -> int:
    """Where ∈ ℝᵈ starts, in the subscript of an argmin."""
    for k, t in enumerate(sub.inner):
        if (
            t.is_("relation", "≈")
            and spelling(sub.inner[k + 1 :]).startswith(r"\mathbb{R}")
            and "+" not in spelling(sub.inner)
        ):
            return k
    return len(sub.inner)
