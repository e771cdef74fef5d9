"""A line for each thing that happens, and on a terminal a live status under them."""

import time
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from harness.base.text import count, one_line, shorten
from harness.cli.views.bar import Bar, Spending
from harness.cli.views.console import line, money, say
from harness.models.pool import is_scripted
from harness.record import events as e
from harness.record.events import Event
from harness.record.history import History
from harness.record.log import Listener
from harness.spec.verdict import Verdict

_MAX_RUNNING_SHOWN = 8
_MAX_TRIALS_IN_FULL = 10
_NAME_WIDTH = 40


class Progress:
    def __init__(self, console: Console) -> None:
        self._console, self._history = console, History()
        self._round, self._phase = "", "starting"
        self._doing: dict[str, str] = {}
        self._started = time.monotonic()
        self._verdicts: dict[str, list[Verdict]] = {}
        self._bar: Bar | None = None
        self._members: dict[int, Progress] = {}
        """Each follows one member of the trial. Only this one's status is live."""
        self._spinner = Spinner("dots")
        self._live = Live(console=console, get_renderable=self._status, transient=True, refresh_per_second=6)

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    def say(self, text: str) -> None:
        say(self._console, text)

    def begin(self, trials: int, jobs: int, spending: Spending) -> None:
        """Many trials, or several at once, get a line each and a bar, in place of a line for each event."""
        if trials > _MAX_TRIALS_IN_FULL or min(trials, jobs) > 1:
            self._bar = Bar(trials, spending)

    def follow(self, trial: str) -> Listener:
        if not self._bar:
            return self.event
        self._bar.running += 1
        verdicts = self._verdicts[trial] = []

        def note(event: Event) -> None:
            if isinstance(event, e.RoundGraded) and not event.member:
                verdicts.append(event.verdict)

        return note

    def end(self, trial: str, ended: e.TrialEnded) -> None:
        result = (f"{ended.status}. {shorten(ended.error or '', 2000)}", "red")
        if not (bar := self._bar):
            if ended.status != "scored":
                say(self._console, f"{trial}  {result[0]}")
            return
        bar.running, bar.done, bar.failed = (
            bar.running - 1,
            bar.done + 1,
            bar.failed + (ended.status != "scored"),
        )
        verdicts = self._verdicts.pop(trial)
        if ended.status == "scored":
            passed = sum(verdict.passed for verdict in verdicts)
            text = (
                f"{verdicts[0].score:.3f}"
                if len(verdicts) == 1
                else f"{passed} of {len(verdicts)} rounds passed"
            )
            result = (text, "green" if passed == len(verdicts) else "")
        status = "" if self._console.is_terminal else f"  [{bar.describe()}]"
        self._console.print(line((f"{trial}  ", "dim"), result, status), soft_wrap=True)

    def event(self, event: Event) -> None:
        if number := event.member:
            if number not in self._members:
                self._members[number] = Progress(self._console)
            self._members[number].event(event.model_copy(update={"member": None}))
            return
        if isinstance(event, e.TrialStarted):
            self._history, self._round, self._started = History(), "", time.monotonic()
            self._members = {}
        elif isinstance(event, e.RoundStarted) and self._members:
            self._history.take_in([member._history for member in self._members.values()])
        self._history.add(event)
        match event:
            case e.RoundStarted():
                self._round, self._phase = event.round, "working"
            case e.RoundSubmitted():
                self._phase = "checking"
            case e.ToolCalled():
                self._doing[event.agent] = shorten(event.request.name, _NAME_WIDTH)
            case e.ToolReturned():
                self._doing.pop(event.agent, None)
        if (news := self._news(event)) and self._history.started:
            where = f"{self._history.started.spec.id} {self._round}".rstrip()
            self._console.print(line((f"{where}  ", "dim")) + news, soft_wrap=True)

    def _name(self, agent: str) -> str:
        return shorten(self._history.agents[agent].name, _NAME_WIDTH)

    def _news(self, event: Event) -> Text | None:
        match event:
            case e.TrialStarted(spec=spec):
                manager = spec.settings.pool.manager.spec
                kind = " (a script, not a model)" if is_scripted(manager) else ""
                rounds = count(len(event.scenario.rounds), "round")
                method = spec.settings.method and f" [{spec.settings.method}]"
                return line(f"{rounds}, in {event.sandbox}, managed by {manager.model}{method}{kind}")
            case e.SubagentCreated(grant=grant):
                paths = [path + " (writable)" * grant.may_write(path) for path in sorted(grant.readable)]
                tools = ", ".join(grant.tools) or "no tools"
                holds = f"{tools} on {shorten(', '.join(paths), 100) or 'no paths'}"
                return line(
                    "created ",
                    (self._name(event.agent), "bold"),
                    f" ({event.model_key}): {holds}",
                    (" (narrowed)" * bool(event.asked), "yellow"),
                )
            case e.GrantRefused():
                cause = shorten(event.causes[0], 160)
                return line(("refused ", "yellow"), f"{shorten(event.name, _NAME_WIDTH)}: {cause}")
            case e.ToolReturned(touches=touches) if touches.denied:
                denied = shorten(", ".join(touches.denied[:20]), 120)
                return line(("denied ", "yellow"), f"{self._name(event.agent)}: {denied}")
            case e.SubagentStopped(limit=str(limit)):
                return line(
                    ("stopped ", "yellow"),
                    self._name(event.agent),
                    f": {shorten(limit, 160)}" * (limit != e.STOPPED),
                )
            case e.ModelReplied(reply=reply) if reply.finish == "refusal":
                return line(("refusal ", "yellow"), f"from the model of {self._name(event.agent)}")
            case e.ModelRetried():
                return line((f"retrying in {event.wait_sec:.1f} s: ", "yellow"), shorten(event.cause, 160))
            case e.RoundGraded() if self._history.started and not self._history.started.is_graded:
                return line("ended ", (f"({self._spent()})", "dim"))
            case e.RoundGraded(verdict=verdict) if verdict.passed:
                spent = self._spent() if self._history.spending.input_tokens else ""
                return line(("passed", "green"), (spent and f" ({spent} so far)", "dim"))
            case e.RoundGraded(verdict=verdict) if verdict.score:
                return line(f"scored {verdict.score:.3f}: ", one_line(verdict.output, 200))
            case e.RoundGraded(verdict=verdict):
                return line(("FAILED ", "red"), one_line(verdict.output, 200))
        return None

    def _spent(self) -> str:
        spent = self._history.spending
        tokens = spent.input_tokens + spent.output_tokens
        return f"{count(tokens, 'token')}, {money(spent.cost_usd if tokens else 0)}"

    def _status(self, rows_shown: int = _MAX_RUNNING_SHOWN) -> RenderableType:
        """Called from the display's own thread, so it takes a copy of whatever it walks."""
        history = self._history
        if self._bar:
            return self._bar
        if not history.started or history.ended:
            return Text()
        if self._members and not self._round:
            playing = [member for member in list(self._members.values()) if not member._history.ended]
            return Group(*(member._status(rows_shown=0) for member in playing[:_MAX_RUNNING_SHOWN]))
        total, passed = (
            len(history.started.scenario.rounds),
            sum(v.passed for v in list(history.verdicts.values())),
        )
        running = [agent for agent, _ in list(history.running)]
        parts = (
            f"round {min(len(history.verdicts) + 1, total)}/{total} {self._phase}",
            f"{passed} passed",
            f"{count(len(history.agents) - 1, 'subagent')}, {len(running)} at work",
            self._spent(),
            f"{time.monotonic() - self._started:.0f} s",
        )
        self._spinner.update(text=line((" | ".join(parts), "bold")))
        rows = (
            line(f"    {self._name(agent)}: ", (self._doing.get(agent, "thinking"), "dim"))
            for agent in running[:rows_shown]
            if agent in history.agents
        )
        return Group(self._spinner, *rows)
