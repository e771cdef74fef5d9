import subprocess
import sys

PROGRAM = """
import asyncio, signal, threading
from harness.base.interrupts import interruptibly

async def work():
    await asyncio.sleep(0.2)
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
    try:
        await asyncio.sleep(600)
    finally:
        print("cleaned up")

try:
    interruptibly(work())
except KeyboardInterrupt:
    print("interrupted")
"""


def test_a_signal_that_reaches_the_works_own_thread_stops_it():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, timeout=60)
    assert done.stdout == "cleaned up\ninterrupted\n"
