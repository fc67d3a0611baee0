"""What pytest collects, how nbval runs a cell, and when a sandbox test may be skipped."""

import shutil

import pytest
from nbval.kernel import RunningKernel

# Assignments are tested by grading them; as notebooks they are unanswered.
collect_ignore = ["homework", "lectures/homework"]


def execute_as_jupyter_does(kernel, source, allow_stdin=None):
    """nbval keeps no history, and without it IPython ignores a final `;` and forgets `_`."""
    return kernel.kc.execute(source, allow_stdin=allow_stdin, stop_on_error=False)


RunningKernel.execute_cell_input = execute_as_jupyter_does


def pytest_addoption(parser):
    parser.addoption(
        "--require-sandbox", action="store_true", help="fail a sandbox test that would be skipped"
    )


def pytest_runtest_setup(item):
    if item.get_closest_marker("sandbox") and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    required = item.config.getoption("--require-sandbox") and item.get_closest_marker("sandbox")
    if required and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"--require-sandbox forbids this skip: {report.longrepr[-1]}"
    return report
