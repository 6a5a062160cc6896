"""The report that a run's tables give."""

from typing import Any

from vintagelab.analyses import listing
from vintagelab.report import appendix
from vintagelab.report.context import Context
from vintagelab.report.document import Document
from vintagelab.results import changes_section
from vintagelab.results.migration import migrated
from vintagelab.tables import Tables


def compose(manifest: dict[str, Any], tables: Tables) -> Document:
    context = Context(*migrated(manifest, tables))
    writers = [
        write
        for analysis in listing.ANALYSES
        if any(map(context.has, analysis.tables))
        for write in analysis.sections
    ]
    sections = [section for write in [*writers, changes_section.section] if (section := write(context))]
    return Document.of(context, sections, appendix.sections(context, sections))
