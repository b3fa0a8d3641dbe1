import time

import pytest

from agent.retry import retry


def test_pauses_are_spread_and_then_run_out(monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)

    def wait_after(fault, pause):
        if pause is None:
            raise TimeoutError from fault
        return pause

    with pytest.raises(TimeoutError):
        retry(lambda: 1 / 0, (ZeroDivisionError,), [4] * 10, wait_after)
    assert len(set(waits)) == 10
    assert all(3 <= wait <= 5 for wait in waits)
