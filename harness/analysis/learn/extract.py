"""Extracts the experience that needs a model: skills, tricks, and the text of each model card."""

import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, StringConstraints

from harness.analysis.learn import tricks
from harness.analysis.learn.examples import Example
from harness.analysis.learn.reader import TraceReader, as_json, together
from harness.base.errors import ContextOverflow
from harness.base.groups import grouped
from harness.base.text import paragraphs, printable, shorten
from harness.models.judge import UnusableReplies
from harness.models.prompts import render
from harness.record.observer import Observer
from harness.run.experience.files import slug
from harness.spec.experience import Item, merge_sources

T = TypeVar("T")

_MAX_TRICKS = 5
_LABELS_AT_ONCE = 100


def _block(text: str) -> str:
    return shorten(printable(text.strip(), lines=True), 1500)


_Filled = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Line = Annotated[_Filled, AfterValidator(lambda text: shorten(printable(" ".join(text.split())), 300))]
_Block = Annotated[_Filled, AfterValidator(_block)]


# Not `Frozen`: a key that a model adds is no reason to pay for another reply.
class _Trick(BaseModel):
    when: _Line
    rule: _Line


class _Summary(BaseModel):
    workflow: _Line
    summary: _Block
    tricks: list[_Trick] = []


class _Groups(BaseModel):
    groups: dict[int, _Line]


class _Skill(BaseModel):
    name: _Line
    description: _Line
    workflow: list[_Line]
    example: _Block
    failures: list[_Line] = []


class Extraction:
    def __init__(self, reader: TraceReader, observer: Observer) -> None:
        self._reader, self._observer = reader, observer
        self._notes: defaultdict[str, list[str]] = defaultdict(list)
        self.skipped: list[str] = []

    async def items(self, examples: Sequence[Example], cards: Sequence[Item]) -> list[Item]:
        read = await self._stage("Reading trials", [partial(self._read, example) for example in examples])
        summaries = [(example, summary) for example, summary in zip(examples, read, strict=True) if summary]
        labels = sorted({summary.workflow for _, summary in summaries})
        [group_of] = await self._stage("Grouping workflows", [partial(self._group, labels)])
        groups = grouped(summaries, lambda each: group_of[each[1].workflow].casefold())
        skills = await self._stage("Writing skills", [partial(self._skill, each) for each in groups.values()])
        profiled = await self._stage("Writing model cards", [partial(self._card, card) for card in cards])
        found = (
            Item(kind="tricks", name=slug(t.rule), description=t.when, text=t.rule, sources=example.sources)
            for example, summary in summaries
            for t in summary.tricks[:_MAX_TRICKS]
        )
        return [*filter(None, skills), *tricks.merged(found), *profiled]

    async def _stage(self, title: str, jobs: Sequence[Callable[[], Awaitable[T]]]) -> list[T]:
        """Runs the jobs on a few workers, so that only a few traces are in memory at once."""
        waiting, results = iter(enumerate(jobs)), dict[int, T]()
        self._observer.begin(title, len(jobs), self._reader.options.jobs, self._reader.limiter.spending)

        async def work() -> None:
            for number, job in waiting:
                self._observer.start("")
                results[number] = await job()
                self._observer.end("")

        await together(work() for _ in range(self._reader.options.jobs))
        return [results[number] for number in range(len(jobs))]

    async def _or_none(self, what: str, answer: Awaitable[T]) -> T | None:
        try:
            return await answer
        except UnusableReplies as error:
            self.skipped.append(f"{what}: {error}")
            return None

    async def _read(self, example: Example) -> _Summary | None:
        (_, manager), *subagents = example.traces()
        where, read = str(example.trial.folder), self._reader.read

        async def summarise() -> _Summary | None:
            question = render("experience/summarise", outcome=example.scores_text, most=_MAX_TRICKS)
            return await self._or_none(where, read(question, manager, as_json(_Summary)))

        async def assess(model: str | None, trace: str) -> None:
            question = render("experience/assess", outcome=example.scores_text)
            if note := await self._or_none(f"a subagent in {where}", read(question, trace, _block)):
                self._notes[model or ""].append(note)

        summary, *_ = await together([summarise(), *(assess(*each) for each in subagents)])
        return summary

    async def _group(self, labels: Sequence[str]) -> dict[str, str]:
        """Each label's group. Its name goes into no item, so no sample's words reach another's skill."""
        group_of: dict[str, str] = {}
        size = _LABELS_AT_ONCE
        while len(labels) > 1 and (batch := labels[len(group_of) :][:size]):
            material = {
                "known groups": sorted(set(group_of.values())),
                "workflows": dict(enumerate(batch, 1)),
            }
            text = json.dumps(material, indent=0, ensure_ascii=False)
            try:
                asked = self._reader.read_whole(
                    render("experience/group"), text, partial(_groups, len(batch))
                )
                names = await self._or_none("grouping workflows", asked)
            except ContextOverflow:
                if len(batch) > 1:
                    size = len(batch) // 2
                    continue
                names = None
            group_of |= zip(batch, names or batch, strict=True)
        return {label: group_of.get(label, label) for label in labels}

    async def _skill(self, group: Sequence[tuple[Example, _Summary]]) -> Item | None:
        material = paragraphs(
            *(f"[{example.scores_text}] {each.workflow}\n{each.summary}" for example, each in group)
        )
        asked = self._reader.read(render("experience/write_skill"), material, as_json(_Skill))
        if not (skill := await self._or_none(f"the skill for '{group[0][1].workflow}'", asked)):
            return None
        return Item(
            kind="skills",
            name=slug(skill.name),
            description=skill.description,
            text=render(
                "experience/skill",
                steps=skill.workflow[:10],
                example=skill.example,
                failures=skill.failures[:6],
            ),
            sources=merge_sources(example.sources for example, _ in group),
        )

    async def _card(self, card: Item) -> Item:
        # Sorted, as the order in which replies came would make each attempt's question a new one.
        if not (notes := sorted(self._notes[card.model or ""])):
            return card
        asked = self._reader.read(render("experience/write_card"), paragraphs(*notes), _block)
        return card.model_copy(update={"text": await self._or_none(f"the card of {card.model}", asked) or ""})


def _groups(number: int, reply: str) -> list[str]:
    groups = as_json(_Groups)(reply).groups
    if missing := [each for each in range(1, number + 1) if each not in groups]:
        raise ValueError(f"workflow {missing[0]} has no group")
    return [groups[each] for each in range(1, number + 1)]
