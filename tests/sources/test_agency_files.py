"""Freddie Mac and Fannie Mae files, and panels, as people have them."""

import io
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xxhash
from helpers import labelled, month, monthly_row, origination_row, real_file, run, write_freddie
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import vintagelab
from vintagelab import StudyError
from vintagelab.sources.agency import blocks
from vintagelab.sources.agency.layouts import STANDARD_FEATURES
from vintagelab.sources.agency.reader import read_agency_file
from vintagelab.sources.agency.recognition import recognise
from vintagelab.sources.agency.skimming import skim
from vintagelab.sources.files import Member
from vintagelab.sources.simulator.formats import FORMATS, PANEL
from vintagelab.sources.spells import Watch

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


@pytest.mark.parametrize(
    "outcome",
    [{}, {"event": "cure", "horizon_months": 6}, {"event": "prepayment", "observe_every_months": 6}],
)
def test_one_book_gives_the_same_rows_in_every_format(outcome, monkeypatch):
    monkeypatch.setattr(blocks, "SKIM_AFTER_LINES", 0)
    found = {}
    for form in FORMATS:
        vintagelab.simulate(form, layout=form, loans_per_year=300, years=(2007, 2008), until=2010, jobs=1)
        data = {"format": form.split("-")[0], "path": form}
        if form == "panel":
            extra = ("age", "current_balance", "arrears", "months_in_arrears", "rate_gap") if outcome else ()
            data = PANEL.model_dump(exclude_defaults=True) | {
                "path": "panel/panel_*",
                "loans": "panel/loans_*",
                "features": PANEL.features + extra,
            }
        rows = labelled(data, outcome)
        found[form] = (
            rows.drop("loan_id")
            .with_columns(pl.col("month") // (1 if outcome else 3))
            .select(sorted(set(rows.columns) - {"loan_id"}))
        )
    assert found["freddie"]["outcome"].sum() > 0
    for rows in found.values():
        assert_frame_equal(rows, found["freddie"])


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


@pytest.mark.parametrize("seed", range(5))
def test_skimming_drops_only_lines_that_continue_the_one_above(seed):
    rng, rows = np.random.default_rng(seed), []
    for at in range(3000):
        loan, status, code = (
            f"L{at // 40}",
            rng.choice(["0", "01"], p=[0.95, 0.05]),
            "1" * (rng.random() < 0.02),
        )
        padding = ["x" * rng.integers(90) for _ in range(rng.choice([1, 2, 3], p=[0.02, 0.96, 0.02]))]
        rows.append([loan, f"{2000 + at // 12}{at % 12 + 1:02}", padding[0], status, code, *padding[1:]])
    lines = [("|".join(row) + "\n").encode() for row in rows]
    text, kept, count = skim(np.frombuffer(bytearray(b"".join(lines)), np.uint8), 6, 0, 1, 3, 4, True)

    plain = [(row[0], row[3]) if len(row) == 6 and not row[4] else None for row in rows]
    needed = {at for at, row in enumerate(plain) if at == 0 or row is None or row != plain[at - 1]}
    # The last few lines are too near the end to be judged, and may be kept.
    assert needed <= set(kept) <= needed | set(range(2990, 3000))
    assert (text.tobytes(), count) == (b"".join(lines[at] for at in kept), 3000)


def test_a_large_file_is_never_held_whole(book, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(blocks, "BATCH_BYTES", 50_000)
    member = Member(book / "sample_svcg_2006.txt")
    sizes = [
        len(lines.text)
        for lines in blocks.line_batches(member, recognise(member), xxhash.xxh3_128(), may_skim=False)
    ]
    assert sum(sizes) == member.path.stat().st_size > 50 * max(sizes)
    assert len(read_agency_file(member, recognise(member), (), Watch()).history.spells) < 6 * 1500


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


def test_the_simulator_knows_each_loans_true_risk():
    vintagelab.simulate("raw", loans_per_year=12_000, years=(2007, 2007), until=2010, jobs=1)
    rows = labelled({"format": "freddie", "path": "raw"}).join(
        pl.read_parquet("raw/truth/2007.parquet"), on="loan_id"
    )
    assert abs(rows["outcome"].sum() - rows["true_risk"].sum()) < 3 * rows["true_risk"].sum() ** 0.5
    assert roc_auc_score(rows["outcome"], rows["true_risk"]) > roc_auc_score(
        rows["outcome"], -rows["credit_score"].fill_null(725)
    )
    # Published for 2007: 4.90% were 90 days late within 24 months, and the mean score was 725.
    assert labelled({"format": "freddie", "path": "raw"}, {"days_past_due": 90})[
        "outcome"
    ].mean() == pytest.approx(0.049, rel=0.15)
    assert rows["credit_score"].mean() == pytest.approx(725, abs=2)


def test_simulating_never_replaces_a_users_files():
    Path("raw").mkdir()
    Path("raw/sample_orig_2000.txt").write_text("mine")
    with pytest.raises(StudyError, match="already holds files"):
        vintagelab.simulate("raw")
    assert Path("raw/sample_orig_2000.txt").read_text() == "mine"


def panel(**columns):
    rows = {
        "Loan": ["a"] * 4 + ["b"] * 4,
        "As Of": ["Jan-2020", "Feb-2020", "Mar-2020", "Apr-2020"] * 2,
        "DPD": [0, 35, 95, 0, 0, 0, 89, 120],
    }
    return pl.DataFrame(rows | {"score": [600, 1, 2, 3, 700, 4, 5, 6]} | columns)


PANEL_DATA = {
    "format": "panel",
    "features": ["score"],
    "columns": {"id": "loan", "month": "as_of", "days_past_due": "dpd"},
}


def test_a_panel_without_a_loan_table_takes_features_from_each_loans_first_row():
    rows = labelled(PANEL_DATA, {"horizon_months": 3, "days_past_due": 90}, panel().reverse())
    assert rows.select("outcome", "score").rows() == [(1, 600), (0, 700)]


def test_an_exit_word_that_is_not_mapped_is_refused():
    data = PANEL_DATA | {"columns": PANEL_DATA["columns"] | {"exit": "state"}}
    with pytest.raises(StudyError, match="what does 'active' mean"):
        labelled(data, {"horizon_months": 3}, panel(state=["Active"] * 8))


def test_loans_older_than_the_panel_have_no_label():
    data = PANEL_DATA | {"columns": PANEL_DATA["columns"] | {"originated": "opened"}}
    rows = labelled(data, {"horizon_months": 3}, panel(opened=["2015-01"] * 4 + ["2020-01"] * 4))
    assert rows["excluded"].to_list() == ["window opens before the data starts", None]


def read_real(name):
    member = Member(real_file(name))
    return read_agency_file(member, recognise(member), STANDARD_FEATURES, Watch())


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
