"""What we attach to the ops of xDSL's `math`."""

from xdsl.dialects import math

from netwright.dialects.upstream.checks import (
    check_lanewise,
)
from netwright.ir.semantics import purity, verifier

purity.attach(lambda op: True, *math.Math.operations)
verifier.attach(check_lanewise, *math.Math.operations)
