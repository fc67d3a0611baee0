"""Expressions as LaTeX and as text, exactly as they were written."""

import re
import unicodedata
from functools import lru_cache

import sympy

from ..language.expr import Expr, number, walk
from ..language.shapes import Size
from .untold import untold

# How tightly a form holds together. A part that is looser than its place gets parentheses.
RELATION, SUM, BIG, PRODUCT, FRACTION, POWER, ATOM = range(7)

# Each form as (LaTeX, text).
_FORMS = {
    "eq": ("=", "="),
    "ne": (r"\ne", "≠"),
    "ge": (r"\ge", "≥"),
    "gt": (">", ">"),
    "le": (r"\le", "≤"),
    "lt": ("<", "<"),
    "matrix ge": (r"\succeq", "⪰"),
    "matrix gt": (r"\succ", "≻"),
    "matrix le": (r"\preceq", "⪯"),
    "matrix lt": (r"\prec", "≺"),
    "pi": (r"\pi", "π"),
    "ones": (r"\mathbf{{1}}", "𝟏"),
    "transpose": (r"{}^\top", "{}ᵀ"),
    "inverse": ("{}^{{-1}}", "{}⁻¹"),
    "square": ("{}^2", "{}²"),
    "pow": ("{}^{{{}}}", "{}^{}"),
    "sqrt": (r"\sqrt{{{}}}", "√{}"),
    "sub": ("{}_{{{}}}", "{}[{}]"),
    "div": (r"\frac{{{}}}{{{}}}", "{}/{}"),
    "dot": (r"{} \cdot {}", "{}·{}"),
    "sqnorm": (r"<\lVert {} >\rVert^2", "‖{}‖²"),
    "frobenius": (r"<\lVert {} >\rVert_F^2", "‖{}‖_F²"),
    "norm1": (r"<\lVert {} >\rVert_1", "‖{}‖₁"),
    "abs": (r"<\lvert {} >\rvert", "|{}|"),
    "group": ("<({}>)", "({})"),
    "trace": (r"\operatorname{{tr}}<({}>)", "tr({})"),
    "det": (r"\det<({}>)", "det({})"),
    "rank": (r"\operatorname{{rank}}<({}>)", "rank({})"),
    "sized": ("{}_{{{}}}", "{}_{}"),
    "by": (r" \times ", "×"),
    "normal": (r"{} \sim N<({}, {}>)", "{} ~ N({}, {})"),
    "independent": (r"{} \perp\!\!\!\perp {}", "{} ⊥⊥ {}"),
    "diag": (r"\operatorname{{diag}}<({}>)", "diag({})"),
    "exp": (r"\exp<({}>)", "exp({})"),
    "log": (r"\log {}", "log {}"),
    "expect": (r"\operatorname{{E}}<[{}>]", "E[{}]"),
    "cov": (r"\operatorname{{Cov}}<({}>)", "Cov({})"),
    "var": (r"\operatorname{{Var}}<({}>)", "Var({})"),
    "sum": (r"\sum_{{{0}=1}}^{{{1}}} {2}", "Σ_{0}{3} {2}"),
    "product": (r"\prod_{{{0}=1}}^{{{1}}} {2}", "Π_{0}{3} {2}"),
    "argmin": (r"\underset{{{}}}{{\operatorname{{arg\,min}}}}\; {}", "argmin_{} {}"),
    "argmax": (r"\underset{{{}}}{{\operatorname{{arg\,max}}}}\; {}", "argmax_{} {}"),
    "grad": (r"\nabla_{{{}}} {}", "∇_{} {}"),
    "partial": (r"\frac{{\partial}}{{\partial {}}} {}", "∂/∂{} {}"),
    "at": (r"{} \Big\vert_{{{} = {}}}", "{} |_({} = {})"),
    "invertible": (r"{} \text{{ is invertible}}", "{} is invertible"),
    "for_all": (r"{} \text{{ for all }} {}", "{} for all {}"),
    "block": (r"\begin{{bmatrix}} {} \end{{bmatrix}}", "[{}]"),
    "cases": (r"\begin{{cases}} {} \end{{cases}}", "{{{}}}"),
    "if": (r"{} & \text{{if }} {}", "{} if {}"),
    "otherwise": (r"{} & \text{{otherwise}}", "{} otherwise"),
    "beside": (" & ", ", "),
    "below": (r" \\ ", "; "),
}
NAMES = ("symbol", "named", "entry", "row")  # these may bring a superscript of their own
_PREFIXES = ("sum", "product", "log", "grad")
_CAPITAL = r"(\\\w+[ {]+)?([A-Z]|\\[A-Z][a-z]+)\}?"  # X, \tilde X, \Phi
_OPENS = re.compile(r"(\\left)?\(")
_ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304"}


