"""Where one cell's scores are."""

from pathlib import Path
from typing import NamedTuple


class ScoreFiles(NamedTuple):
    """The cache's folder for each fitted model. Only what the analysis said that it needs is here."""

    main: dict[str, Path]
    folds: dict[str, Path]
    competing: dict[str, Path]
    out_of_fold: dict[str, Path]
