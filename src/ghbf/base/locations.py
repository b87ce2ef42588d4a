"""Where things are: the workflow's files, in a wheel or a checkout, and the authors' archive."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
WORKFLOW = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
HOW_TO_GET_ARCHIVE = """Get the authors' archive, and name the folder that holds its sim2:
    git clone https://github.com/changbozhu/GHBF-mvBern
    git -C GHBF-mvBern checkout 1a2c78b
    ghbf run --archive GHBF-mvBern --out results-archive    # Or: make archive ARCHIVE=GHBF-mvBern"""
