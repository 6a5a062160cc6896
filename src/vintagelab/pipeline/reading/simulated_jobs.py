"""Jobs that simulate a book straight into loans and spells, one job for each vintage."""

from pathlib import Path
from typing import Any

from vintagelab.engine.keys import hash_file, key_of
from vintagelab.engine.runner import Job, Runner
from vintagelab.pipeline.reading.digests import Digested, write_digest
from vintagelab.sources.request import BEHAVIOUR_FEATURES, Request
from vintagelab.sources.simulator.unwritten import simulate_vintage
from vintagelab.sources.simulator.vintages import vintage_years
from vintagelab.sources.spells import Coverage, Watch
from vintagelab.study.monthly_data import Book, SimulatedData
from vintagelab.study.outcome import Outcome


def digest_simulation(
    data: SimulatedData, seed: int, rule: Outcome, request: Request, runner: Runner
) -> Digested:
    book = Book(**{key: getattr(data, key) for key in Book.model_fields})
    columns = tuple(name for name in request.columns if name not in BEHAVIOUR_FEATURES)
    watch = Watch.of(rule, request.monthly)
    settings = (book.model_dump(exclude={"years"}), seed, columns, watch)
    jobs = {
        year: Job(
            "simulated", key_of(year, *settings), _simulate, (year, book, seed, columns, watch), effort=-year
        )
        for year in vintage_years(book)
    }
    entries = list(runner.run("Simulating", jobs).values())
    return Digested(entries, [], Coverage(), date_span=3, is_simulated=True)


def _simulate(
    folder: Path, year: int, book: Book, seed: int, columns: tuple[str, ...], watch: Watch
) -> dict[str, Any]:
    meta = write_digest(folder, *simulate_vintage(year, book, seed, columns, watch))
    hashes = {
        f"simulated {name} of {year}": hash_file(folder / f"{name}.parquet") for name in ("loans", "spells")
    }
    return {**meta, "hashes": hashes}
