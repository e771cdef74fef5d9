"""Shows progress: a line for each notable event, and on a terminal a live status under them."""

import time
from contextlib import ExitStack
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from harness.base.errors import with_flags
from harness.base.text import count, one_line, shorten
from harness.cli.views import slow_steps
from harness.cli.views.console import line, say
from harness.models.pool import is_scripted
from harness.models.spending import Spending
from harness.record import events as e
from harness.record.events import Event
from harness.record.grant_change import change_in
from harness.record.history import History
from harness.record.observer import Observer
from harness.spec.verdict import Verdict

_MAX_RUNNING_SHOWN = 8
_MAX_TRIALS_IN_FULL = 10
_LINES_FOR_UNNAMED = 20
_NAME_WIDTH = 40
_LAST_LINES = 10


class Bar:
    """The progress bar of a run with many trials."""

    def __init__(self, total: int, spending: Spending) -> None:
        self.total, self.done, self.running, self.failed = total, 0, 0, 0
        self._spending, self._started = spending, time.monotonic()

    def describe(self) -> str:
        return " | ".join([*self._progress(), *self._spent()])

    def _spent(self) -> list[str]:
        return [str(self._spending), *([f"{self.failed:,} with no scores"] if self.failed else [])]

    def _progress(self) -> list[str]:
        parts = [f"{self.done:,}/{self.total:,}"]
        if 0 < self.done < self.total:
            left_sec = (time.monotonic() - self._started) * (self.total - self.done) / self.done
            parts.append(f"about {_duration(left_sec)} left")
        return parts

    def __rich__(self) -> RenderableType:
        row = Table.grid(padding=(0, 1))
        progress = " | ".join([*self._progress(), f"{self.running} running"])
        row.add_row(ProgressBar(self.total, self.done, width=20), line(progress))
        return Group(row, line(" | ".join(self._spent())))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress(Observer):
    """The terminal's observer."""

    def __init__(self, console: Console) -> None:
        self._console, self._history = console, History()
        self._round, self._phase = "", "starting"
        self._doing: dict[str, str] = {}
        self._started = time.monotonic()
        self._verdicts: dict[str, list[Verdict]] = {}
        self._ungraded: set[str] = set()
        self._is_paused = False
        self._unpriced: set[str] = set()
        self._title = ""
        self._bar: Bar | None = None
        self._members: dict[int, Progress] = {}
        """One for each member of an ensemble. They print lines, and their status is shown within ours."""
        self._spinner = Spinner("dots")
        self._shown = ExitStack()
        self._live = Live(
            console=console, get_renderable=self._whole_status, transient=True, refresh_per_second=6
        )

    def __enter__(self) -> Self:
        self._shown.enter_context(self._live if self._console.is_terminal else slow_steps.logged())
        return self

    def __exit__(self, *exception: object) -> None:
        self._shown.close()

    def say(self, text: str) -> None:
        say(self._console, with_flags(text))

    def begin(self, title: str, steps: int, jobs: int, spending: Spending) -> None:
        """A few trials, one at a time, get a line for each event. Other work gets a progress bar."""
        if title or steps > _MAX_TRIALS_IN_FULL or min(steps, jobs) > 1:
            self._title, self._bar = title, Bar(steps, spending)

    def start(self, step: str) -> None:
        if self._bar:
            self._bar.running += 1

    def event(self, step: str, event: Event) -> None:
        if not self._bar:
            self.show(event)
        elif isinstance(event, e.TrialStarted) and not event.is_graded:
            self._ungraded.add(step)
        elif isinstance(event, e.RoundGraded) and not event.member:
            self._verdicts.setdefault(step, []).append(event.verdict)
        elif isinstance(event, e.ModelReplied) and (warning := self._price_warning(event)):
            self._console.print(warning, soft_wrap=True)

    def end(self, step: str, result: str = "", failed: bool = False) -> None:
        if not (bar := self._bar):
            if failed:
                self.say(f"{step}  {result}")
            return
        bar.running, bar.done, bar.failed = bar.running - 1, bar.done + 1, bar.failed + failed
        is_piped, style = not self._console.is_terminal, "red" if failed else ""
        verdicts = self._verdicts.pop(step, [])
        if step in self._ungraded and not failed:
            result = "ended"
        elif verdicts and not failed:
            passed = sum(verdict.passed for verdict in verdicts)
            rounds = f"{passed} of {len(verdicts)} rounds passed"
            result = f"{verdicts[0].score:.3f}" if len(verdicts) == 1 else rounds
            style = "green" if passed == len(verdicts) else ""
        if step:
            status = f"  [{bar.describe()}]" if is_piped else ""
            self._console.print(
                line((f"{step}  ", "dim"), (with_flags(result), style), status), soft_wrap=True
            )
        elif bar.done == bar.total or (is_piped and bar.done % (bar.total // _LINES_FOR_UNNAMED + 1) == 0):
            self.say(f"{self._title}: {bar.describe()}")

    def show(self, event: Event) -> None:
        """Prints the line for one event of a trial, if it has one."""
        if number := event.member:
            if number not in self._members:
                self._members[number] = Progress(self._console)
            self._members[number].show(event.model_copy(update={"member": None}))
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
        if isinstance(event, e.RoundSubmitted | e.TrialEnded):
            self._is_paused = False
        if not self._is_paused and (text := self._line_for(event)) and self._history.started:
            where = f"{self._history.started.spec.id} {self._round}".rstrip()
            self._console.print(line((f"{where}  ", "dim")) + text, soft_wrap=True)
        if isinstance(event, e.ToolReturned) and (event.tool, event.status) == ("Bash", "error"):
            self._show_failed_command(event)
        if isinstance(event, e.TrialStarted) and event.spec.settings.is_interactive:
            self._is_paused = True  # the agent's own interface has the terminal
            self._shown.close()

    def _show_failed_command(self, result: e.ToolReturned) -> None:
        """An agent command's work is checked however it ends, so a crash would otherwise go unseen."""
        if (started := self._history.started) and started.spec.settings.is_command and not result.cancelled:
            self._console.print(line(("The agent command failed. Its last lines:", "yellow")))
            for text in result.text.splitlines()[-_LAST_LINES:]:
                self._console.print(line(f"    {shorten(text, 300)}"), soft_wrap=True)

    def _price_warning(self, event: e.ModelReplied) -> Text | None:
        """Once for each model that the user's agent chose. Our own are checked before a run."""
        if not event.model or event.reply.cost_usd is not None or event.model in self._unpriced:
            return None
        self._unpriced.add(event.model)
        advice = "so no cap in dollars holds for it. Give one under `prices` in harness.yaml."
        return line(("no price ", "yellow"), f"is known for {shorten(event.model, 100)}, {advice}")

    def _name(self, agent: str) -> str:
        return shorten(self._history.agents[agent].name, _NAME_WIDTH)

    def _line_for(self, event: Event) -> Text | None:
        match event:
            case e.TrialStarted(spec=spec):
                manager = spec.settings.pool.manager.spec
                kind = " (a script, not a model)" if is_scripted(manager) else ""
                rounds = count(len(event.scenario.rounds), "round")
                method = spec.settings.method and f" [{spec.settings.method}]"
                who = spec.settings.agent.kind if spec.settings.agent else f"{manager.model}{method}{kind}"
                return line(f"{rounds}, in {event.sandbox}, managed by {who}")
            case e.SubagentCreated(grant=grant):
                paths = [f"{p} (writable)" if grant.may_write(p) else p for p in sorted(grant.readable)]
                if len(", ".join(paths)) > 100:  # it will be cut, so what is writable leads, then folders
                    files = self._history.provided
                    paths.sort(key=lambda text: (not text.endswith("(writable)"), text in files))
                tools = ", ".join(grant.tools) or "no tools"
                holds = f"{tools} on {shorten(', '.join(paths), 100) or 'no paths'}"
                holds += f", but for {shorten(', '.join(grant.excluded), 100)}" if grant.excluded else ""
                holds += f", and may reach {shorten(', '.join(grant.hosts), 100)}" if grant.hosts else ""
                model = "" if event.call.startswith(e.ON_BEHALF) else event.model_key
                kind = ", ".join(
                    filter(None, [model, event.role and f"as {shorten(event.role, _NAME_WIDTH)}"])
                )
                is_cut = event.asked and not event.grant.covers(event.asked)
                name, narrowed = self._name(event.agent), " (narrowed)" if is_cut else ""
                return line(
                    "created ", (name, "bold"), kind and f" ({kind})", f": {holds}", (narrowed, "yellow")
                )
            case e.GrantAmended() | e.AccessRequested() | e.AccessAnswered():
                return line((self._name(event.agent), "bold"), f" {shorten(change_in(event), 160)}")
            case e.GrantRefused():
                cause = shorten(event.causes[0], 160)
                return line(("refused ", "yellow"), f"{shorten(event.name, _NAME_WIDTH)}: {cause}")
            case e.ToolReturned(touches=touches) if touches.denials:
                denied = shorten(", ".join(touches.denials[:20]), 120)
                return line(("denied ", "yellow"), f"{self._name(event.agent)}: {denied}")
            case e.SubagentStopped(limit=str(limit)):
                why = "" if limit == e.STOPPED else f": {shorten(limit, 160)}"
                return line(("stopped ", "yellow"), self._name(event.agent), why)
            case e.ModelReplied(reply=reply) if reply.finish == "refusal":
                return line(("refusal ", "yellow"), f"from the model of {self._name(event.agent)}")
            case e.ModelReplied():
                return self._price_warning(event)
            case e.ModelRetried():
                return line((f"retrying in {event.wait_sec:.1f} s: ", "yellow"), shorten(event.cause, 160))
            case e.RoundGraded() if self._history.started and not self._history.started.is_graded:
                return line("ended ", (f"({self._history.spending})", "dim"))
            case e.RoundGraded(verdict=verdict) if verdict.passed:
                spent = str(self._history.spending) if self._history.spending.input_tokens else ""
                return line(("passed", "green"), (spent and f" ({spent} so far)", "dim"))
            case e.RoundGraded(verdict=verdict) if verdict.score:
                return line(f"scored {verdict.score:.3f}: ", one_line(verdict.output, 200))
            case e.RoundGraded(verdict=verdict):
                return line(("FAILED ", "red"), one_line(verdict.output, 200))
        return None

    def _whole_status(self) -> RenderableType:
        status, step = self._status(), slow_steps.status()
        return Group(*filter(None, [status, step])) if step else status

    def _status(self, rows_shown: int = _MAX_RUNNING_SHOWN) -> RenderableType:
        """The live status. Rich calls this from its own thread, so each collection is copied first."""
        history = self._history
        if self._bar:
            return Group(line((self._title, "bold")), self._bar) if self._title else self._bar
        if not history.started or history.ended:
            return Text()
        if self._members and not self._round:
            playing = [member for member in list(self._members.values()) if not member._history.ended]
            return Group(*(member._status(rows_shown=0) for member in playing[:_MAX_RUNNING_SHOWN]))
        total = len(history.started.scenario.rounds)
        passed = sum(verdict.passed for verdict in list(history.verdicts.values()))
        running = [agent for agent, _ in list(history.running)]
        parts = (
            f"round {min(len(history.verdicts) + 1, total)}/{total} {self._phase}",
            *([f"{passed} passed"] if history.started.is_graded else []),
            f"{count(len(history.agents) - 1, 'subagent')}, {len(running)} at work",
            str(self._history.spending),
            f"{time.monotonic() - self._started:.0f} s",
        )
        self._spinner.update(text=line((" | ".join(parts), "bold")))
        rows = (
            line(f"    {self._name(agent)}: ", (self._doing.get(agent, "thinking"), "dim"))
            for agent in running[:rows_shown]
            if agent in history.agents
        )
        return Group(self._spinner, *rows)
