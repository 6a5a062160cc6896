"""What an analysis concludes from."""

from dataclasses import dataclass

from vintagelab.designs.census import Census
from vintagelab.study.schema import Study
from vintagelab.tables import Tables


@dataclass(frozen=True)
class Evidence:
    study: Study
    census: Census
    tables: Tables
    """What was measured in every cell, stacked. A table with no rows is absent."""
