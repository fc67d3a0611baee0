"""The first `make lab` in a fresh clone, beside pip alone, until JupyterLab serves its page.

Both start with no environment and an empty download cache, and install the same pinned versions.
"""

import os
import re
import secrets
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from tools.layout import ROOT

PYTHON = shlex.quote(sys.executable)
OPTIONS = "--no-browser --allow-root --ip=127.0.0.1"
WAYS = {
    "make lab": f"make lab PYTHON={PYTHON} ARGS='{OPTIONS}'",
    "pip alone": f"{PYTHON} -m venv .venv"
    " && .venv/bin/pip install --quiet --constraint pins.txt --editable '.[lab]'"
    f" && .venv/bin/python -m jupyterlab --config=tools/jupyter_server_config.py {OPTIONS}",
}


def seconds(command: str, folder: Path) -> float:
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
    token = secrets.token_hex()
    places = ("UV_CACHE_DIR", "PIP_CACHE_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")
    variables = os.environ | {name: str(folder / name) for name in places}
    start = time.perf_counter()
    with subprocess.Popen(
        command,
        shell=True,
        cwd=folder / "clone",
        env=variables | {"JUPYTER_TOKEN": token},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        assert process.stdout
        log = ""
        for line in process.stdout:
            log += line
            if address := re.search(r"http://127\.0\.0\.1:\d+", line):
                try:
                    build_opener(ProxyHandler({})).open(f"{address[0]}/lab?token={token}").read()
                    return time.perf_counter() - start
                finally:
                    os.killpg(process.pid, signal.SIGTERM)
                    process.communicate()
    raise RuntimeError(f"JupyterLab did not start:\n{log}")


def main() -> None:
    times = {}
    for name, command in WAYS.items():
        with tempfile.TemporaryDirectory() as folder:
            times[name] = seconds(command, Path(folder))
        print(f"{name:10} {times[name]:6.1f} s", flush=True)
    print(f"`make lab` is {times['pip alone'] / times['make lab']:.1f} times as quick.")


if __name__ == "__main__":
    main()
