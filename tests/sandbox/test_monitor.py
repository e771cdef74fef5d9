"""Every way to reach a file is seen, and nothing else is. Each case has its own folder in one sandbox."""

import shlex
from pathlib import Path

from sandbox.tools import Edit, Glob, Grep, Read, Touches, Write
from tests.sandbox.sandboxes import sh

FILES = {"a": "alpha\n", "b": "beta\n", "d/x": "ex\n", "d/e/y": "why\n", "empty/": "", "link": Path("d/x")}


def py(code):
    return "python3 -S -c " + shlex.quote(f"import os\n{code}")


def libc(call):
    return py(f"import ctypes; c = ctypes.CDLL(None, use_errno=True); assert c.{call} == 0")


def case(command, read="", written="", altered="", *, after=""):
    return after, command, (read.split(), written.split(), altered.split())


async def mismatches(sandboxes, cases, succeed=True):
    await sandboxes.fill(
        {f"w/{n}/{name}": content for n in range(len(cases)) for name, content in FILES.items()}
    )
    sandbox, wrong = await sandboxes.sandbox(write=["w"]), {}
    for n, (preparation, command, expected) in enumerate(cases):
        if preparation:
            assert (await sh(sandbox, f"cd w/{n} && {preparation}")).exit_code == 0, preparation
        result = await sh(sandbox, f"cd w/{n} && {command}")
        touches = (getattr(result.touches, kind) for kind in ("read", "written", "altered", "denied"))
        seen = [[path.removeprefix(f"w/{n}/") for path in paths] for paths in touches]
        if seen != [*map(sorted, expected), []] or (result.exit_code == 0) != succeed:
            wrong[command] = (seen, result.text)
    return wrong or sandboxes.unexplained


async def test_every_way_to_read_a_file_is_seen(sandboxes):
    copy_of_cat = "cp /bin/cat tool"
    assert not await mismatches(
        sandboxes,
        [
            case("cat a", "a"),
            case("read line < a", "a"),
            case('cat "$PWD"/a .//d/../b', "a b"),
            case("cat /usr/..$PWD/a", "a"),
            case(py("open('a').read()"), "a"),
            case(py("import mmap; mmap.mmap(os.open('a', 0), 0, prot=mmap.PROT_READ)[:]"), "a"),
            case("""sh -c 'sh -c "cat a" & wait'""", "a"),
            case("setsid --wait cat a", "a"),
            case("cp a /tmp/a", "a"),
            case("tar cf /tmp/t.tar d", "d/x d/e/y"),
            case("grep -r why .", "a b d/x d/e/y"),
            case("cat link", "d/x"),
            case("cat up/../x", "d/x", after="ln -s d/e up"),
            case("cat /tmp/way/a", "a", after='ln -s "$PWD" /tmp/way'),
            case("cat /proc/self/cwd/a /proc/thread-self/root$PWD/b /proc/$$/cwd/d/x", "a b d/x"),
            case(py("open(f'/dev/fd/{os.open(\"a\", os.O_PATH)}')"), "a"),
            case(py("os.open('e/y', 0, dir_fd=os.open('d', 0))"), "d/e/y"),
            case(py("os.fchdir(os.open('d', 0)); open('x')"), "d/x"),
            case(py("import threading; threading.Thread(target=open, args=['a']).start()"), "a"),
            case("cat é$'\\xff'", "é\udcff", after="cp a é$'\\xff'"),
            case(f"cat {'./' * 500}a", "a"),
            case(". ./script", "script", after="echo true > script"),
            case("./script", "script a", after="printf '#!/bin/sh\\ncat a' > script; chmod +x script"),
            case("./tool /dev/null", "tool", after=copy_of_cat),
            case("./s", "s tool", after=f'{copy_of_cat}; echo "#!$PWD/tool" > s; chmod +x s'),
            case(py("os.execve(os.open('tool', os.O_PATH), ['cat'], {})"), "tool", after=copy_of_cat),
            case("./tool 2> /dev/null; true", "tool", after=f"{copy_of_cat}; chmod 100 tool"),
            case(py("import module"), "module.py", after="touch module.py"),
        ],
    )


