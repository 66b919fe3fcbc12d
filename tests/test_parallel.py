import subprocess
import sys

from hda_mil.system.parallel import in_parallel
from tests.support import ROOT

FAILS_WHILE_OTHERS_WORK = """
import threading, cv2, numpy as np
from hda_mil.system.parallel import in_parallel

all_began, began, ended = threading.Barrier(3), [], []

def work(task):
    if task < 3:
        all_began.wait()
    if task == 0:
        raise ValueError
    began.append(task)
    for _ in range(10):
        cv2.imencode(".png", np.random.default_rng(0).integers(256, size=(500, 500, 3), dtype=np.uint8))
    ended.append(task)

try:
    list(in_parallel(work, range(100), jobs=3, title=""))
except ValueError:
    print(len(began), len(ended))
    raise SystemExit(2)
"""


def test_results_keep_the_order_of_their_tasks():
    assert list(in_parallel(str, range(50), jobs=4, title="")) == [str(number) for number in range(50)]


def test_no_thread_is_still_in_native_code_when_an_error_leaves():
    process = subprocess.run([sys.executable, "-c", FAILS_WHILE_OTHERS_WORK], capture_output=True, text=True, cwd=ROOT)
    assert (process.returncode, process.stderr) == (2, "")
    began, ended = map(int, process.stdout.split())
    assert 2 <= began == ended < 99
