"""Jobs that read agency files into loans and spells, one job for each file."""

from collections import defaultdict
from dataclasses import astuple
from pathlib import Path
from typing import Any

from vintagelab.engine.cache import Entry
from vintagelab.engine.keys import key_of, stamp
from vintagelab.engine.runner import Job, Runner
from vintagelab.errors import StudyError
from vintagelab.notes import Note
from vintagelab.pipeline.reading.digests import write_digest
from vintagelab.sources.agency.layouts import LAYOUTS
from vintagelab.sources.agency.reader import read_agency_file
from vintagelab.sources.agency.recognition import Shape, recognise
from vintagelab.sources.files import MARKER, Member, members
from vintagelab.sources.spells import Watch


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


def is_simulated(found: dict[Member, Shape | None]) -> bool:
    return any(member.file_name == MARKER.lower() for member in found)


def _read(
    folder: Path, member: Member, shape: Shape, columns: tuple[str, ...], watch: Watch
) -> dict[str, Any]:
    file = read_agency_file(member, shape, columns, watch)
    meta = write_digest(folder, file.loans, file.history) | {"hashes": {member.name: file.content_hash}}
    if file.loans is not None and LAYOUTS[shape.layout].agency == "freddie":
        styles = file.loans.select("originated", style=file.loans["loan_id"].str.find("Q")).unique()
        meta["id_styles"] = styles.rows()
    return meta


def read_agency(
    found: dict[Member, Shape | None], agency: str, columns: tuple[str, ...], watch: Watch, runner: Runner
) -> tuple[list[Entry], list[Note]]:
    shapes = {
        member: shape for member, shape in found.items() if shape and LAYOUTS[shape.layout].agency == agency
    }
    layouts = [LAYOUTS[shape.layout] for shape in shapes.values()]
    skipped = [
        m.name for m in found if m not in shapes and m.file_name.endswith((".txt", ".csv", ".gz", ".xlsx"))
    ]
    if not shapes:
        other = next((LAYOUTS[shape.layout].agency for shape in found.values() if shape), "table")
        raise StudyError(
            f'data.path: no file there has a {agency.title()} layout. Did you mean format = "{other}"?'
        )
    for kind, fields in {"origination": "loan_fields", "monthly performance": "month_fields"}.items():
        if not any(getattr(layout, fields) for layout in layouts):
            unread = f" These fit no layout: {', '.join(skipped[:5])}." if skipped else ""
            raise StudyError(
                f"data.path: there is no {kind} file. Name the folder that holds both kinds.{unread}"
            )
    jobs = {}
    # Where a loan is in two origination files the first is used, so the latest layout comes first.
    for member in sorted(
        shapes, key=lambda member: (list(LAYOUTS).index(shapes[member].layout), -shapes[member].width)
    ):
        layout = LAYOUTS[shapes[member].layout]
        args = (
            member,
            shapes[member],
            columns if layout.loan_fields else (),
            watch if layout.month_fields else Watch(),
        )
        jobs[member] = Job(
            "files", key_of(stamp(member.path), args), _read, args, effort=member.path.stat().st_size
        )
    entries = runner.run("Reading", jobs)
    _refuse_mixed_ids(entries)
    notes = [
        Note(
            "skipped", f"These files have no {agency.title()} layout, and were skipped: {', '.join(skipped)}."
        )
    ]
    return list(entries.values()), notes if skipped else []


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
