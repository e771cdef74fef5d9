"""The agent loop: call the model, run the tools that it asks for, and repeat. Every agent runs this loop."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.base.errors import LimitReached, ProviderError, ProviderRefused
from harness.base.text import paragraphs
from harness.models.base import Admit, Model, Prompt, Reply, Request, ToolOutput, ToolSchema
from harness.models.pool import ModelRole
from harness.models.prompts import render
from harness.models.retry import RetryPolicy, with_retries
from harness.record.events import MANAGER, ModelReplied, ModelRetried, Notified, Prompted, SessionOpened
from harness.record.log import Log
from harness.team.budget import BudgetTracker
from harness.team.context import Context
from harness.team.repeats import Repeats
from harness.tools.toolbox import Toolbox
from sandbox.grant import Grant

MAX_UNUSABLE_REPLIES = 3


@dataclass(frozen=True)
class Agent:
    """The manager or a subagent: a model, a grant and a system prompt."""

    id: str
    name: str
    model: Model
    model_role: ModelRole
    grant: Grant
    system_prompt: str
    instructions: str = ""
    """The part of a subagent's system prompt that says what it is for."""


class FinalReply(NamedTuple):
    """How an agent's work on one prompt ended."""

    reply: str
    limit: str | None = None
    """The limit that stopped the work, such as the budget or the context's size, if one did."""
    truncated: bool = False
    """The model ran out of turns or output tokens, or gave no answer. Its work so far still counts."""
    partial: str = ""
    """What the model had said when its output tokens ran out."""

    @property
    def answer(self) -> str:
        """What the model itself said, without the harness's note of why it stopped."""
        return self.partial if self.truncated else self.reply


