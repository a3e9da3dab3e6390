"""`scripts/setup` in a folder of its own, among Pythons that only pretend to install."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FAKE = """#!{real}
import pathlib, platform, shutil, sys
sys.version_info = {version}
platform.mac_ver, platform.machine = lambda: ({macos!r},), lambda: {machine!r}
if sys.argv[1] == "-c":
    exec(sys.argv[2])
elif sys.argv[2] == "venv":
    pathlib.Path(".venv/bin").mkdir(parents=True, exist_ok=True)
    shutil.copy(sys.argv[0], ".venv/bin/python")
elif "install" in sys.argv:
    wanted = sys.argv[-1].partition("==")[0]
    sys.exit({wheels!r} != "all" and wanted not in {wheels!r})
"""


@pytest.fixture
def checkout(tmp_path):
    for name in ("scripts/setup", "requirements.lock", "pyproject.toml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "bin").mkdir()
    for tool in ("cat", "cksum", "dirname", "grep"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    return tmp_path


def python(path, version=(3, 12), macos="", machine="x86_64", wheels="all"):
    path.parent.mkdir(parents=True, exist_ok=True)
    given = {"version": version, "macos": macos, "machine": machine, "wheels": wheels}
    path.write_text(FAKE.format(real=sys.executable, **given))
    path.chmod(0o755)


def set_up(checkout):
    command, env = [checkout / "scripts/setup"], {"PATH": str(checkout / "bin")}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("unsuited", [{"version": (3, 15)}, {"version": (3, 9)}, {"macos": "15.1"}])
def test_a_python_with_no_wheel_is_passed_over_even_in_an_old_venv(checkout, unsuited):
    python(checkout / "bin/python3", **unsuited)
    python(checkout / ".venv/bin/python", **unsuited)
    python(checkout / "bin/python3.13", (3, 13), "15.1", "arm64")
    assert set_up(checkout).returncode == 0
    assert "(3, 13)" in (checkout / ".venv/bin/python").read_text()


@pytest.mark.parametrize(
    ("only", "cause"),
    [
        ({"version": (3, 15)}, "it is Python 3.15"),
        ({"macos": "15.1"}, "Intel Macs"),
        ({"macos": "13.6", "machine": "arm64"}, "macOS 14"),
        ({"wheels": ["h11"]}, "no wheel for this Python"),
        ({"wheels": []}, "package index"),
    ],
)
def test_where_no_python_will_do_it_says_why(checkout, only, cause):
    python(checkout / "bin/python3", **only)
    failed = set_up(checkout)
    assert failed.returncode == 1
    assert cause in failed.stderr.splitlines()[-1]
