"""Print pip constraints that hold each dependency to the lowest version that Hotlap allows."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
features = (line for name in extras if name not in ("test", "dev", "docs") for line in extras[name])
pins = {
    f"{requirement.name}=={limit.version}"
    for requirement in map(Requirement, [*project["dependencies"], *features])
    for limit in requirement.specifier
    if limit.operator == ">="
}
print(*sorted(pins), sep="\n")
