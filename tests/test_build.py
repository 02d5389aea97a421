import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from places import copy_source


@pytest.mark.skipif(sys.platform != "linux", reason="the robot is built on Linux only")
@pytest.mark.parametrize("compiler", ["cc", "no-such-compiler"])
def test_a_wheel_builds_with_the_robot_or_without(tmp_path, compiler):
    if compiler == "cc" and not shutil.which(compiler):
        pytest.skip("there is no C compiler")
    copy_source(tmp_path)
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"CC": compiler}, check=True)
    (wheel,) = tmp_path.glob("dist/*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {"hotlap/py.typed", "hotlap/__init__.pyi"} <= set(names)
    has_robot = "hotlap/engines/torcs/robot/hotlap.so" in names
    assert has_robot == (compiler == "cc") != wheel.name.endswith("any.whl")