@dataclass
class Session:
    """One agent's conversation. It can continue over several prompts and rounds."""

    id: str
    agent: Agent
    context: Context
    log: Log
    tracker: BudgetTracker
    retry: RetryPolicy
    admit: Admit
    turns: int = 0
    _offered: tuple[ToolSchema, ...] | None = field(default=None, init=False)

    async def work(self, prompt: str, tools: Toolbox, round: str) -> FinalReply:
        """Calls the model and its tools in turn, until the model replies without calling a tool."""
        self._offer(tools.schemas)
        self._prompt(Prompt(text=paragraphs(prompt, self.context.reminder(always=self.agent.id == MANAGER))))
        max_turns, unusable_replies, repeats = self.tracker.budget.turns_per_prompt, 0, Repeats()
        turns = 0
        while turns < max_turns:
            try:
                reply = await self._call_model(tools, round)
            except LimitReached as limit:
                return FinalReply("", str(limit))
            turns += reply.finish != "unparsed_call"  # some models have to confirm every call
            if reply.finish == "refusal":
                return FinalReply(paragraphs("[the model refused]", reply.text), truncated=True)
            if reply.calls:
                unusable_replies = 0
                if (final := await self._call_tools(reply, tools, repeats)) is not None:
                    return FinalReply(final)
            elif reply.text.strip() and reply.finish == "length":
                marked = f"{reply.text}\n[cut off at the model's output limit]"
                return FinalReply(marked, truncated=True, partial=reply.text)
            elif reply.text.strip() and reply.finish == "stop":
                return FinalReply(reply.text)
            elif (unusable_replies := unusable_replies + 1) < MAX_UNUSABLE_REPLIES:
                template = "unparsed_call" if reply.finish == "unparsed_call" else "empty_reply"
                self._prompt(Prompt(text=render(template)))
            elif reply.finish == "unparsed_call":
                return FinalReply("[the model's tool calls could not be parsed]", truncated=True)
            else:
                return FinalReply("[the model gave no reply]", truncated=True)
        return FinalReply(f"[TRUNCATED] No final reply after {max_turns} turns.", truncated=True)

    def _offer(self, tools: tuple[ToolSchema, ...]) -> None:
        """Records the system prompt and the tools: at the first prompt, and whenever the tools change."""
        agent = self.agent
        if self._offered is None:
            self.context.open(agent.system_prompt, tools)
        if tools != self._offered:
            self._offered = tools
            self.log.write(
                SessionOpened(
                    agent=agent.id,
                    session=self.id,
                    system_prompt=agent.system_prompt,
                    instructions=agent.instructions,
                    tools=tools,
                )
            )

    def _prompt(self, prompt: Prompt) -> None:
        self.context.add(prompt)
        attached = tuple(media.path for media in prompt.media)
        self.log.write(Prompted(agent=self.agent.id, session=self.id, text=prompt.text, attached=attached))

    async def _call_model(self, tools: Toolbox, round: str) -> Reply:
        """One model call, with its retries. Time lost to the provider's queue or failures is refunded."""
        if self.tracker.seconds_left <= 0:
            await self.tracker.await_calls()  # they may yet refund some time
        agent, started = self.agent, time.monotonic()
        subagent = None if agent.id == MANAGER else agent.name
        self.context.check()

        def on_retry(error: ProviderError, wait_sec: float) -> None:
            nonlocal started
            self.tracker.lost.add(started, time.monotonic())
            if self.tracker.lost.seconds > (most := self.retry.max_lost_sec):
                raise ProviderError(
                    f"{error} Gave up, as this trial's failed attempts have taken over {most:g} s."
                )
            failed_at, started = started, time.monotonic() + wait_sec
            self.tracker.refund_time(failed_at, started)
            self.log.write(ModelRetried(agent=agent.id, session=self.id, cause=str(error), wait_sec=wait_sec))

        async def attempt() -> Reply:
            request = Request(
                agent.system_prompt, self.context.messages, tools.schemas, round, subagent, self.id, agent.id
            )
            try:
                return await agent.model.reply(request)
            except ProviderRefused as refusal:
                # Retry without the new media, or an agent could error its trial by reading a bad file.
                if not (note := self.context.withdraw_media()):
                    raise
                on_retry(refusal, 0)
                self.log.write(Prompted(agent=agent.id, session=self.id, text=note))
            return await attempt()

        self.tracker.take_turn()
        with self.tracker.calling():
            async with self.admit():
                queued_at, started = started, time.monotonic()
                self.tracker.refund_time(queued_at, started)
                reply = await with_retries(attempt, on_retry, self.retry)
        if reply.finish == "refusal":  # the provider may have stopped it in the middle of a tool call
            reply = reply.model_copy(update={"calls": (), "provider_state": {}})
        self.turns += 1
        self.log.write(
            ModelReplied(
                agent=agent.id,
                session=self.id,
                turn=self.turns,
                reply=reply,
                duration_sec=max(0.0, time.monotonic() - started),
                context=self.context.add_reply(reply),
            )
        )
        self.tracker.spending.add(reply)
        return reply

    async def _call_tools(self, reply: Reply, tools: Toolbox, repeats: Repeats) -> str | None:
        """Runs a turn's tool calls concurrently. Returns the final reply, if one of the calls gives it."""
        ids = [f"{self.agent.id}/{self.id}/{self.turns}.{index}" for index in range(len(reply.calls))]
        results = ["It was stopped."] * len(ids)
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(tools.call(*each)) for each in zip(ids, reply.calls, strict=True)]
            outcomes = [task.result() for task in tasks]
            results = [outcome.text for outcome in outcomes]
        finally:  # providers reject a conversation in which a call has no result
            for call, text in zip(reply.calls, results, strict=True):
                self.context.add(ToolOutput(call_id=call.id, text=text))
        if warning := repeats.warning(reply.calls, results):
            self.context.extend_last(warning)
            self.log.write(Notified(agent=self.agent.id, call=ids[-1], text=warning, repeating=True))
        if reminder := self.context.reminder():
            self.context.extend_last(reminder)
            self.log.write(Notified(agent=self.agent.id, call=ids[-1], text=reminder))
        if media := tuple(outcome.media for outcome in outcomes if outcome.media):
            self._prompt(Prompt(text=render("attached", paths=[each.path for each in media]), media=media))
        return next((outcome.final for outcome in outcomes if outcome.final is not None), None)
