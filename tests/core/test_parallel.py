import os
import subprocess
import sys

SCRIPT = """
from threadpoolctl import threadpool_info
from hexapla.core.parallel import one_core_each

with one_core_each():
    from scipy.linalg import lapack
    print({library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"} - {1})
"""


def test_a_library_that_training_loads_late_is_kept_to_one_core_too():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, check=True, text=True, env=environment)
    assert done.stdout == "set()\n"
