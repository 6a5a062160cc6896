"""Freddie Mac and Fannie Mae files, as people have them."""

import io
import re
import zipfile
from pathlib import Path

import polars as pl
import pytest
import xxhash
from helpers import labelled, month, monthly_row, origination_row, real_file, run, write_freddie
from monthly_books import notes_of
from polars.testing import assert_frame_equal

from vintagelab import StudyError
from vintagelab.sources.agency import blocks
from vintagelab.sources.agency.layouts import STANDARD_FEATURES
from vintagelab.sources.agency.reader import read_agency_file
from vintagelab.sources.agency.recognition import recognise
from vintagelab.sources.files import Member
from vintagelab.sources.spells import Watch
from vintagelab.study.monthly_data import Exits

FIRST = month(2000, 3)
IDS = [f"F00Q1000000{n}" for n in range(3)]
ORIGINATIONS = [origination_row(loan, FIRST) for loan in IDS]


def histories(months=30, defaulter=IDS[1]):
    return [
        monthly_row(loan, FIRST + age, "6" if loan == defaulter and age == 12 else "0")
        for loan in IDS
        for age in range(months)
    ]


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_fields_are_read_from_their_places():
    row = labelled(write_freddie("raw", ORIGINATIONS, histories())).row(0, named=True)
    numbers = [700, 0, 1, 80, 35, 150_000, 80, 6.5, 360, 2]
    assert [row[name] for name in STANDARD_FEATURES] == [*numbers, "N", "P", "R", "OH", "SF", "P", "OTHER"]


def test_the_two_layouts_of_31_columns_are_told_apart():
    head = "|".join(ORIGINATIONS[0].split("|")[:24])
    tails = {"old": "SOME SERVICER|Y||9||2|N", "new": "Y||9|N|2|N|9999", "wider": "Y||9|N|2|N|9999|more"}
    for name, tail in tails.items():
        data = write_freddie(name, [f"{head}|{tail}"], histories()) | {
            "features": ["super_conforming", "interest_only"]
        }
        assert labelled(data).select("super_conforming", "interest_only").row(0) == ("Y", "N")


@pytest.mark.parametrize(
    "resave",
    [
        pytest.param(lambda text: text.replace("\n", "|new|fields\n"), id="more columns"),
        pytest.param(lambda text: "\ufeff" + text.replace("\n", "\r\n"), id="Windows"),
        pytest.param(
            lambda text: "My loans\n\nfico,date\n" + text.replace("|", ",") + "\n\n",
            id="commas under a title",
        ),
        pytest.param(lambda text: text.replace("|", ";").replace(".", ","), id="decimal commas"),
        pytest.param(lambda text: text.replace("\n", "\n\n").rstrip(), id="empty lines"),
        pytest.param(lambda text: text.replace("|150000|", "|150,000|"), id="grouped thousands"),
        pytest.param(str.lower, id="lower case"),
        pytest.param(lambda text: text.replace("\n", "\r"), id="carriage returns alone"),
        pytest.param(lambda text: text + '"Source: Freddie Mac\n90 rows\n', id="a footer"),
        pytest.param(lambda text: text + "Total|9000000|450000|18|45" + "|" * 27, id="a row of totals"),
        pytest.param(lambda text: re.sub(r"\|(\d+)(?=\|)", r"|\1.0", text), id="whole numbers with a point"),
    ],
)
def test_a_resaved_file_reads_the_same(resave, monkeypatch):
    monkeypatch.setattr(blocks, "SKIM_AFTER_LINES", 0)
    data = write_freddie("raw", ORIGINATIONS, histories())
    clean = labelled(data)
    for path in Path("raw").iterdir():
        path.write_bytes(resave(path.read_text()).encode())
    assert_frame_equal(labelled(data), clean)


def test_missing_codes_and_a_dot_for_a_rate_are_missing_however_late_they_come():
    many = [origination_row(f"F00Q2{n:07}", FIRST) for n in range(3000)]
    odd = origination_row("F00Q39999999", FIRST, score=9999, rate=".")
    assert labelled(
        write_freddie("raw", [*many, odd], [monthly_row("F00Q39999999", FIRST + age) for age in range(24)])
    ).select("credit_score", "rate").row(-1) == (None, None)


def test_the_id_and_not_the_file_gives_the_quarter():
    stray = "F99Q40000001"
    rows = labelled(write_freddie("raw", [*ORIGINATIONS, origination_row(stray, FIRST)], histories()))
    assert rows.filter(loan_id=stray)["month"].item() == month(1999, 10)


