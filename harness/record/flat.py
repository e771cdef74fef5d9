"""Transcripts in ClawArena-Team's flat form, which its checks read and its submissions hold."""

import json
import re
import uuid
from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from typing import Any

from harness.base.files import save
from harness.record.events import MANAGER
from harness.record.flat_calls import FlatCalls
from harness.record.transcript import Transcript
from harness.record.trial_record import TrialRecord

_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
"""JSON does not escape these. Checks split lines at them, and would then miss any grant on the line."""


def write_sessions(trial_folder: Path, folder: Path) -> list[Transcript]:
    """Writes a JSONL file for each session, and returns their transcripts."""
    trial = TrialRecord(trial_folder)
    epoch_sec = datetime.fromisoformat(trial.started.started_at).timestamp()
    calls = FlatCalls(trial.events())
    for transcript in (written := trial.transcripts()):
        lines = (json.dumps(line, ensure_ascii=False) + "\n" for line in _lines(transcript, calls, epoch_sec))
        save(folder / f"{file_stem(transcript)}.jsonl", "".join(lines).translate(_LINE_BREAKS))
    return written


def file_stem(transcript: Transcript) -> str:
    """The name of a session's file. A model chooses the session's id, so an unsafe one is hashed."""
    if transcript.agent == MANAGER:
        return "main"
    session = transcript.session
    if not re.fullmatch(r"[\w.-]{1,100}", session, re.ASCII):
        session = sha256(session.encode(errors="backslashreplace")).hexdigest()[:16]
    return f"sub_{transcript.agent}_{session}"


def _lines(transcript: Transcript, calls: FlatCalls, epoch_sec: float) -> Iterator[dict[str, Any]]:
    is_manager = transcript.agent == MANAGER
    owner = "main" if is_manager else f"{transcript.agent}:{transcript.session}"
    yield {"type": "system_meta", "owner": owner}
    size, asked = 0, set[str]()

    def line(number: int, role: str, content: str, t: float, is_question: bool = False) -> dict[str, Any]:
        return {
            "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{file_stem(transcript)}/{number}")),
            "role": role,
            "content": content,
            "timestamp": epoch_sec + t,
            "context_size_after": size,
            "is_real_user_question": is_question,
        }

    yield line(0, "system", transcript.system_prompt, 0)
    for number, turn in enumerate(transcript.turns, 1):
        more: dict[str, Any] = {}
        if turn.reply:
            before, after = turn.context or (size, size)
            more = {
                "input_delta": max(before - size, 0),
                "output_delta": after - before,
                "cache_read_delta": size,
            }
            results = takewhile(lambda each: not each.reply, transcript.turns[number:])
            if made := [(each.call, transcript.as_taken(each.request)) for each in results if each.request]:
                more["tool_calls"] = [flat for id, call in made for flat in calls.of(id, call)]
            size = after
        elif turn.request:
            more = {"tool_call_id": turn.request.id}
            for notice in turn.notices:
                kind = "task_notifications" if notice.task else "system_reminders"
                more.setdefault(kind, []).append(notice.text)
        is_question = turn.role == "user" and not turn.attached and not (is_manager and turn.round in asked)
        asked.add(turn.round)
        role = "tool_result" if turn.role == "tool" else turn.role
        yield line(number, role, turn.text, turn.t, is_question) | more
