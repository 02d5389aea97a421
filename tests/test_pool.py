import os
import time

import pytest

from hotlap.pool import open_pool


@pytest.mark.filterwarnings("error")
def test_a_worker_that_loads_a_large_model_is_kept():
    def load():
        vars(os)["model"] = b"1" * 400_000_000
        time.sleep(1.1)  # Loky looks at a worker's memory once a second.
        return os.getpid()

    pool = open_pool(1)
    try:
        assert pool.submit(load).result() == pool.submit(os.getpid).result()
    finally:
        pool.shutdown(kill_workers=True)
