"""The `simulate` command: a book of raw files in the user's own folder."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import ValidationError

from vintagelab.engine.cache import RECORD
from vintagelab.engine.runner import Job, Runner
from vintagelab.errors import StudyError
from vintagelab.results.output import Output, claimed, files_in
from vintagelab.results.stored import WRITTEN
from vintagelab.sources.files import MARKER, SERIES
from vintagelab.sources.simulator.series import write_series
from vintagelab.sources.simulator.vintages import vintage_years
from vintagelab.sources.simulator.writing import check_layout, write_vintage
from vintagelab.study.loading import describe_fault
from vintagelab.study.monthly_data import Book


def write_book(
    folder: Path, settings: dict[str, Any], layout: str, seed: int, jobs: int | None, quiet: bool
) -> Path:
    try:
        book = Book.model_validate(settings)
    except ValidationError as error:
        raise StudyError(describe_fault(error)) from None
    check_layout(book, layout)
    years = vintage_years(book)
    # Simulated files bear the names of real ones, and must never replace them or be read along with them.
    if (
        folder.exists()
        and not (folder / MARKER).exists()
        and any(not path.name.startswith(".") for path in folder.glob("*"))
    ):
        raise StudyError(f"{folder} already holds files. Simulate into a new or empty folder.")
    with (
        claimed(folder),
        Output(folder, lambda name: not name.startswith(WRITTEN)).publishing() as scratch,
        TemporaryDirectory(dir=scratch) as cache,
        Runner(Path(cache), jobs, None, quiet) as runner,
    ):
        work = {
            year: Job("simulated", str(year), write_vintage, (year, book, seed, layout)) for year in years
        }
        for entry in runner.run("Simulating", work).values():
            for name in set(files_in(entry.folder)) - {RECORD}:
                (scratch / name).parent.mkdir(exist_ok=True)
                (entry.folder / name).replace(scratch / name)
        write_series(scratch / SERIES, book.until)
    return folder
