"""Reports the files whose doctests are run, whichever runner asks for them."""

from __future__ import annotations

from . import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def watch(doctest: Any) -> None:
    run = doctest.DocTestRunner.run

    def note_and_run(self: Any, test: Any, *arguments: Any, **options: Any) -> Any:
        if test.filename and test.examples:
            log.write("test_files", log.relative(str(test.filename)))
        return run(self, test, *arguments, **options)

    doctest.DocTestRunner.run = note_and_run
