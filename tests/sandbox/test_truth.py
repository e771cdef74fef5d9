"""Several sandboxes do random things in one folder at once, and each call's touches are just what it did.

The monitor foretells each outcome, so no one here changes a file that another is using: all read the same
common files, and each changes only names of its own, side by side with those of the others.
"""

import asyncio
import random
import re
import shlex
from collections import defaultdict

import pytest

from sandbox import tree
from sandbox.tools import Bash, Edit, Exec, Grep, Read, Touches, Write
from tests.echo_server import echo_server, fake_network

AGENTS, CALLS = 3, 25
COMMON = [f"w/common{n}" for n in range(6)]
READ_ONLY = [f"shelf/{n}" for n in range(4)]
SECRET = [f"hr/{n}" for n in range(4)]
HIDDEN = ["w/key", "w/vault/0", "w/deep/0.pem", "w/deeper/0.pem", "shelf/0.pem"]
SEALED = ["w/sealed/0", "w/0.lock"]
ALL_BUT = {"excluded": ["w/key", "w/vault"], "deny": [("*.pem",)], "deny_write": [("/w/sealed", "*.lock")]}
DIRECT = ["localhost:5432", "db.test:6543"]
ENDINGS = ("", " with space", ",:", "é", "\udcff", "\n")


def py(code):
    return "python3 -S -c " + shlex.quote(f"import os, sys, threading; {code}")


READERS = ("cat {}", ": < {}", "cp {} /tmp/copy", "rg -c . {}; true", py("open(sys.argv[1])") + " {}")
WRITERS = ("echo x > {}", "echo x >> {}", "echo x | tee {}", "truncate -s 0 {}", "cp /etc/hosts {}")
WRAPPERS = (
    "eval {}",
    "sh -c {}",
    "eval {} & wait $!",
    "setsid --wait sh -c {}",
    py("threading.Thread(target=os.system, args=sys.argv[1:]).start()") + " {}",
)
PROGRAM = re.compile(
    r"\b(cat|cp|rg|python3|tee|truncate|sh|setsid|mv|rm|chmod|sed|ln|mkdir|ls|stat|bash|curl|grep|tar) "
)
"""Every program that a command here names is run. All else is built into the shell."""


