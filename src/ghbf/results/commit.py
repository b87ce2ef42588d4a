"""Which commit a checkout is at. The build hook runs this file too, so it imports nothing of the package."""

import shutil
import subprocess
from pathlib import Path


def describe_checkout(root: Path) -> dict[str, str | bool | None]:
    """The commit, and whether the files differ from it. Both are None outside a git checkout."""
    if not ((root / ".git").exists() and shutil.which("git")):
        return {"commit": None, "modified": None}

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    commit = git("rev-parse", "--verify", "--quiet", "HEAD")
    changes = git(
        "status", "--porcelain", "--", "src", "Snakefile", "workflow", "notebooks", "config/default.yaml"
    )
    return {"commit": commit or None, "modified": bool(changes) if commit else None}
