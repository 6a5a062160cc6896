"""Jobs that read agency files into loans and spells, one job for each file."""

import re
from collections import defaultdict
from dataclasses import astuple
from pathlib import Path
from typing import Any

import polars as pl

from vintagelab.engine.cache import Entry
from vintagelab.engine.keys import key_of, stamp
from vintagelab.engine.runner import Job, Runner
from vintagelab.errors import StudyError
from vintagelab.notes import Note, warning
from vintagelab.pipeline.reading.digests import Digested, write_digest
from vintagelab.sources.agency.layouts import LAYOUTS
from vintagelab.sources.agency.reader import read_agency_file
from vintagelab.sources.agency.recognition import Shape, recognise
from vintagelab.sources.calendar import check_calendar, listed
from vintagelab.sources.files import MARKER, Member, members
from vintagelab.sources.request import BEHAVIOUR_FEATURES, Request
from vintagelab.sources.spells import Coverage, Watch
from vintagelab.sources.tally import Tally
from vintagelab.study.monthly_data import AgencyData, Exits, SimulatedData
from vintagelab.study.outcome import Outcome

_GUIDE = re.compile(r"readme|guide|layout|glossary|licen[cs]e|\.(pdf|docx?|md|html?|toml|py|r|sas|png|jpg)$")


def _list_members(folder: Path, path: Path) -> dict[str, Any]:
    shapes = {member.inside: recognise(member) for member in members(Member(path))}
    return {"members": [(inside, shape and astuple(shape)) for inside, shape in shapes.items()]}


def survey(paths: list[Path], runner: Runner) -> dict[Member, Shape | None]:
    """Every file, zipped or not, with its shape if it is an agency's."""
    jobs = {path: Job("listings", key_of("listing", stamp(path)), _list_members, (path,)) for path in paths}
    return {
        Member(path, tuple(inside)): shape and Shape(*shape)
        for path, entry in runner.run("Finding files", jobs).items()
        for inside, shape in entry.meta["members"]
    }


def digest_agency_files(
    paths: list[Path], data: AgencyData | SimulatedData, rule: Outcome, request: Request, runner: Runner
) -> Digested:
    agency = "fannie" if data.format == "fannie" else "freddie"
    found = survey(paths, runner)
    shapes = {
        member: shape for member, shape in found.items() if shape and LAYOUTS[shape.layout].agency == agency
    }
    skipped = [member for member in found if member not in shapes and member.file_name != MARKER.lower()]
    if not shapes:
        other = next((LAYOUTS[shape.layout].agency for shape in found.values() if shape), "table")
        raise StudyError(
            f'data.path: no file there has a {agency.title()} layout. Did you mean format = "{other}"?'
        )
    _refuse_half_a_download(list(shapes.values()), skipped)
    columns = tuple(name for name in request.columns if name not in BEHAVIOUR_FEATURES)
    watch = Watch.of(rule, request.monthly)
    exits = data.exits if isinstance(data, AgencyData) else Exits()
    jobs = {}
    # Where a loan is in two origination files the first is used, so the latest layout comes first.
    for member, shape in sorted(
        shapes.items(), key=lambda file: (list(LAYOUTS).index(file[1].layout), -file[1].width)
    ):
        layout = LAYOUTS[shape.layout]
        monthly = (watch, exits) if layout.month_fields else (Watch(), Exits())
        args = (member, shape, columns if layout.loan_fields else (), *monthly)
        key = key_of(stamp(member.path), args, sorted(monthly[1].model_fields_set))
        # An origination file is short, whatever its zip's size. Read last, these even out the workers.
        effort = member.path.stat().st_size if layout.month_fields else 0
        jobs[member] = Job("files", key, _read, args, effort=effort)
    entries = runner.run("Reading", jobs)
    _refuse_mixed_ids(entries)
    records = [entry.meta for entry in entries.values()]
    notes = [
        *_skipped_notes(skipped, agency),
        *(Note(*note) for record in records for note in record["notes"]),
        *Tally.of(count for record in records for count in record["tally"]).notes(),
    ]
    is_simulated = any(member.file_name == MARKER.lower() for member in found)
    return Digested(list(entries.values()), notes, Coverage(), 3 if agency == "freddie" else 1, is_simulated)


def _read(
    folder: Path, member: Member, shape: Shape, columns: tuple[str, ...], watch: Watch, exits: Exits
) -> dict[str, Any]:
    file = read_agency_file(member, shape, columns, watch, exits)
    meta = write_digest(folder, file.loans, file.history)
    meta["hashes"] = {member.name: file.content_hash}
    meta["tally"] = list(file.tally.counts.values())
    meta["notes"] = check_calendar(file.history.spells, member.name) if file.history else []
    if file.loans is not None and LAYOUTS[shape.layout].agency == "freddie":
        styles = file.loans.select("originated", style=pl.col("loan_id").str.find("Q", literal=True))
        meta["id_styles"] = styles.unique().rows()
    return meta


def _refuse_half_a_download(shapes: list[Shape], skipped: list[Member]) -> None:
    for kind, fields in {"origination": "loan_fields", "monthly performance": "month_fields"}.items():
        if not any(getattr(LAYOUTS[shape.layout], fields) for shape in shapes):
            unread = (
                f" These fit no layout: {listed([member.name for member in skipped])}." if skipped else ""
            )
            raise StudyError(
                f"data.path: there is no {kind} file. Name the folder that holds both kinds.{unread}"
            )


def _skipped_notes(skipped: list[Member], agency: str) -> list[Note]:
    """Every file that is not read is named. It is a warning unless the file is plainly a guide."""
    guides = [member.name for member in skipped if _GUIDE.search(member.file_name)]
    others = [member.name for member in skipped if member.name not in guides]
    notes = (
        [Note("skipped", f"These files hold no loans, and were skipped: {listed(guides, 50)}.")]
        if guides
        else []
    )
    if others:
        text = (
            f"These files have no {agency.title()} layout, and any loans in them are left out: "
            f"{listed(others, 50)}."
        )
        notes.append(warning("skipped", text))
    return notes


def _refuse_mixed_ids(entries: dict[Member, Entry]) -> None:
    files: dict[int, dict[int, str]] = defaultdict(dict)
    for member, entry in entries.items():
        for month, style in entry.meta.get("id_styles", []):
            files[month][style] = member.name
    for names in files.values():
        if len(names) > 1:
            raise StudyError(
                f"{' and '.join(names.values())} hold the same quarter from before and after Freddie Mac "
                "renumbered its loans in 2021, so loans in both would count twice. Keep one release."
            )
