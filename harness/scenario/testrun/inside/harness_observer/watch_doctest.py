"""Reports the doctests that are run, whichever runner asks for them."""

from __future__ import annotations

from . import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def watch(doctest: Any) -> None:
    run = doctest.DocTestRunner.run

    def run_and_report(self: Any, test: Any, *arguments: Any, **options: Any) -> Any:
        file, sources = log.relative(str(test.filename)), [each.source.strip() for each in test.examples]
        outcome = "failed"
        try:
            result = run(self, test, *arguments, **options)
            outcome = "failed" if result.failed else "passed"
            return result
        finally:
            if sources:
                log.write("doctest", outcome, file, *sources)

    doctest.DocTestRunner.run = run_and_report
