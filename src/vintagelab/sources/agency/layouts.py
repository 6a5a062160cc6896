"""The agencies' file layouts, as data. Positions count from 1, as in their guides.

Columns were mostly appended from release to release, so one layout covers every width from
`min_width` up, and a field past a file's last column is missing.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vintagelab.sources.spells import Relief

FREDDIE_ID = r"[FA][0-9]{2,3}Q[1-4][0-9]+"

NUMBER_RANGES = {
    # Anything outside the range is one of the codes for "missing": 99, 999 or 9999.
    "credit_score": (300, 850),
    "mi_percent": (0, 100),
    "units": (1, 98),
    "cltv": (1, 998),
    "dti": (0, 998),
    "balance": (1, 1e9),
    "ltv": (1, 998),
    "rate": (0.001, 50),
    "term": (1, 998),
    "borrowers": (1, 98),
    "co_borrower_score": (300, 850),
    "vantage_score": (300, 850),
}
STANDARD_FEATURES = (
    *("credit_score", "mi_percent", "units", "cltv", "dti", "balance", "ltv", "rate", "term", "borrowers"),
    *("first_time_buyer", "occupancy", "channel", "state", "property_type", "purpose", "seller"),
)
FUTURE_FIELDS = {
    "servicer": "it names the servicer in the loan's last month",
    "servicer_name": "it names the servicer in the loan's last month",
    "mi_cancellation": "it records an event after origination",
    "status": "the outcome is read from it",
    "zero_balance_code": "the outcome is read from it",
    "zero_balance_date": "the outcome is read from it",
    "modification_flag": "it records an event after origination",
    "actual_loss": "it is known only after default",
}
CODE_PATTERNS = {
    **dict.fromkeys(("first_time_buyer", "occupancy", "channel", "purpose"), "[A-Z]"),
    **dict.fromkeys(("state", "property_type"), "[A-Z]{2}"),
    **dict.fromkeys(("msa", "postal_code"), r"\d+"),
}
"""The shape of a field's codes. It is loose, so that a code which a later release adds is kept."""
_ASSISTANCE = {"F": Relief.PLAN, **dict.fromkeys("RTO", Relief.WORKOUT)}
"""Forbearance; a repayment plan, a trial, or another workout."""


@dataclass(frozen=True)
class Layout:
    agency: str
    min_width: int
    signature: Mapping[int, str]
    """Patterns that fields of any row match, and that tell this layout from those after it."""
    loan_fields: Mapping[str, int] = field(default_factory=dict)
    month_fields: Mapping[str, int] = field(default_factory=dict)
    year_first: bool = False
    """Dates are YYYYMM. Otherwise they start with the month and end with the year."""
    spellings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each field, this layout's codes that other layouts spell differently. "" is a blank."""
    relief_codes: Mapping[str, Mapping[str, Relief]] = field(default_factory=dict)
    """The monthly fields that show forbearance, and what their codes mean."""

    def matches(self, row: Sequence[str]) -> bool:
        return len(row) >= self.min_width and all(
            re.fullmatch(pattern, row[position - 1].strip(' "\t\r'), re.IGNORECASE)
            for position, pattern in self.signature.items()
        )


def _numbered(names: str, first: int = 1) -> dict[str, int]:
    """Positions of space-separated names; `-` skips a field that is never read."""
    return {name: position for position, name in enumerate(names.split(), first) if name != "-"}


_FREDDIE_FIRST_24 = _numbered(
    "credit_score first_payment first_time_buyer maturity msa mi_percent units occupancy cltv dti balance "
    "ltv rate channel prepayment_penalty amortisation state property_type postal_code loan_id purpose term "
    "borrowers seller"
)
_FREDDIE_TAIL = "super_conforming - programme harp valuation_method interest_only"
_FREDDIE_SPELLINGS = {
    "occupancy": {"O": "P"},
    "seller": {"OTHER SELLERS": "OTHER", "OTHERSELLERS": "OTHER"},
    "super_conforming": {"": "N"},
    "harp": {"": "N"},
    "postal_code": {"00": "", "000": ""},
    "valuation_method": {"7": ""},
}
_FANNIE_SPELLINGS = {
    "purpose": {"R": "N", "U": "R"},
    "occupancy": {"U": ""},
    "first_time_buyer": {"U": ""},
    "mi_percent": {"": "0"},
}

