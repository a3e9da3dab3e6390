"""Opens a model's graph with ONNX Runtime."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from retrieval.download import ModelError

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
MAX_THREADS = 8  # a question is too short to keep more busy


def open_graph(file: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read on import
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # failures are raised; they need not be printed too
    # Left to itself, it starts a thread for each of the host's cores, and pins it there.
    options.intra_op_num_threads = min(usable_cores(), MAX_THREADS)
    # Between inferences, idle threads would otherwise burn the cores that the server needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # it would plan, and keep, a block for each length of text
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])


def usable_cores(quota_file: Path = CPU_QUOTA) -> int:
    """Those that this process may run on, or fewer if its container has a quota."""
    affinity = getattr(os, "sched_getaffinity", None)  # only Linux has it
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # no such file, or a quota of "max"
        quota, period = map(int, quota_file.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise ModelError(
            f"cannot load the embedded model ({type(error).__name__}): "
            f"delete {folder} to download it again"
        ) from error
