import io
import sys
import threading
import time

import pytest

from hda_mil.system import progress
from hda_mil.system.parallel import in_parallel


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_a_slow_task_shows_its_share_and_the_time_left(stream, jobs, monkeypatch):
    monkeypatch.setattr(progress, "REFRESH_SECONDS", 0.01)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    monkeypatch.setattr(sys, "stderr", shown := stream())

    def work(task):
        progress.expect_steps(4)
        progress.finish_step()
        deadline = time.monotonic() + 20
        while "25%" not in shown.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)

    threads = threading.enumerate()
    list(in_parallel(work, [0], jobs=jobs, title="folds"))
    assert "folds: 0 of 1 done, 25% in 00:" in shown.getvalue()
    assert " left" in shown.getvalue()
    assert ("\r" in shown.getvalue()) == (stream is Terminal)
    assert not [each for each in threading.enumerate() if each not in threads and "_show" in each.name]


def test_quick_work_writes_nothing_to_a_log(capsys):
    assert list(in_parallel(str, range(3), jobs=2, title="quick")) == ["0", "1", "2"]
    assert capsys.readouterr().err == ""
