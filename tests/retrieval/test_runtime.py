import os
import subprocess
import sys

import pytest

from retrieval.runtime import usable_cores
from tests.embedded import CACHE_DIR, encoder

LOAD_ON_ONE_CORE = """
import os, sys
from pathlib import Path

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from retrieval.encoder import load_encoder

threads = load_encoder(Path(sys.argv[1]))._session.get_session_options().intra_op_num_threads
print(threads, os.environ["ORT_DISABLE_TELEMETRY"])
"""


def test_a_containers_quota_limits_the_cores(tmp_path):
    quota, unlimited = tmp_path / "cpu.max", usable_cores(tmp_path / "absent")
    quota.write_text("50000 100000\n")
    assert usable_cores(quota) == 1
    quota.write_text("max 100000\n")
    assert usable_cores(quota) == unlimited


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux binds a process to some cores")
def test_a_model_keeps_to_its_cores_and_sends_no_telemetry():
    encoder()  # fills the cache
    plain = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    command = [sys.executable, "-c", LOAD_ON_ONE_CORE, CACHE_DIR]
    assert subprocess.check_output(command, env=plain, text=True).split() == ["1", "1"]