def test_zips_inside_zips_are_read_and_guides_are_skipped():
    quarter = zipped({"orig_2000Q1.txt": "\n".join(ORIGINATIONS), "perf_2000Q1.txt": "\n".join(histories())})
    Path("all.zip").write_bytes(
        zipped({"2000.zip": zipped({"Q1.zip": quarter}), "guide.pdf": b"%PDF\0\1", "__MACOSX/._x": b"\0"})
    )
    assert labelled({"format": "freddie", "path": "all.zip"})["outcome"].to_list() == [0, 1, 0]


def test_zips_past_the_limit_and_damaged_zips_are_refused():
    content = zipped({"a.txt": "x"})
    for _ in range(6):
        content = zipped({"inner.zip": content})
    for name, data, message in (
        ("deep.zip", content, "more than 5 deep"),
        ("cut.zip", content[:100], "damaged or cut off"),
    ):
        Path(name).write_bytes(data)
        with pytest.raises(StudyError, match=message):
            labelled({"format": "freddie", "path": name})


def test_a_loan_in_two_releases_counts_once_and_the_later_release_holds():
    write_freddie("raw", ORIGINATIONS, histories(26, defaulter=IDS[0]), "old")
    assert labelled(write_freddie("raw", ORIGINATIONS, histories(30), "new"))["outcome"].to_list() == [
        0,
        1,
        0,
    ]


def test_each_file_keeps_its_own_cut_off():
    write_freddie("raw", ORIGINATIONS, histories(20), "old")
    later = "F00Q20000001"
    rows = labelled(
        write_freddie(
            "raw",
            [origination_row(later, FIRST)],
            [monthly_row(later, FIRST + age) for age in range(30)],
            "new",
        )
    )
    assert rows["outcome"].to_list() == [None, None, None, 0]


def test_a_quarter_under_both_kinds_of_id_is_refused():
    write_freddie(
        "raw", [origination_row("F100Q1000001", FIRST)], [monthly_row("F100Q1000001", FIRST)], "old"
    )
    with pytest.raises(StudyError, match="count twice"):
        labelled(write_freddie("raw", ORIGINATIONS, histories()))


@pytest.mark.parametrize(
    ("line", "message"),
    [("F00Q10000002|2002", "line 91: 2 fields"), (monthly_row(IDS[0], 12 * 9999 + 13), "line 91: '1000002'")],
)
@pytest.mark.parametrize("skim_after", [0, 1000])
def test_a_damaged_line_is_refused_by_name_and_number(line, message, skim_after, monkeypatch):
    monkeypatch.setattr(blocks, "SKIM_AFTER_LINES", skim_after)
    with pytest.raises(StudyError, match=f"sample_svcg_2000.txt, {message}"):
        labelled(write_freddie("raw", ORIGINATIONS, [*histories(), line, *histories()]))


def test_junk_in_a_feature_is_counted_by_its_line_and_a_code_for_missing_is_not():
    scores = ["9999", "7O0", "85"]
    originations = [origination_row(loan, FIRST, score) for loan, score in zip(IDS, scores, strict=True)]
    data = write_freddie("raw", originations, histories())
    assert labelled(data)["credit_score"].null_count() == 3
    assert notes_of(data) == (
        "Cells of 'credit_score' that could not be read, and count as missing: 2. "
        "The first found is in sample_orig_2000.txt, line 2."
    )


def test_a_junk_status_is_refused_only_where_it_could_change_a_label():
    def with_junk(line):
        lines = histories()
        lines[line - 1] = lines[line - 1].replace("|0|", "|#REF!|")
        return write_freddie(f"raw{line}", ORIGINATIONS, lines)

    with pytest.raises(StudyError, match="line 24: '#REF!' is no measure of arrears"):
        labelled(with_junk(24))
    for harmless in (25, 35):  # after the window, and in that of a loan which defaults anyway
        assert (
            f"no label depends: 1. The first found is in sample_svcg_2000.txt, line {harmless}."
            in notes_of(with_junk(harmless))
        )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            monthly_row(IDS[0], FIRST + 3, "6"),
            r"'F00Q10000000' is given twice for 2000-06.*\(0 months, and 6 months",
        ),
        (monthly_row(IDS[0], FIRST + 30, "0", "sold"), "line 91: 'sold' is no zero-balance code"),
        (monthly_row(IDS[0], FIRST + 30, "0", "03", 0), "line 91: '001' is no zero-balance date"),
        ("F00Q1", "line 91: 1 fields"),
    ],
)
def test_a_line_that_decides_a_label_is_never_guessed_at(line, message):
    with pytest.raises(StudyError, match=message):
        labelled(write_freddie("raw", ORIGINATIONS, [*histories(), line]))


