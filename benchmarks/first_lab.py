"""The first `make lab` in a fresh clone, beside pip alone, until JupyterLab serves its page.

Both start with no environment and an empty download cache, and install the same pinned versions.
"""

import os
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.error import URLError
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
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables |= {"JUPYTER_TOKEN": token, "JUPYTER_PORT": str(port), "JUPYTER_PORT_RETRIES": "0"}
    start = time.perf_counter()
    with open(folder / "log", "w") as log:
        options = {"cwd": folder / "clone", "env": variables, "stdout": log, "stderr": log}
        process = subprocess.Popen(command, shell=True, start_new_session=True, **options)
    try:
        while process.poll() is None:
            with suppress(URLError):
                build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/lab?token={token}")
                return time.perf_counter() - start
            time.sleep(0.1)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    raise RuntimeError(f"JupyterLab did not start:\n{(folder / 'log').read_text()}")


def main() -> None:
    times = {}
    for name, command in WAYS.items():
        with tempfile.TemporaryDirectory() as folder:
            times[name] = seconds(command, Path(folder))
        print(f"{name:10} {times[name]:6.1f} s", flush=True)
    print(f"`make lab` is {times['pip alone'] / times['make lab']:.1f} times as quick.")


if __name__ == "__main__":
    main()
