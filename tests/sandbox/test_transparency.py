"""A command does under the monitor what it does without it."""

import shlex

from tests.sandbox.sandboxes import sh


def py(code):
    return "python3 -S -c " + shlex.quote(f"import os, signal, sys, threading, time\n{code}")


async def check(sandboxes, expected):
    """`expected` maps each command to all that it prints. Each must also be seen to read w/a."""
    await sandboxes.fill({"w/a": "alpha\n"})
    sandbox = await sandboxes.sandbox(write=["w"])
    for command, text in expected.items():
        result = await sh(sandbox, command)
        assert (result.status, result.text) == ("ok", text), command
        assert "w/a" in result.touches.read, command
    assert not sandboxes.unexplained


# dash and Python set handlers without SA_RESTART, so a signal could fail a call that awaits the monitor.
BACKGROUND_JOBS = """
wrong=0
for i in $(seq 150); do
    true &
    for j in 1 2 3 4 5; do [ -e w/a ] && read line < w/a && cd w && cd .. || wrong=$((wrong + 1)); done
done
wait; echo $wrong
"""
TIMER = """
ticks = wrong = 0
def tick(*_):
    global ticks
    ticks += 1
def work():
    global wrong
    while ticks < 150:
        wrong += not (os.path.exists("w/a") and os.access("w/a", os.R_OK))
        os.mkdir(folder := f"w/{threading.get_ident()}")
        os.rename(folder, folder + "x")
        os.rmdir(folder + "x")
        open("w/a").close()
    assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])
signal.signal(signal.SIGALRM, tick)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
threads = [threading.Thread(target=work) for _ in range(int(sys.argv[1]))]
for thread in threads: thread.start()
work()
for thread in threads: thread.join()
signal.setitimer(signal.ITIMER_REAL, 0)
# A joined thread may still be stopped with the last tick, and Python drops its handler at exit.
signal.signal(signal.SIGALRM, signal.SIG_IGN)
print(wrong)
"""
EXEC_UNDER_SIGNALS = """
for _ in range(30):
    ready, say_ready = os.pipe()
    if not (child := os.fork()):
        signal.signal(signal.SIGWINCH, lambda *_: None)
        os.write(say_ready, b"!")
        os.execv("/bin/grep", ["grep", "-q", r"^SigBlk:\\s*0*$", "w/a", "/proc/self/status"])
    os.read(ready, 1)
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        os.kill(child, signal.SIGWINCH)
        time.sleep(0.0001)
    assert ended[1] == 0, ended
print("none blocked")
"""
QUEUED_SIGNALS = """
heard, tell = os.pipe()
os.set_blocking(tell, False)
signal.set_wakeup_fd(tell)
signal.signal(signal.SIGRTMIN, lambda *_: None)
if not (child := os.fork()):
    for _ in range(200):
        os.kill(os.getppid(), signal.SIGRTMIN)
        time.sleep(0.0002)
    os._exit(0)
while not os.waitpid(child, os.WNOHANG)[0]:
    os.stat("w/a")
print(len(os.read(heard, 1000)), len(open("w/a").read()))
"""
BLOCKED_OPEN = """
os.mkfifo("w/silent")
signal.signal(signal.SIGALRM, lambda *_: sys.exit(print(open("w/a").read().strip())))
signal.setitimer(signal.ITIMER_REAL, 0.05)
open("w/silent")
"""


async def test_signals_neither_fail_a_file_call_nor_get_lost(sandboxes):
    await check(
        sandboxes,
        {
            f"sh -c {shlex.quote(BACKGROUND_JOBS)}": "0",
            f"{py(TIMER)} 0": "0",
            f"{py(TIMER)} 2": "0",
            py(EXEC_UNDER_SIGNALS): "none blocked",
            py(QUEUED_SIGNALS): "200 6",
            py(BLOCKED_OPEN): "alpha",
        },
    )


STOP_AND_CONTINUE = """
if not (child := os.fork()):
    os.kill(os.getpid(), signal.SIGSTOP)
    os.execv("/bin/cat", ["cat", "w/a"])
assert os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1])
time.sleep(0.05)
print("stopped", flush=True)
os.kill(child, signal.SIGCONT)
assert os.waitpid(child, 0)[1] == 0
"""
STOPS_AMID_CALLS = """
signal.signal(signal.SIGCONT, lambda *_: None)
if not (child := os.fork()):
    while not os.access("w/enough", 0):
        os.stat("w/a")
    os._exit(len(signal.pthread_sigmask(signal.SIG_BLOCK, [])))
for _ in range(100):
    os.kill(child, signal.SIGSTOP)
    assert os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1])
    os.kill(child, signal.SIGCONT)
    time.sleep(0.0005)
open("w/enough", "w")
print(os.waitpid(child, 0)[1], len(open("w/a").read()))
"""