def test_two_records_of_one_loan_count_once_unless_their_dates_differ():
    assert len(labelled(write_freddie("raw", ORIGINATIONS * 2, histories()))) == 3
    with pytest.raises(StudyError, match="'F00Q10000000' has two records with different dates"):
        labelled(write_freddie("raw", [*ORIGINATIONS, origination_row(IDS[0], FIRST + 1)], histories()))


def test_a_mistyped_year_cannot_move_the_cut_off():
    with pytest.raises(StudyError, match="has a row for 2090-01"):
        labelled(write_freddie("raw", ORIGINATIONS, [*histories(80), monthly_row(IDS[0], month(2090, 1))]))


def test_a_quarter_missing_from_the_middle_and_a_file_of_no_layout_are_warnings():
    for year, quarter in ((2000, 1), (2000, 2), (2001, 1)):
        loan = f"F{year % 100:02}Q{quarter}0000001"
        first = month(year, 3 * quarter)
        months = [monthly_row(loan, first + age) for age in range(30)]
        data = write_freddie("raw", [origination_row(loan, first)], months, f"{year}Q{quarter}")
    Path("raw/2000Q3.7z").write_bytes(b"7z\0")
    Path("raw/user_guide.pdf").write_bytes(b"%PDF\0")
    warnings = notes_of(data, level="warning")
    assert "2000Q3 to 2000Q4" in warnings
    assert "2000Q3.7z" in warnings
    assert "user_guide.pdf" in notes_of(data, level="note")


def test_a_zip_entry_with_a_wrong_checksum_is_refused():
    content = bytearray(
        zipped({"perf_2000Q1.txt": "\n".join(histories()), "orig_2000Q1.txt": "\n".join(ORIGINATIONS)})
    )
    content[content.index(b"PK\x01\x02") + 16] ^= 1
    Path("book.zip").write_bytes(content)
    with pytest.raises(StudyError, match=r"perf_2000Q1\.txt: damaged"):
        labelled({"format": "freddie", "path": "book.zip"})


def test_a_large_file_is_never_held_whole(book, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(blocks, "BATCH_BYTES", 50_000)
    member = Member(book / "sample_svcg_2006.txt")
    batches = list(blocks.line_batches(member, recognise(member), xxhash.xxh3_128(), every_months=1))
    rows = [len(lines.numbers) + len(lines.amount_numbers) for lines in batches]
    assert sum(rows) == member.path.read_bytes().count(b"\n") > 10 * max(rows)
    assert len(read_agency_file(member, recognise(member), (), Watch(), Exits()).history.spells) < 6 * 1500


def test_every_loan_read_is_accounted_for(book):
    write_freddie(
        "extra",
        [origination_row("F06Q19999999", month(2006, 3))],
        [monthly_row("F06Q18888888", month(2006, 3))],
        "x",
    )
    Path("extra/book").symlink_to(book)
    study = {
        "data": {"format": "freddie", "path": "extra"},
        "models": {"logistic": {}},
        "walk_forward": {"train": [2006, 2006], "gaps": [2]},
    }
    results = run(study, out="out")
    listed = pl.read_parquet("out/loan_level/loans.parquet")
    assert results.accounting["loans"].sum() == len(listed) == listed["loan_id"].n_unique() == 7502
    assert set(listed["excluded"]) == {None, "no monthly history", "no origination record"}
    assert (listed["outcome"].is_null() == listed["excluded"].is_not_null()).all()
    assert "simulated" in results.warnings[0]


def read_real(name):
    member = Member(real_file(name))
    return read_agency_file(member, recognise(member), STANDARD_FEATURES, Watch(), Exits())


def test_real_freddie_originations_saved_with_commas():
    loans = read_real("sampler.csv").loans
    assert len(loans) == 9572
    assert set(loans["originated"]) == {month(2020, 1)}


def test_real_fannie_files():
    spells = read_real("Performance_2007Q3.txt_0").history.spells
    assert (spells["loan_id"].n_unique(), spells.filter(pl.col("status") >= 6)["loan_id"].n_unique()) == (
        177,
        22,
    )
    assert len(read_real("Acquisition_2007Q3.txt").loans) == 10_000
    assert len(read_real("sf-loan-performance-data-sample.csv").loans) == 8
