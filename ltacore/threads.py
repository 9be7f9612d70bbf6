"""Keeping small linear algebra on one thread."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

# Finding the loaded libraries takes longer than a small fit, so it is done once.
_controller = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[Any]:
    """On the small matrices of a fit, waking more threads costs more than they give, most of all on a busy machine."""
    return _controller().limit(limits=1, user_api="blas")
