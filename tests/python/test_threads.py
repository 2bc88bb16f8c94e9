"""`pla_flow.run` in several threads of one program."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import matplotlib
import pytest

import pla_flow


@pytest.mark.slow
def test_drawing_leaves_the_caller_s_style_alone(monkeypatch):
    first_in, second_in, first_out = threading.Event(), threading.Event(), threading.Event()
    rc_context = matplotlib.rc_context

    @contextmanager
    def overlapping(style):
        """Invite the order that does harm: the second saves the first one's style, and restores it last."""
        is_first = not first_in.is_set()
        with rc_context(style):
            if is_first:
                first_in.set()
                second_in.wait(3)
            else:
                second_in.set()
                assert first_out.wait(60)
            yield
        first_out.set()

    def run():
        return pla_flow.run({"load": "line", "train": "pla", "report": "boundary"}).status

    with rc_context({"font.size": 17}), ThreadPoolExecutor(2) as threads:
        run()  # so that no import delays the second thread
        before = matplotlib.rcParams.copy()
        monkeypatch.setattr(matplotlib, "rc_context", overlapping)
        first = threads.submit(run)
        assert first_in.wait(60)
        second = threads.submit(run)
        assert first.result() == second.result() == "ok"
        assert dict.items(matplotlib.rcParams) == dict.items(before)