async def test_job_control_pipes_and_exit_codes(sandboxes):
    await check(
        sandboxes,
        {
            py(STOP_AND_CONTINUE): "stopped\nalpha",
            py(STOPS_AMID_CALLS): "0 6",
            "exec 2>&-; set -m; sleep 20 & cat w/a; kill -9 %1; wait $!; echo $?": "alpha\n137",
            "trap 'cat w/a' USR1; kill -USR1 $$; echo after": "alpha\nafter",
            "timeout 0.05 sleep 20; echo $?; cat w/a": "124\nalpha",
            'yes "$(< w/a)" | head -1; echo ${PIPESTATUS[@]}': "alpha\n141 0",
            "mkfifo w/pipe; cat w/a > w/pipe & cat w/pipe; wait": "alpha",
            "cat w/a > w/pipe & cat w/pipe; wait": "alpha",
            "cat <(cat w/a) /dev/stdin <<< beta": "alpha\nbeta",
            "seq 20 | xargs -P 8 -I {} cat w/a | uniq -c | xargs": "20 alpha",
        },
    )


# What a static build could get wrong: its name, users, locales, time zones and host names.
SHELL_TRAITS = r"""
echo $0 $BASH $BASH_VERSION $- ~root $(</proc/$$/comm); shopt; enable -a
word=héllo✓; echo ${#word} ${word^^} $'\u00e9'; [[ é =~ ^[[:alpha:]]$ ]] && echo letter
LC_ALL=C; echo ${#word}; LC_ALL=C.UTF-8; echo ${#word}
TZ=EST5EDT printf '%(%H %Z)T\n' 0
(echo >/dev/tcp/localhost/9); no-such-program
"""


async def test_the_static_shell_acts_as_the_usual_bash_does(sandboxes):
    await sandboxes.fill({})
    box = await sandboxes.sandbox()
    is_usual = await sh(box, "[ /proc/$$/exe -ef $BASH ]")
    assert is_usual.exit_code == (sandboxes.host.backend.name == "docker")

    ours = await sh(box, SHELL_TRAITS)
    usual = await sh(box, f"$BASH -c {shlex.quote(SHELL_TRAITS)}")
    assert ours.text == usual.text and "6 HÉLLO✓ é" in ours.text


POOLS = """
import multiprocessing, pathlib
for method in ("fork", "spawn", "forkserver"):
    with multiprocessing.get_context(method).Pool(2) as pool:
        print(*set(pool.map(pathlib.Path.read_text, [pathlib.Path("w/a")] * 8)), end="")
with multiprocessing.Manager() as manager:
    print(manager.list([1]))
"""
THREAD_THAT_EXECS = """
def look():
    while True:
        os.stat("w/a")
threading.Thread(target=look).start()
threading.Thread(target=os.execv, args=["/bin/cat", ["cat", "w/a"]]).start()
look()
"""
THREAD_THAT_OUTLIVES = """
import ctypes
threading.Timer(0.05, lambda: os._exit(os.write(1, open("w/a", "rb").read()) - 6)).start()
ctypes.CDLL(None).pthread_exit(0)
"""


async def test_processes_and_threads(sandboxes):
    await check(
        sandboxes,
        {
            py(POOLS): "alpha\nalpha\nalpha\n[1]",
            py(THREAD_THAT_EXECS): "alpha",
            py(THREAD_THAT_OUTLIVES): "alpha",
        },
    )


async def test_threads_that_have_become_programs_do_not_pile_up_against_the_process_limit(sandboxes):
    await sandboxes.fill({"w/a": "alpha\n"}, processes=12)
    once = py("threading.Thread(target=os.execv, args=['/bin/true', ['true']]).start()")
    result = await sh(await sandboxes.sandbox(read=["w"]), f"for i in $(seq 14); do {once}; done; echo done")
    assert result.text == "done"


ERRORS = """
import ctypes, errno
c = ctypes.CDLL(None, use_errno=True)
os.symlink("loop", "w/loop")
calls = [(-100, path) for path in (b"", None, 8, b"w/loop", b"w/a/b", b"w/" * 3000, b"w/" + b"n" * 300)]
for folder, path in [*calls, (99, b"a"), (1, b"a"), (os.open("w/a", 0), b"a"), (99, b"/workspace/w/a")]:
    print(errno.errorcode[ctypes.get_errno()] if c.openat(folder, path, 0) < 0 else "ok", end=" ")
"""


async def test_a_bad_call_fails_with_the_error_that_the_kernel_gives(sandboxes):
    errors = "ENOENT EFAULT EFAULT ELOOP ENOTDIR ENAMETOOLONG ENAMETOOLONG EBADF ENOTDIR ENOTDIR ok "
    await check(sandboxes, {py(ERRORS): errors})
