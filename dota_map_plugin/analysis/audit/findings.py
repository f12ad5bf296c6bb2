"""What a check of labels or of a submission finds."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Iterable, NamedTuple, Sequence

from ...formats.context import Fault

FORMAT_VERSION = 1
ERROR, WARNING = 'error', 'warning'


class Finding(NamedTuple):
    """One fault. `line` is 0 where the whole file is meant.

    `scene` and `quad` say where to look, if it lies in an image.
    """

    severity: str
    kind: str
    file: str
    line: int
    message: str
    scene: str = ''
    quad: tuple[float, ...] = ()

    @classmethod
    def of(cls, fault: Fault, kind: str) -> Finding:
        """A reader's fault, as an error."""
        return cls(ERROR, kind, fault.file, fault.line, fault.problem)

    @property
    def place(self) -> str:
        """The file and line, as editors take them."""
        return f'{self.file}:{self.line}' if self.line else self.file


def shared_among_files(
    findings: Sequence[Finding], most: int, most_of_a_file: int
) -> list[Finding]:
    """At most `most` of the findings, in their order. Each file has one before any has two."""
    if len(findings) <= most:
        return list(findings)
    seen: Counter[str] = Counter()
    turns = []
    for row, finding in enumerate(findings):
        if seen[finding.file] < most_of_a_file:
            turns.append((seen[finding.file], row))
        seen[finding.file] += 1
    return [findings[row] for row in sorted(row for _, row in sorted(turns)[:most])]


@dataclass(frozen=True)
class Audit:
    """The findings on `source`, errors first, and the figures that describe it."""

    source: str
    findings: list[Finding]
    figures: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, source: object, findings: Iterable[Finding], figures: dict[str, Any]) -> Audit:
        """With the findings in order: by severity, kind, file and line."""
        return cls(str(source), sorted(findings), figures)

    def count(self, severity: str) -> int:
        """How many errors or warnings there are."""
        return Counter(finding.severity for finding in self.findings)[severity]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` holds."""
        return {
            'format_version': FORMAT_VERSION,
            'source': self.source,
            'errors': self.count(ERROR),
            'warnings': self.count(WARNING),
            **self.figures,
            'findings': [
                {key: value or None for key, value in finding._asdict().items()}
                for finding in self.findings
            ],
        }
