"""The report that a run's tables give."""

from typing import Any

from vintagelab.analyses import listing
from vintagelab.report import appendix
from vintagelab.report.context import Context
from vintagelab.report.page import Document
from vintagelab.tables import Tables


def compose(manifest: dict[str, Any], tables: Tables) -> Document:
    context = Context(manifest, tables)
    writers = [
        write
        for analysis in listing.ANALYSES
        if any(map(context.has, analysis.tables))
        for write in analysis.sections
    ]
    sections = [section for write in writers if (section := write(context))]
    return Document(context, sections, appendix.sections(context, sections))
