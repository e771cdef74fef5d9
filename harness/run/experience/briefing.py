"""Chooses what one trial's manager is told. By default, what came from the trial's own sample is withheld."""

from collections.abc import Iterable

from harness.base.text import fenced, paragraphs
from harness.models.pool import Pool
from harness.models.prompts import render
from harness.run.experience.relevance import ranked
from harness.scenario.environment import Environment
from harness.scenario.tasks.generated import GeneratedTask
from harness.scenario.tasks.registry import task_class
from harness.spec.experience import DIGITS, KINDS, Briefing, Experience, Item, Provenance, fingerprint
from harness.spec.scenario import Scenario
from harness.spec.settings import TrialSpec
from harness.team.context import estimate


def briefed(spec: TrialSpec, environment: Environment) -> TrialSpec:
    """The spec to play and to record, with a briefing in place of the whole experience."""
    if not (experience := spec.settings.experience):
        return spec
    origin = origin_of(spec, environment.scenario, environment.digest(), environment.is_graded)
    briefing = _brief(experience, environment.scenario, origin, spec.settings.pool)
    settings = spec.settings.model_copy(update={"experience": None})
    return spec.model_copy(update={"settings": settings, "briefing": briefing})


def origin_of(spec: TrialSpec, scenario: Scenario, digest: str, is_graded: bool) -> Provenance:
    if not scenario.task and spec.sample:  # a generated scenario, whose seeds may share their prompts
        return Provenance(scenario=scenario.id, sample=spec.sample, digest=digest)
    if not scenario.task:
        prompts = fingerprint([round.prompt for round in scenario.rounds])
        return Provenance(scenario=scenario.id, digest=digest, prompts=prompts)
    return Provenance(
        scenario=scenario.id,
        sample=spec.sample if is_graded else digest[:DIGITS],  # every free question has the same id
        seed=spec.task.seed if issubclass(task_class(scenario.task), GeneratedTask) else None,
        digest=digest,
        prompts=words_of_question(scenario),
    )


def words_of_question(scenario: Scenario) -> str | None:
    """A hash of a question's words. It is the same under any id or grading, and in `harness ask`.

    None for the samples of other tasks, which may all have one prompt.
    """
    asked = [round.prompt.casefold().split() for round in scenario.rounds if scenario.task == "questions"]
    return fingerprint(asked) if asked else None


def _brief(experience: Experience, scenario: Scenario, origin: Provenance, pool: Pool) -> Briefing:
    own = {item.id for item in experience.items if any(each.covers(origin) for each in item.sources)}
    allowed = [item for item in experience.items if experience.in_sample or item.id not in own]
    of_kind, tokens = {kind: [i for i in allowed if i.kind == kind] for kind in KINDS}, experience.tokens
    applied: dict[str, None] = {}

    def fitting(items: Iterable[Item], room: int) -> list[str]:
        shown = []
        for item in items:
            if (size := estimate(text := _shown(item, pool)) + 1) <= room:
                room -= size
                shown.append(text)
                applied[item.id] = None
        return shown

    # Later rounds' prompts are kept from the manager, so they must not steer what it is shown at the start.
    task = paragraphs(scenario.description, scenario.domain, *(each.prompt for each in scenario.rounds[:1]))
    system_prompt = render(
        "experience/standing",
        skills=fitting(ranked(of_kind["skills"], task), tokens.skills),
        cards=fitting((card for card in of_kind["cards"] if _keys(card, pool)), tokens.cards),
        grants=fitting(ranked(of_kind["grants"], task), tokens.grants),
    )
    rounds = {
        round.id: render("experience/tricks", tricks=fenced("\n".join(tricks)))
        for round in scenario.rounds
        if (tricks := fitting(ranked(of_kind["tricks"], round.prompt), tokens.tricks))
    }
    return Briefing(
        digest=experience.digest,
        without=experience.without,
        system_prompt=system_prompt,
        rounds=rounds,
        applied=tuple(applied),
        withheld=len(experience.items) - len(allowed),
        in_sample=len(own.intersection(applied)),
        passed_over=len(allowed) - len(applied),
    )


def _keys(card: Item, pool: Pool) -> list[str]:
    return [key for key, role in pool.workers.items() if role.spec.model == card.model]


def _shown(item: Item, pool: Pool) -> str:
    if item.kind == "tricks":
        text = f"{item.text} ({item.description})" if item.description else item.text
        return "- " + " ".join(text.split())
    if item.kind != "cards":
        return fenced(paragraphs(item.description, item.text))
    figures = ", ".join(f"{name}={value:.10g}" for name, value in item.measured.items())
    head = f"The model behind {', '.join(_keys(item, pool))}." + (f" Measured: {figures}" if figures else "")
    return fenced(paragraphs(head, item.description, item.text))
