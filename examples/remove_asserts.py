"""An assert stops a run. For inference it is removed, and the prints around it keep their order."""

import netwright as nw
from netwright import ops


def logarithm(x):
    started = ops.print(x, message="input")
    checked = ops.assert_(x > 0, x, message="x must be positive", after=started)
    y = ops.log(x, after=checked)
    ops.print(y, message="output")
    return y


module = nw.trace(logarithm, nw.tensor("f32", 2))
try:
    nw.compile(module).run({"x": [1, 0]})
except nw.NetwrightError as error:
    print(error)

print(nw.to_text(nw.optimize(module, inference=True)))
nw.compile(module, inference=True).run({"x": [1, 0]})