def latex(e: Expr) -> str:
    return _Printer(e, is_latex=True).show(e)


def text(e: Expr) -> str:
    return _Printer(e, is_latex=False).show(e)


def width(e: Expr) -> int:
    """About how many characters wide the typeset expression is."""
    return len(
        re.sub(r"[\u0300-\u036f]|(?<![-+=,]) (?![-+=])", "", _Narrow(e, is_latex=False).show(e))
    )


def spelled_out(e: Expr) -> Expr:
    """An abbreviation as the equation that defines it; anything else as it is."""
    return Expr("eq", e, e.args[1]) if e.op == "named" else e


def abbreviations(*roots: Expr) -> list[Expr]:
    """The abbreviations that a reader of these expressions has to know, each name once."""
    named = (e for e in walk(*roots) if e.op == "named" and e.args[:1] != e.args[1].args[:1])
    found: dict[str, Expr] = {}
    for e in sorted(named, key=lambda e: any(a.op != "symbol" for a in e.args[2:])):
        found.setdefault(e.args[0], e)
    return list(found.values())


def shown_alike(*formulas: Expr) -> Expr | None:
    """An x whose entries look like the rows of X, where the two stand in different formulas."""
    seen: dict[str, Expr] = {}
    for formula in formulas:
        picks = [e for e in visible(formula) if e.op in ("entry", "row")]
        printer = _Printer(formula, is_latex=True) if picks else None
        for e in picks:
            if printer and e.args[0].op in ("symbol", "named"):
                other = seen.setdefault(printer.show(e), e)
                if other.args[0].args[0] != e.args[0].args[0]:
                    return e.args[0] if e.op == "entry" else other.args[0]
    return None


def visible(e: Expr) -> list[Expr]:
    """What stands on the page: a function's arguments do, and its value does not."""
    found = list(walk(e, enter=lambda x: x.op != "named"))
    return found + [x for f in found if f.op == "named" for a in f.args[2:] for x in visible(a)]


def relation_sign(e: Expr, is_latex: bool) -> str:
    is_matrix = not all(side.is_scalar for side in e.args) and f"matrix {e.op}" in _FORMS
    return _FORMS[f"matrix {e.op}" if is_matrix else e.op][not is_latex]


@lru_cache(maxsize=4096)
def name(raw: str, is_latex: bool) -> str:
    written = sympy.latex(sympy.Symbol(raw)) if re.fullmatch(r"[\w^*']+", raw) else raw
    if is_latex:
        return re.sub(r"\^\{?\*\}?", r"^{\\ast}", written)
    written = re.sub(
        r"\\(math\w+|text\w*|operatorname|boldsymbol)|\\wide(?=hat|tilde)", _command, written
    )
    written = re.sub(r"\\(?!hat|tilde|bar)(?:var)?([A-Za-z]+)", _greek, written)
    written = re.sub(r"\\(hat|tilde|bar)[ {]*(.)", lambda m: m[2] + _ACCENTS[m[1]], written)
    return unicodedata.normalize("NFC", re.sub(r"[{} \\]|\^(?=\{?\*)", "", written))


def _command(match: re.Match[str]) -> str:
    return "" if match[1] else "\\"


def _greek(match: re.Match[str]) -> str:
    case = "capital" if match[1][0].isupper() else "small"
    try:
        return unicodedata.lookup(f"greek {case} letter {match[1].lower().replace('mb', 'm')}")
    except KeyError:
        return {"ell": "ℓ", "ast": "*", "star": "*", "perp": "⊥", "mid": "|"}.get(
            match[1], match[1]
        )


