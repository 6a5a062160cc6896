"""A whole report, as values."""

from dataclasses import dataclass
from functools import cached_property

from vintagelab.report.context import Context
from vintagelab.report.first_page import FirstPage, Row
from vintagelab.report.naming import Namer
from vintagelab.report.parts import Block, Figure, Section, Table


@dataclass(frozen=True)
class Document:
    context: Context
    sections: list[Section]
    appendix: list[Section]

    @classmethod
    def of(cls, context: Context, sections: list[Section], appendix: list[Section]) -> "Document":
        namer = Namer.of(context)
        return cls(context, list(map(namer.section, sections)), list(map(namer.section, appendix)))

    @cached_property
    def first_page(self) -> FirstPage:
        return FirstPage.of(self.sections, self.warnings)

    @property
    def board(self) -> list[Row]:
        return self.first_page.board

    @property
    def findings(self) -> list[str]:
        found = [finding.text for section in self.sections for finding in section.headline]
        return found or ["Nothing could be evaluated, so there is no finding."]

    @property
    def warnings(self) -> list[str]:
        return self.context.tables["notes"].filter(level="warning")["text"].to_list()

    @property
    def figures(self) -> list[Figure]:
        """In the order in which they appear."""
        return [block for block in self._blocks if isinstance(block, Figure) and len(block.data)]

    @property
    def tables(self) -> list[Table]:
        return [block for block in self._blocks if isinstance(block, Table) and block.rows]

    @cached_property
    def _blocks(self) -> list[Block]:
        blocks = [block for section in self.sections + self.appendix for block in section.blocks]
        return sorted(blocks, key=lambda block: not self.first_page.holds(block))
