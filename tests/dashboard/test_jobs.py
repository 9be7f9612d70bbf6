import threading
from unittest.mock import Mock

import pytest

from dashboard import jobs
from ltacore import InputError
from ltacore.progress import steps


def endless():
    while True:
        list(steps(range(10)))


def test_a_failure_that_is_no_exception_ends_the_job_with_a_message():
    panic = type("PanicException", (BaseException,), {})
    job = jobs.Job(Mock(side_effect=panic), "page", lambda: True)
    assert job.wait(30) and job.value is None
    with pytest.raises(InputError, match="PanicException"):
        job.result()


def test_threads_are_bounded_a_full_lane_holds_up_no_other_and_unwanted_work_never_starts():
    there, never = Mock(return_value=True), Mock()
    running = [jobs.Job(endless, "fit", there) for _ in range(3 * jobs.WORKERS["fit"])]
    queued = jobs.Job(never, "fit", there)
    try:
        assert jobs.Job(lambda: 7, "page", there).wait(30)
        assert sum(thread.name.startswith("job-fit") for thread in threading.enumerate()) == jobs.WORKERS["fit"]
    finally:
        there.return_value = False
    assert all(job.wait(30) and job.cancelled for job in [*running, queued]) and not never.called
