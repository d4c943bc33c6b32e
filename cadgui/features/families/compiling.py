"""The decorator of compiled loops. It stands apart, so that plain families never import numba."""

import numba

kernel = numba.njit(nogil=True, cache=True)
