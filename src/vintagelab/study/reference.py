"""The JSON Schema and the key reference, both generated from the study's own models.

`make docs` writes them into docs/.
"""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from vintagelab.study import macro, model, monthly_data, outcome, own_data, schema
from vintagelab.study.base import Section

_SECTIONS: dict[str, type[BaseModel]] = {
    "The top level": schema.CoreKeys,
    '`[data]` with `format = "freddie"` or `"fannie"`': monthly_data.AgencyData,
    '`[data]` with `format = "table"`': own_data.TableData,
    "`[data.columns]` of a table": own_data.TableColumns,
    "`[data.exits]` of a table": own_data.TableExits,
    '`[data]` with `format = "panel"`': monthly_data.PanelData,
    "`[data.columns]`": monthly_data.PanelColumns,
    "`[data.exits]`": monthly_data.Exits,
    '`[data]` with `format = "simulated"`': monthly_data.SimulatedData,
    "`[outcome]`": outcome.Outcome,
    "`[macro.NAME]`": macro.Macro,
    "`[models.NAME]`": model.ModelSpec,
    "`[models.NAME.tune]`": model.Tuning,
    "`[models.NAME.keep_segment]`": model.KeptSegment,
    "`[walk_forward]`": schema.WalkForward,
    "`[holdout]`": schema.Holdout,
    "`[learning_curve]`": schema.LearningCurve,
}


def json_schema(sections: Mapping[str, type[Section]]) -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema.every_key(
        sections
    ).model_json_schema()


def key_reference(sections: Mapping[str, type[Section]]) -> str:
    lines = [
        "# Every key of a study file",
        "",
        "`make docs` generates this page and `study.schema.json` from the code.",
    ]
    further = {f"`[{name}]`": section for name, section in sections.items()}
    for heading, section in {**_SECTIONS, **further}.items():
        described = section.model_json_schema()
        lines += [
            "",
            f"## {heading}",
            "",
            described["description"],
            "",
            "| key | default | meaning |",
            "|---|---|---|",
        ]
        for key, field in sorted(
            described["properties"].items(), key=lambda entry: entry[0] not in described.get("required", ())
        ):
            if "description" in field:
                default = "required" if key in described.get("required", ()) else _spell(field.get("default"))
                choices = [
                    choice for option in (field, *field.get("anyOf", ())) for choice in option.get("enum", ())
                ]
                meaning = " ".join(field["description"].split()).replace("|x|", "abs(x)")
                lines.append(
                    f"| `{key}` | {default} | {meaning}"
                    + (f" One of {', '.join(map(_spell, choices))}." if choices else "")
                    + " |"
                )
    return "\n".join([*lines, ""])


def _spell(value: Any) -> str:
    return "" if value is None or value == [] or isinstance(value, dict) else f"`{json.dumps(value)}`"