def _open_indices(e: Expr) -> list[Expr]:
    """Of the sums that stand among e's terms with no brackets around them."""
    if e.op == "sum":
        return [e.args[1], *_open_indices(e.args[0])]
    parts = e.parts if e.op in ("add", "sub") else e.parts[-1:] * (e.op in ("neg", "mul"))
    return [i for part in parts for i in _open_indices(part)]


def _ends_in_fraction(e: Expr) -> bool:
    is_fraction = e.op == "div" or e.op == "number" and e.args[0].denominator > 1
    return is_fraction or e.op == "neg" and e.args[0].op != "neg" and _ends_in_fraction(e.args[0])


def _reaches_right(e: Expr) -> bool:
    """Whether e ends in an operator that would seem to take in a factor written after it."""
    return e.op in _PREFIXES or e.op in ("neg", "mul") and _reaches_right(e.args[-1])


class _Printer:
    def __init__(self, root: Expr, is_latex: bool) -> None:
        self.is_latex, self.untold = is_latex, untold(root)
        named = (e for e in visible(root) if e.op in ("symbol", "named") and not e.is_a("index"))
        self.names = {name(e.args[0], is_latex=False): e for e in named}
        self.factor = FRACTION if is_latex else POWER  # in text, a/b needs brackets as a factor

    def form(self, key: str, *parts: object) -> str:
        template = _FORMS[key][not self.is_latex]
        if self.is_latex:  # < and > mark brackets that grow with what they hold
            tall = re.search(r"\\(frac|sum|prod|begin|left)", "".join(map(str, parts)))
            template = template.replace("<", r"\left" if tall else "")
            template = template.replace(">", r"\right" if tall else "")
        return template.format(*parts)

    def show(self, e: Expr, place: int = RELATION) -> str:
        written, tightness = self.write(e)
        return written if tightness >= place else self.form("group", written)

    def inner(self, e: Expr, place: int) -> str:
        """A part that LaTeX sets apart by position, and text by parentheses."""
        return self.show(e, RELATION if self.is_latex else place)

    def base(self, e: Expr) -> str:
        written = self.show(e, ATOM)
        return f"{{{written}}}" if self.is_latex and "^" in written and e.op in NAMES else written

    def write(self, e: Expr) -> tuple[str, int]:
        show, form = self.show, self.form
        match e.form:
            case "number", value if value < 0:
                return "-" + show(-e), SUM
            case "number", value if value.denominator > 1:
                return self.write(number(value.numerator) / value.denominator)
            case "number", value:
                return str(value), ATOM
            case _ if e.op == "unit" or e.is_a("index"):
                if self.is_taken("e", e):
                    return self.entry("column", Expr("identity", e.shape[0]), [e]), ATOM
                return form("sub", "e", self.position(e)), ATOM
            case ("symbol", raw, *_) | ("named", raw, _):
                return name(raw, self.is_latex), ATOM
            case "named", raw, _, *arguments:
                inside = form("group", ", ".join(map(show, arguments)))
                return name(raw, self.is_latex) + inside, ATOM
            case "ones", rows, cols if cols != 1:
                row = form("transpose", self.sized(form("ones"), e, cols))
                return (
                    (row, POWER)
                    if rows == 1
                    else (self.sized(form("ones"), e, rows) + row, PRODUCT)
                )
            case "ones", rows, _:
                return self.sized(form("ones"), e, rows), ATOM
            case "zeros", rows, cols:
                return self.sized("0", e, *(rows, cols)[: 1 + (cols != 1)]), ATOM
            case "identity", size:
                return self.sized("I", e, size), ATOM
            case ("pi",):
                return form("pi"), ATOM
            case "add" | "sub", a, b:
                seems_summed = any(i in b.free for i in _open_indices(a))
                left = show(a, ATOM if seems_summed else SUM)
                return f"{left} {'+' if e.op == 'add' else '-'} {show(b, BIG)}", SUM
            case "neg", a:
                return "-" + show(a, BIG), SUM
            case "mul", a, b:
                return self.product(a, b)
            case "div", a, b:
                return self.fraction(a, b), FRACTION
            case "transpose" | "inverse", a if self.is_latex and a.op == "entry" and a.args[2:]:
                return form(e.op, form("group", show(a))), POWER  # not the entry of the inverse
            case "transpose", a if a.op == "row" and show(a).endswith(r"\cdot}^\top"):
                return show(a).removesuffix(r"^\top"), POWER  # Aᵢ. is a row as it stands
            case "transpose" | "inverse", a:
                return form(e.op, self.base(a)), POWER
            case "pow", a, p if p.args == (0.5,):
                return form("sqrt", self.inner(a, ATOM)), POWER
            case "pow", a, p:
                key = "square" if p is number(2) else "pow"
                exponent = text(p) if p.op == "number" and self.is_latex else self.inner(p, ATOM)
                return form(key, self.base(a), exponent), POWER
            case "sqnorm" | "norm1", a:
                return form(e.op if 1 in a.shape else "frobenius", show(a)), POWER
            case "abs", a if not self.is_latex and "|" in show(a):
                return f"abs({show(a)})", ATOM
            case "abs" | "group" | "trace" | "det" | "rank" | "diag" | "expect" | "exp", a:
                # Some write E[x - m]² for the mean of the square, and tr(A)⁻¹ for tr(A⁻¹).
                is_open = e.op in ("exp", "trace") or e.op == "expect" and a.op in ("add", "sub")
                return form(e.op, show(a)), POWER if is_open else ATOM
            case "log", a:
                written = show(a, BIG if a.op == "product" else self.factor)
                is_raised = a.op in ("pow", "inverse", "transpose") and _OPENS.match(written)
                return form("log", form("group", written) if is_raised else written), BIG
            case "cov", a, b:
                inside = show(a) if a is b else f"{show(a)}, {show(b)}"
                return form("var" if a is b and e.is_scalar else "cov", inside), ATOM
            case "entry" | "row" | "column", a, *indices:
                return self.entry(e.op, a, indices), ATOM
            case "sum" | "product", body, i:
                picks = (x for x in visible(body) if x.op in ("entry", "row", "column"))
                is_told = any(
                    i in x.args[1:] and x.args[0].op in ("symbol", "named") for x in picks
                )
                size = self.size(i.shape[0])
                is_trailing = e.op == "product" and body.op == "mul" and i not in body.args[1].free
                written = show(body, ATOM if is_trailing else BIG)
                over = self.position(i)
                over = over if self.is_latex or len(over.rstrip("'")) == 1 else f"({over})"
                return form(e.op, over, size, written, f"^{size}" * (not is_told)), BIG
            case "argmin" | "argmax", f, w:
                return form(e.op, show(w), show(f, BIG)), BIG
            case "grad", f, w, point:
                written = form(
                    "partial" if w.is_scalar else "grad", show(w), self.differentiated(f, w)
                )
                return written if point is w else form("at", written, show(w), show(point)), BIG
            case "block", columns, *blocks:
                rows = [blocks[k : k + columns] for k in range(0, len(blocks), columns)]
                lines = [form("beside").join(map(show, row)) for row in rows]
                return form("block", self.lines(lines)), ATOM
            case "cases", *branches:
                pairs = zip(branches[::2], branches[1::2], strict=False)
                lines = [form("if", show(value), show(condition)) for value, condition in pairs]
                lines.append(form("otherwise", show(branches[-1])))
                return form("cases", self.lines(lines)), SUM
            case "invertible", a:
                return form(e.op, show(a)), RELATION
            case "normal" | "independent", *parts:
                return form(e.op, *map(show, parts)), RELATION
            case "for_all", body, i:
                return form(e.op, show(body), self.position(i)), RELATION
        sides = map(self.position if all(a.is_a("index") for a in e.args) else show, e.args)
        return f" {relation_sign(e, self.is_latex)} ".join(sides), RELATION

    def size(self, size: Size) -> str:
        if self.is_latex:
            return sympy.latex(size)
        written = str(size).replace(" ", "").replace("**", "^")
        return written if len(written) == 1 else f"({written})"

    def sized(self, letter: str, e: Expr, *sizes: Size) -> str:
        if e not in self.untold or "?" in str(sizes):  # the reader's mark for a size it lacks
            return letter
        written = self.form("by").join(map(self.size, sizes))
        return self.form(
            "sized", letter, written if self.is_latex or len(sizes) == 1 else f"({written})"
        )

    def is_taken(self, letter: str, i: Expr) -> bool:
        """Whether the letter with the subscript i could be something else in this formula."""
        whole = self.names.get(letter)
        is_entry = whole is not None and (whole.shape[0] == i.shape[0] or letter == "e")
        return is_entry or f"{letter}_{name(self.position(i), False)}" in self.names

    def differentiated(self, f: Expr, w: Expr) -> str:
        """∇L(v) would be read as the gradient at v, and ∇L(w)ᵀ as its transpose."""
        call = f.args[0] if f.op in ("transpose", "inverse", "pow") else f
        is_open = call.op == "named" and call.args[2:] and (call is not f or w not in f.free)
        return self.form("group", self.show(f)) if is_open else self.show(f, POWER)

    def fraction(self, a: Expr, b: Expr) -> str:
        return self.form("div", self.inner(a, PRODUCT), self.inner(b, POWER))

    def lines(self, lines: list[str]) -> str:
        return self.form("below").join(lines)

    def product(self, a: Expr, b: Expr) -> tuple[str, int]:
        left, tightness = self.write(a)
        signed = tightness == SUM and a.op in ("neg", "number", "mul")  # -2 X needs no brackets
        signed = signed and not _reaches_right(a)  # but (-log a) b does
        # Without brackets, (wᵀx) X would read as a product of shapes that do not fit.
        inner_product = a.op == "mul" and a.is_scalar and not a.args[1].is_scalar
        is_open = inner_product and b.shape[0] != 1 or not self.is_latex and _ends_in_fraction(a)
        if tightness < PRODUCT and not signed or is_open:
            left, signed = self.form("group", left), False
        big = b.op in _PREFIXES
        right = self.show(b, BIG if big else self.factor)
        numeric = re.match(r"[0-9]|\\frac\{[0-9]+\}\{[0-9]+\}", right) or b.op == "number"
        gap = (
            r"\, " if self.is_latex and a.is_scalar and right.startswith(self.form("ones")) else " "
        )
        written = self.form("dot", left, right) if numeric else left + gap + right
        return written, SUM if signed else BIG if big else PRODUCT

    def position(self, i: Expr) -> str:
        return str(i.args[1] + 1) if i.op == "unit" else name(i.args[0], self.is_latex)

    def entry(self, op: str, a: Expr, indices: list[Expr]) -> str:
        positions = list(map(self.position, indices))
        run_together = self.is_latex and all(len(p.rstrip("'")) == 1 for p in positions)
        where = ("" if run_together else ",").join(positions)
        written = self.show(a, ATOM)
        if op == "column":
            where = rf"\cdot {where}" if self.is_latex else f":,{where}"
        elif (
            op == "row"
            and self.is_latex
            and re.fullmatch(_CAPITAL, written)
            and not self.is_taken(name(written.lower(), False), indices[0])
        ):
            written = written.lower()  # the rows of X are xᵢᵀ
        elif op == "row" and self.is_latex:
            return self.form("transpose", self.form("sub", f"{{{written}}}", rf"{where} \cdot"))
        if (
            self.is_latex
            and "_" in written
            and a.op in (*NAMES, "column", "identity", "ones", "zeros")
        ):
            written = self.form("group", written)
        return self.form("sub", written, where)


class _Narrow(_Printer):
    """Text in which things that LaTeX stacks take the width of the widest."""

    def fraction(self, a: Expr, b: Expr) -> str:
        return max(self.show(a), self.show(b), key=len) + "/"

    def lines(self, lines: list[str]) -> str:
        return max(lines, key=len)