async def test_every_way_to_change_a_file_is_seen(sandboxes):
    unnamed = "fd = os.open('.', os.O_TMPFILE | os.O_WRONLY); os.write(fd, b'x')"
    named = "os.link(f'/proc/self/fd/{fd}', 'new', src_dir_fd=fd, follow_symlinks=True)"
    table = "import sqlite3; sqlite3.connect('db').execute('create table t (c)')"
    assert not await mismatches(
        sandboxes,
        [
            case("echo > new; echo >> a; : > b", written="new a b"),
            case(": <> a", "a", "a"),
            case("echo > link", written="d/x"),
            case("echo > dangling", written="new", after="ln -s new dangling"),
            case("cp a new", "a", "new"),
            case("mv a new", written="a new"),
            case("mv a b", written="a b"),
            case("mv a d/", written="a d/a"),
            case("mv a /tmp/moved", "a", "a"),
            case("mv /tmp/brought new", written="new", altered="new", after="echo > /tmp/brought"),
            case("mv d n/", written="d/x d/e/y n/x n/e/y", altered="d n"),
            case("mv -T d empty", written="d/x d/e/y empty/x empty/e/y", altered="d empty"),
            case(libc("renameat2(-100, b'a', -100, b'b', 2)"), written="a b"),
            case("rm a link", written="a", altered="link"),
            case("rm -r d", written="d/x d/e/y", altered="d d/e"),
            case("ln a new", "a", "new"),
            case("ln -s a new; mkfifo pipe; mkdir -p n/m/; rmdir empty/", altered="new pipe n n/m empty"),
            case("truncate -s 0 a", written="a"),
            case(py("os.truncate('a', 1); os.mknod('new')"), written="a new"),
            case(py("os.chmod('a', 0o600); os.utime('b')"), altered="a b"),
            case(py("import mmap; mmap.mmap(os.open('a', os.O_RDWR), 0)[0] = 0"), "a", "a"),
            case("tar xmof /tmp/t --no-same-permissions", written="a", after="tar cf /tmp/t a"),
            case(py(unnamed)),
            case(py(f"{unnamed}; {named}"), written="new"),
            case(py("import socket; socket.socket(socket.AF_UNIX).bind('socket')"), altered="socket"),
            case(py(table), written="db db-journal"),
        ],
    )


async def test_listing_and_asking_are_not_touches(sandboxes):
    commands = [
        "ls -lR; find . -size +0; du -a; stat a; readlink link; test -r a; echo *",
        py("os.open('a', os.O_PATH); list(os.walk('.'))"),
        py("import socket; socket.socket(socket.AF_UNIX).bind('\\0a'); socket.socket().bind(('', 0))"),
        "mkdir -p d/e; rm -f nothing; mv -n a b; true",
        py("os.rename('a', 'a')"),
    ]
    assert not await mismatches(sandboxes, [case(command) for command in commands])


async def test_an_operation_that_fails_is_not_a_touch(sandboxes):
    plain = [
        *("cat nothing", "cat d", "cat a/", "cat a/.", "cat a/../b", "cat nothing/../a", "./a", "./d"),
        *("echo > nothing/new", "echo > new/", "echo > a/new", f"echo > {'n' * 256}", "set -C; echo > a"),
        *("rm nothing", "rm d", "unlink a/", "rmdir a", "rmdir d", "mkdir a", "ln a b", "ln -s a b"),
        *("mv nothing new", "mv a nothing/", "mv a nothing/new", "mv d d/e", "mv -T empty d", "mv -T a d"),
        py("os.open('link', os.O_NOFOLLOW)"),
        py("os.open('a', os.O_DIRECTORY)"),
        py("os.rename('d', 'a')"),
    ]
    in_locked_folder = ["echo > d/new", "rm -f d/x", "mv d/x new", "mv a d/new", "ln a d/new", "mkdir d/new"]
    cases = [
        *(case(command) for command in plain),
        *(case(command, after="chmod 555 d") for command in in_locked_folder),
        *(case(command, after="chmod 077 a") for command in ("cat a", "echo > a", "./a")),
        case(": <> a", after="chmod 200 a"),
        case("cat loop", after="ln -s loop loop"),
    ]
    assert not await mismatches(sandboxes, cases, succeed=False)


