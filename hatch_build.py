"""Compiles the TORCS robot where that can be done. Elsewhere Hotlap installs without it."""

import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROBOT = "src/hotlap/engines/torcs/robot/hotlap.so"


class RobotBuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform != "linux" or sys.maxsize < 2**32:
            return
        robot = Path(self.root, ROBOT)
        compiler = shlex.split(os.environ.get("CC") or "cc")
        options = ["-O2", "-shared", "-fPIC", "-fno-strict-aliasing", "-pthread", "-o", robot]
        try:
            sources = sorted(robot.parent.glob("*.c"))
            subprocess.run([*compiler, *options, *sources, "-ldl", "-lm"], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"The TORCS robot was not compiled: {error}")
            return
        system = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["artifacts"].append(f"/{ROBOT}")
        build_data.update(pure_python=False, tag=f"py3-none-{system}")