LAYOUTS = {
    "freddie_origination_r47": Layout(
        "freddie",
        min_width=31,
        signature={20: FREDDIE_ID, 25: "[YN]?", 31: r"\d{3,4}"},
        loan_fields=_FREDDIE_FIRST_24 | _numbered(f"{_FREDDIE_TAIL} vantage_score", 25),
        year_first=True,
        spellings=_FREDDIE_SPELLINGS,
    ),
    "freddie_origination": Layout(
        "freddie",
        min_width=25,
        signature={20: FREDDIE_ID},
        loan_fields=_FREDDIE_FIRST_24 | _numbered(_FREDDIE_TAIL, 26),
        year_first=True,
        spellings=_FREDDIE_SPELLINGS,
    ),
    "freddie_performance": Layout(
        "freddie",
        min_width=10,
        signature={1: FREDDIE_ID, 2: r"\d{6}(\.0)?"},
        month_fields=_numbered("loan_id month current_balance status - - - - exit exit_month current_rate")
        | {"deferral": 25, "disaster": 29, "assistance": 30},
        year_first=True,
        relief_codes={
            "deferral": dict.fromkeys("YC", Relief.WORKOUT),
            "disaster": {"Y": Relief.PLAN},
            "assistance": _ASSISTANCE,
        },
    ),
    "fannie_single": Layout(
        "fannie",
        min_width=100,
        signature={2: r"\w*\d\w*", 3: r"\d{5,6}"},
        loan_fields=_numbered(
            "- loan_id - channel seller - - rate - balance - - term originated first_payment - - - - ltv "
            "cltv borrowers dti credit_score co_borrower_score first_time_buyer purpose property_type units "
            "occupancy state msa postal_code mi_percent amortisation prepayment_penalty interest_only"
        )
        | {"classic_fico": 111},
        month_fields={
            "loan_id": 2,
            "month": 3,
            "current_rate": 9,
            "current_balance": 12,
            "status": 40,
            "exit": 44,
            "exit_month": 45,
            "assistance": 102,
            "deferral": 106,
        },
        spellings=_FANNIE_SPELLINGS,
        relief_codes={"assistance": _ASSISTANCE, "deferral": dict.fromkeys("PCD", Relief.WORKOUT)},
    ),
    "fannie_acquisition": Layout(
        "fannie",
        min_width=23,
        signature={7: r"\d\d?/\d{4}", 8: r"\d\d?/\d{4}"},
        loan_fields=_numbered(
            "loan_id channel seller rate balance term originated first_payment ltv cltv borrowers dti "
            "credit_score first_time_buyer purpose property_type units occupancy state postal_code "
            "mi_percent amortisation co_borrower_score"
        ),
        spellings=_FANNIE_SPELLINGS,
    ),
    "fannie_performance": Layout(
        "fannie",
        min_width=14,
        signature={1: r"\w*\d\w*", 2: r"\d\d?/\d\d?/\d{4}"},
        month_fields=_numbered(
            "loan_id month - current_rate current_balance - - - - - status - exit exit_month"
        ),
        spellings=_FANNIE_SPELLINGS,
    ),
}


def loan_features(agency: str) -> list[str]:
    """Every origination field of an agency that may be a feature."""
    names = (name for layout in LAYOUTS.values() if layout.agency == agency for name in layout.loan_fields)
    not_features = {"loan_id", "first_payment", "maturity", "originated", "classic_fico"}
    return [name for name in dict.fromkeys(names) if name not in not_features]
