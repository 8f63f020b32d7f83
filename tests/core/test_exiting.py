import subprocess
import sys

PROGRAM = """
import threading, time
from tdtui.ui.workers.background import BackgroundThread

def solve():
    begun.set()
    time.sleep(0.3)
    print("solved")

begun, thread = threading.Event(), BackgroundThread("evaluator")
thread.submit(solve)
begun.wait()
"""


def test_a_program_ends_only_after_the_job_under_way():
    ran = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "solved\n", "")
