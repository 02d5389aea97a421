import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
STORED = ROOT / "tests/stored"


def copy_source(folder):
    """All that a build needs. Building in place would replace the robot under other tests."""
    shutil.copytree(
        ROOT / "src", Path(folder, "src"), ignore=shutil.ignore_patterns("*.so", "*.pyc")
    )
    for name in ("pyproject.toml", "hatch_build.py", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder
