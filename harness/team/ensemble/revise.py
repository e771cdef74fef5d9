"""The revise baseline: one agent revises its work until it has spent as much as another run did."""

from harness.models.prompts import render
from harness.spec.settings import Match
from harness.team.agent import FinalReply, Session
from harness.tools.toolbox import Toolbox

_CONTEXT_SHARE = 0.8
"""Revising stops here, so that it does not fail later rounds by filling the context."""


async def revise(
    session: Session, tools: Toolbox, round: str, final: FinalReply, match: Match, progress: float
) -> FinalReply:
    """`progress` is the share of rounds done after this one, and so the share of the spending to reach."""
    context, last_spent = session.context, -1.0
    while (
        not final.limit
        # A revision that spent nothing would be followed by others without end.
        and last_spent < (spent := session.tracker.spent(match.unit)) < match.amount * progress
        and context.tokens < context.limit * _CONTEXT_SHARE * progress
    ):
        revised, last_spent = await session.work(render("ensemble/revise"), tools, round), spent
        if revised.limit or revised.truncated:  # the last whole answer stands
            break
        final = revised
    return final
