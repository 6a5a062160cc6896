"""What it takes to get the same results again."""

import polars as pl

from vintagelab.report.context import Context
from vintagelab.report.parts import Block, Columns, Section, Table


def section(context: Context) -> Section:
    manifest = context.manifest
    inputs = pl.DataFrame(list(manifest["input_hashes"].items()), schema=["file", "hash"], orient="row")
    versions = ", ".join(f"{name} {version}" for name, version in manifest["versions"].items())
    columns: Columns = {"File": (str, "file"), manifest["hash_function"]: (str, "hash")}
    blocks: list[Block] = [
        f"Run the same study file, with seed {context.study['seed']}, on the files below. manifest.json "
        "holds the settings, hashes and timings.",
        f"Versions: {versions}.",
        Table.of("inputs", "Input files", inputs, columns),
    ]
    return Section("rerun", "To run it again", [], blocks)