async def test_a_move_between_mounts_is_a_read_and_two_changes(sandboxes):
    await sandboxes.fill({"one/a": "a", "two/": ""})
    touches = (await sh(await sandboxes.sandbox(write=["one", "two"]), "mv one/a two/b")).touches
    assert (touches.read, touches.written, touches.denied) == (("one/a",), ("one/a", "two/b"), ())


async def test_sed_in_place_reads_and_changes_its_file_under_either_kind_of_grant(sandboxes):
    await sandboxes.fill({"folder/a": "old", "single/a": "old"})
    sandbox = await sandboxes.sandbox(write=["folder", "single/a"])
    touches = (await sh(sandbox, "sed -i s/old/new/ folder/a single/a")).touches
    lasting = [path for path in touches.written if not path.startswith("folder/sed")]
    assert list(touches.read) == lasting == ["folder/a", "single/a"]
    assert not touches.denied and not sandboxes.unexplained


async def test_routes_that_the_monitor_cannot_see_are_closed(sandboxes):
    await sandboxes.fill({"w/a": "a"})
    script = """
import ctypes, errno
c = ctypes.CDLL(None, use_errno=True)
def show(result):
    print(errno.errorcode[ctypes.get_errno()] if result == -1 else "open")
block = lambda: ctypes.create_string_buffer(256)
show(c.syscall(425, 1, block()))  # io_uring_setup
show(c.syscall(437, -100, b"w/a", block(), 24))  # openat2
show(c.name_to_handle_at(-100, b"w/a", block(), block(), 0))
show(c.prctl(4, 0, 0, 0, 0))  # PR_SET_DUMPABLE
"""
    result = await sh(await sandboxes.sandbox(read=["w"]), py(script))
    assert result.text.split() == ["ENOSYS", "ENOSYS", "EPERM", "EPERM"]


async def test_listings_and_new_names_are_recorded(sandboxes):
    await sandboxes.fill({f"w/{name}": content for name, content in FILES.items()})
    sandbox = await sandboxes.sandbox(write=["w"])
    assert (await sh(sandbox, "ls w/d w/d/e; cat w/a")).touches.listed == ("w/d",)
    moved = (await sh(sandbox, "cd w; mv a z; ln z twin; mv d/e f; mv -n b z; mv link other")).touches.moved
    assert moved == (("w/a", "w/z"), ("w/z", "w/twin"), ("w/d/e/y", "w/f/y"))


async def test_the_file_tools_touch_only_what_they_use(sandboxes):
    await sandboxes.fill({f"w/{name}": content for name, content in FILES.items()})
    sandbox = await sandboxes.sandbox(write=["w"])
    for request, expected in [
        (Read(file_path="/workspace/w/link"), Touches(read=["w/d/x"])),
        (Read(file_path="w/nothing"), Touches()),
        (Glob(pattern="**/*"), Touches(listed=["."])),
        (Grep(pattern="alpha|why"), Touches(read=["w/a", "w/d/e/y"])),
        (Grep(pattern="beta", output_mode="content"), Touches(read=["w/b"])),
        (Grep(pattern="nowhere"), Touches()),
        (Edit(file_path="w/a", old_string="nowhere", new_string=""), Touches(read=["w/a"])),
        (Edit(file_path="w/a", old_string="alpha", new_string=""), Touches(read=["w/a"], written=["w/a"])),
        (Write(file_path="w/n/new", content=""), Touches(written=["w/n/new"], altered=["w/n"])),
    ]:
        assert (await sandbox.call(request)).touches == expected, request
    assert not sandboxes.unexplained
