"""The lectures are tests that can fail."""

import os
import shutil
import subprocess
import sys

SPOIL = """

import dataclasses as _dataclasses

_ols = ols


def ols(*args, **options):
    fit = _ols(*args, **options)
    return _dataclasses.replace(fit, coef=fit.coef * {factor})
"""


def run_lecture(checkout, folder, factor):
    root = shutil.copytree(checkout, folder)
    with open(root / "regkit/__init__.py", "a") as file:
        file.write(SPOIL.format(factor=factor))
    command = [sys.executable, "-m", "pytest", "--nbval", "lectures/03-offset.ipynb"]
    return subprocess.run(command, cwd=root, env=os.environ | {"PYTHONPATH": str(root)}).returncode


def test_a_lecture_fails_when_ols_is_off_by_a_thousandth(checkout, tmp_path):
    assert run_lecture(checkout, tmp_path / "right", 1.0) == 0
    assert run_lecture(checkout, tmp_path / "wrong", 1.001) == 1
