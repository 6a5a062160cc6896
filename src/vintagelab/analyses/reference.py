"""The generated pages of the manual, which follow from the list of analyses. `make docs` writes them."""

from typing import Any

from vintagelab.analyses import listing
from vintagelab.study import reference


def json_schema() -> dict[str, Any]:
    return reference.json_schema(listing.settings())


def key_reference() -> str:
    """Every key of a study file, then every table that an analysis gives."""
    lines = ["# Every table of an analysis", "", "| table | what it holds | columns |", "|---|---|---|"]
    for name, schema in listing.schemas().items():
        lines.append(f"| `{name}` | {schema.meaning} | `{', '.join(schema.columns)}` |")
    return "\n".join([reference.key_reference(listing.settings()), *lines, ""])


if __name__ == "__main__":
    print(key_reference(), end="")
