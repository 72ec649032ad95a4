import os
import subprocess
import sys

import pytest

PROGRAM = """
import os, sys
from threadpoolctl import threadpool_info
from ritornel.threads import using_threads

def counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

before = counts()
with using_threads(2, blas=1):
    assert "scipy" not in sys.modules
    import scipy.linalg
    assert counts() <= {1}, counts()
assert counts() == before and "OPENBLAS_NUM_THREADS" not in os.environ
"""


@pytest.mark.skipif(os.cpu_count() < 2, reason="one core leaves nothing to limit")
def test_a_blas_that_is_loaded_within_a_job_has_its_limit_and_loses_it_afterwards():
    unlimited = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    subprocess.run([sys.executable, "-c", PROGRAM], env=unlimited, check=True)
