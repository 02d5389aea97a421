"""Following a tutorial word for word, as a reader does: in one shell, away from the checkout."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from places import copy_source

_BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_NEXT = "--- the next block ---"
_LONGEST_S = 1800


def script_of(page):
    """Each file that the reader is told to save, and each block of commands, in order."""
    steps = ["set -eo pipefail"]
    for name, language, code in _BLOCK.findall(page.read_text("utf-8")):
        if name:
            steps.append(f"printf %s {shlex.quote(code)} > {name}")
        elif language == "sh":
            steps += [code, f"echo '{_NEXT}'"]
        else:
            assert language == "text", "a reader is not told what to do with this block"
    return "\n".join(steps)


def follow(page, folder, **variables):
    """Return the folder that the tutorial worked in, and what each block of commands printed."""
    copy_source(Path(folder, "hotlap"))
    hidden = "PYTHON", "VIRTUAL_ENV", "HOTLAP_"
    own = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    # This Python's own environment, with Hotlap in it, must not be found.
    paths = [
        each for each in own["PATH"].split(os.pathsep) if Path(each).parent != Path(sys.prefix)
    ]
    own["PATH"] = os.pathsep.join([str(Path(sys.base_prefix, "bin")), *paths])
    own |= {"HOTLAP_LOG_DIR": str(Path(folder, "logs"))} | variables
    how = {"cwd": folder, "env": own, "capture_output": True, "text": True, "timeout": _LONGEST_S}
    done = subprocess.run(["bash", "-c", script_of(page)], **how)
    assert done.returncode == 0, done.stdout + done.stderr
    (environment,) = Path(folder).glob("*/.venv")
    return environment.parent, [each.strip("\n") for each in done.stdout.split(_NEXT)[:-1]]
