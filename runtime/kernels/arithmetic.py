"""Arithmetic that the loop level has no op for."""

import numpy as np

from netwright.runtime.arrays import Array
from netwright.runtime.kernels.registry import library_kernel

ERF_TERMS = (1.1283792, 0.102769054, -0.00019183046, -0.0006197849, 8.763743e-05, -5.668492e-06, 1.4185315e-07)
"""erf(x) = tanh(x * P(x^2)) to a relative error of 3e-7, for P with these terms, lowest first.

P grows without bound, so large and infinite arguments give 1 with no clipping.
"""
ERF_TERMS_F64 = (
    *(1.1283791670955126, -0.37612638903183543, 0.11283791670945006, -0.02686617064323777, 0.0052239776071164225),
    *(-0.0008548325975389692, 0.00012055294904839707, -1.492473690741966e-05, 1.6447424703317362e-06),
    *(-1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10),
)
"""erf(x) = x * P(x^2), for x up to 1."""
ERFC_TERMS_F64 = (
    *(0.2108063640611436, -0.37173673394897294, 0.2517131932174488, -0.12503305237891782, 0.03992253907546523),
    *(-0.003993701160123029, -0.0026423659518134547, 0.0008759152875774328, 0.0002283799633257643),
    *(-0.00012887483134837842, -3.4175718896856294e-05, 1.8596747731144528e-05, 7.499735050763299e-06),
    *(-2.2328516517555215e-06, -1.587633893127344e-06),
)
"""erf(x) = 1 - exp(-x^2) * P((x - 2.5) / (x + 2.5)), for x from 1 to 6."""


@library_kernel
def float_remainder(dividend: Array, divisor: Array, out: Array) -> None:
    """For narrower floats, a - trunc(a / b) * b is exact in f64 unless the quotient is huge, and much faster."""
    flat = dividend.reshape(-1), divisor.reshape(-1), out.reshape(-1, copy=False)
    for start in range(0, out.size, 16384):
        a, b, rest = (x[start : start + 16384] for x in flat)
        whole = np.trunc(np.divide(a, b, dtype=np.float64))
        if out.itemsize < 8 and np.abs(whole).max() < 2**28 and np.isfinite(b).all():
            np.copysign((a - whole * b).astype(out.dtype), a, out=rest)
        else:
            np.fmod(a, b, out=rest)
