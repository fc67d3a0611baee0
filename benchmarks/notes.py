"""`regkit check` on fifty pages of generated notes, and the reader's start-up.

Run as `python -m benchmarks.notes [PAGES]`. Times are processor time.
"""

import contextlib
import io
import sys
import tempfile
import time
from pathlib import Path

from regkit.cli import main
from regkit.proof import Reader

PROSE = (
    r"Here $X_{#}$ has $n$ rows, and we take $\lambda > 0$. The fit is linear in $y$, so its "
    r"mean and variance follow from those of the noise, as they did in the last section. "
) * 8
# Each page has matrices of its own, so that no verdict is remembered from the page before.
PAGE = r"""
% let X_{#}: n x d; \hat\beta = (X_{#}^T X_{#} + \lambda I)^{-1} X_{#}^T (X_{#}\beta + \epsilon)
\[ y = X_{#} \beta + \epsilon \]
\begin{align*}
\|y - X_{#}\beta\|^2 &= (y - X_{#}\beta)^T (y - X_{#}\beta) \\
  &= y^T y - 2 \beta^T X_{#}^T y + \beta^T X_{#}^T X_{#} \beta
\end{align*}
\[ \nabla_\beta \|y - X_{#}\beta\|^2 = -2 X_{#}^T (y - X_{#}\beta) = 0 \]
\begin{align*}
E[\hat\beta] &= (X_{#}^T X_{#} + \lambda I)^{-1} X_{#}^T X_{#} \beta \\
  &= \beta - \lambda (X_{#}^T X_{#} + \lambda I)^{-1} \beta
\end{align*}
\[ p(y \mid \beta) = \int f(y, z) \, dz \]
"""
HEAD = "% let y: n; \\beta: d; \\lambda > 0; \\epsilon: n, random\n% given E[\\epsilon] = 0\n"


def seconds_since(start: float) -> str:
    return f"{time.process_time() - start:.2f} s"


if __name__ == "__main__":
    start = time.process_time()
    Reader().let("X: n x d; y: n").read("(X'X)^-1 X'y")
    print(f"first formula read, with building the parser: {seconds_since(start)}")
    pages = int(sys.argv[1]) if sys.argv[1:] else 50
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "notes.tex"
        text = HEAD + "".join((PAGE + PROSE).replace("#", str(k)) for k in range(pages))
        path.write_text(text, encoding="utf-8")
        start = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()) as report:
            main(["check", str(path)])
    print(f"{pages} pages: {seconds_since(start)}; {report.getvalue().splitlines()[-1]}")
