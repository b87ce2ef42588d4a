"""The names by which notebooks read tables. Results folders hold executed notebooks, so these names stay."""

import sys

from ghbf.replication import analysis_tables as analysis
from ghbf.results import tables as results

sys.modules.update({f"{__name__}.analysis": analysis, f"{__name__}.results": results})
