"""The ways in which a function is compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba

from ltacore.core.compiling import cache_folder

# Sums may be reordered, so that they use vector instructions. Infinities and NaN keep their meaning.
_REORDER = {"reassoc", "contract", "arcp", "nsz"}
_compiled = partial(numba.njit, error_model="numpy", no_cfunc_wrapper=True)

# For compiled callers alone. It cannot allocate: counting references to shared arrays would make threads wait.
kernel: Any = partial(_compiled, _nrt=False, no_cpython_wrapper=True, fastmath=_REORDER)
inline_kernel: Any = partial(kernel, forceinline=True, fastmath={"contract", "arcp"})
# For loops that look their numbers up, which vector instructions do more slowly than plain ones.
scalar_kernel: Any = partial(kernel, fastmath={"contract"})
allocating_kernel: Any = partial(kernel, _nrt=True)


def entry(examples: tuple[Any, ...]) -> Callable[[Callable[..., Any]], Any]:
    """For Python to call, on any thread, with the types of these arguments alone. It is compiled or loaded at once."""

    def compiled(function: Callable[..., Any]) -> Any:
        config: Any = numba.config
        folder, usual = cache_folder(), config.CACHE_DIR
        config.CACHE_DIR = str(folder or "")
        try:
            return _compiled([tuple(map(numba.typeof, examples))], cache=bool(folder), nogil=True)(function)
        finally:
            config.CACHE_DIR = usual

    return compiled
