"""What the checks of this folder share."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "maps/testdata"))

from maps_case import Values, add, gdalinfo, group, main, refusal, run, values_at

__all__ = ["Values", "add", "gdalinfo", "group", "main", "refusal", "run", "values_at"]