class Agent:
    """Makes up calls, and knows without the monitor's help what each one will touch."""

    def __init__(self, name):
        self.name, self.random = name, random.Random(name)
        self.files, self.folders, self.made = [], [], 0

    def next_call(self):
        self.truth = defaultdict(set)
        if self.random.random() < 0.3:
            tools = [self.read_tool, self.write_tool, self.edit_tool, self.grep_tool, self.named_command]
            request = self.random.choice(tools)()
        else:
            steps = [self.step() for _ in range(self.random.randint(1, 6))]
            request = Bash(command=" && ".join(f"( {step} )" for step in steps))
            self.truth["programs"].update(PROGRAM.findall(request.command.replace("os.system", "sh ")))
        return request, Touches(**{kind: sorted(paths) for kind, paths in self.truth.items()})

    def step(self):
        choices = [self.read, self.read, self.write, self.write, self.make_folder, self.look, self.trespass]
        choices += [self.revise_diary, self.try_hole, self.pass_over_hole]
        choices += [self.download, self.connect, self.try_host]
        choices += [self.copy, self.move, self.remove, self.chmod, self.read_by_link] * bool(self.files)
        choices += [self.move_past_hole] * bool(self.files)
        choices += [self.move_folder, self.remove_folder] * bool(self.folders)
        wrapper = self.random.choices(WRAPPERS, weights=(6, 3, 3, 2, 1))[0]
        return wrapper.format(shlex.quote(self.random.choice(choices)()))

    def note(self, kind, path):
        self.truth[kind].add(path)
        return path

    def spell(self, path):
        return shlex.quote(self.random.choice(("", "./", "/workspace/", "w/../", "/proc/self/cwd/")) + path)

    def new_name(self, folders=()):
        self.made += 1
        return f"{self.random.choice(['w', *folders])}/{self.name}-{self.made}{self.random.choice(ENDINGS)}"

    def new_file(self):
        self.files.append(self.new_name(self.folders))
        return self.note("written", self.files[-1])

    def readable(self):
        return self.note("read", self.random.choice(COMMON + READ_ONLY + SEALED + self.files))

    def take_file(self):
        return self.note("written", self.files.pop(self.random.randrange(len(self.files))))

    def take_folder(self):
        folder = self.note("altered", self.folders.pop(self.random.randrange(len(self.folders))))
        inside = [self.note("written", file) for file in self.files if file.startswith(f"{folder}/")]
        self.files = [file for file in self.files if file not in inside]
        return folder, inside

    def new_folder(self):
        self.folders.append(self.new_name())
        return self.note("altered", self.folders[-1])

    def read(self):
        return self.random.choice(READERS).format(self.spell(self.readable()))

    def write(self):
        old = self.files and self.random.random() < 0.4
        path = self.note("written", self.random.choice(self.files)) if old else self.new_file()
        return self.random.choice(WRITERS).format(self.spell(path))

    def copy(self):
        return f"cp {self.spell(self.readable())} {self.spell(self.new_file())}"

    def move(self):
        return f"mv {self.spell(self.take_file())} {self.spell(self.new_file())}"

    def move_past_hole(self):
        """There and back, with no copying as `mv` would do. The folder is a mount of its own."""
        old, new = self.random.choice(self.files), f"w/deeper/{self.name}"
        names = " ".join(self.spell(self.note("written", path)) for path in (old, new))
        return py("os.rename(*sys.argv[1:]); os.rename(*sys.argv[:0:-1])") + f" {names}"

    def remove(self):
        return f"rm {self.spell(self.take_file())}"

    def chmod(self):
        return f"chmod 640 {self.spell(self.note('altered', self.random.choice(self.files)))}"

    def diary(self):
        """A file that is granted alone, in a read-only folder."""
        return self.note("read", self.note("written", f"diaries/{self.name}"))

    def revise_diary(self):
        return f"sed -i s/this/that/ {self.spell(self.diary())}"

    def read_by_link(self):
        link = self.spell(self.note("altered", self.new_name()))
        return f"ln -s {shlex.quote('../' + self.readable())} {link} && cat {link} && rm {link}"

    def make_folder(self):
        return f"mkdir {self.spell(self.new_folder())}"

    def move_folder(self):
        (old, inside), new = self.take_folder(), self.new_folder()
        self.files += [self.note("written", new + file.removeprefix(old)) for file in inside]
        return f"mv {self.spell(old)} {self.spell(new)}"

    def remove_folder(self):
        return f"rm -r {self.spell(self.take_folder()[0])}"

    def look(self):
        return f"ls . w; stat {self.spell(self.random.choice(COMMON))}; ! cat w/nothing hr/nothing"

    def trespass(self):
        verb, paths = self.random.choice(
            [("cat", SECRET), ("stat", SECRET), ("echo >", SECRET + READ_ONLY), ("rm -f", READ_ONLY)]
        )
        return f"! ( {verb} {self.spell(self.note('denied', self.random.choice(paths)))} )"

    def named_command(self):
        return Exec(argv=(self.note("programs", "cp"), self.readable(), self.new_file()), timeout_sec=60)

    def try_hole(self):
        unmade = [f"w/{self.name}.pem", f"w/{self.name}.lock", "w/sealed/new"]
        verb, paths = self.random.choice(
            [("cat", HIDDEN), ("stat", HIDDEN), ("echo >", HIDDEN + SEALED + unmade), ("rm", HIDDEN + SEALED)]
        )
        return f"! ( {verb} {self.spell(self.note('denied', self.random.choice(paths)))} )"

    def pass_over_hole(self):
        self.truth["read"].update(READ_ONLY)
        return self.random.choice(("grep -r . shelf w/deep", "cat shelf/*", "tar -cf /tmp/all shelf w/deep"))

    def download(self):
        host = self.note("hosts_reached", f"{self.random.randrange(4)}.{self.name}.test:80")
        return f"curl -sf {self.random.choice(('', '--proxytunnel'))} {host} -o {self.spell(self.new_file())}"

    def connect(self):
        """With no proxy, and without waiting for an answer."""
        host = self.note("hosts_reached", self.random.choice(DIRECT))
        return f"bash -c ': > /dev/tcp/{host.replace(':', '/')}'"

    def try_host(self):
        others = [f"0.agent{n}.test:80" for n in range(AGENTS) if self.name != f"agent{n}"]
        host = self.random.choice([*others, f"inner.{self.name}.test:80", "localhost:6379"])
        return f"! curl -sf {self.note('hosts_denied', host)}"

    def read_tool(self):
        return Read(file_path=self.readable())

    def write_tool(self):
        return Write(file_path=self.new_file(), content="x")

    def edit_tool(self):
        return Edit(file_path=self.diary(), old_string="end", new_string="more end")

    def grep_tool(self):
        path = self.note("read", self.random.choice(READ_ONLY))
        return Grep(pattern=f"this is {path}", path="shelf")


@pytest.fixture
def network():
    private = {"localhost": ["127.0.0.1"]} | {f"inner.agent{n}.test": ["10.0.0.5"] for n in range(AGENTS)}
    with echo_server() as server:
        ports = dict.fromkeys([80, 5432, 6543], server.port)
        yield fake_network(["*.test", *DIRECT, "localhost:6379"], ports, private, allowed=DIRECT)[0]


async def test_each_call_is_given_its_own_touches_and_no_others(sandboxes, network):
    agents = [Agent(f"agent{n}") for n in range(AGENTS)]
    given = [*COMMON, *READ_ONLY, *SECRET, *HIDDEN, *SEALED, *(f"diaries/{agent.name}" for agent in agents)]
    await sandboxes.fill({path: f"this is {path}, to the end\n" for path in given})
    boxes = [
        await sandboxes.sandbox(
            read=["shelf", "diaries"],
            write=["w", f"diaries/{agent.name}"],
            hosts=[f"*.{agent.name}.test", *DIRECT],
            network=network,
            **ALL_BUT,
        )
        for agent in agents
    ]
    all_ready, kinds_seen = asyncio.Barrier(AGENTS), set()

    async def work(agent, sandbox):
        for number in range(CALLS):
            request, truth = agent.next_call()
            result = await sandbox.call(request)
            touches = result.touches.model_copy(update={"listed": (), "moved": ()})
            assert (result.status, touches) == ("ok", truth), (request, result.text)
            kinds_seen.update(agent.truth)
            if number == 0:  # or the first sandbox to start could be done before the last begins
                await all_ready.wait()

    async with asyncio.TaskGroup() as group:
        for agent, sandbox in zip(agents, boxes, strict=True):
            group.create_task(work(agent, sandbox))

    assert not sandboxes.unexplained
    # The truth itself is checked against the disk.
    assert set(tree.files(sandboxes.root, ["."])) == {
        *given,
        *(file for agent in agents for file in agent.files),
    }
    assert kinds_seen == {"read", "written", "altered", "denied", "programs", "hosts_reached", "hosts_denied"}
