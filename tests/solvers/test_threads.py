import subprocess
import sys

import pytest

AFTER_A_FORK = """
import multiprocessing, numpy as np, regkit as rk, threadpoolctl

threadpoolctl.threadpool_limits(2)
X = np.random.default_rng(0).normal(size=(100_000, 20))

def slope(_):
    return rk.ols(X, 3 * X[:, 0]).coef[0]

slope(None)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert abs(pool.map_async(slope, [0]).get(20)[0] - 3) < 1e-12
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_process_does_not_wait_for_its_parents_threads():
    subprocess.run([sys.executable, "-c", AFTER_A_FORK], check=True)
