"""Pool an image of any width to three cells and to one. `optimize` makes the second a global pool."""

import numpy as np

import netwright as nw
from netwright import ops
from netwright.extend import is_compatible


def pools(x):
    return {f"to {cells}": ops.pool2d(x, kind="avg", ksize=[1, cells], adaptive=True) for cells in (3, 1)}


print("The pass understands this version of nn.pool2d:", is_compatible("adaptive-pool2d-convert-global"))
module = nw.optimize(nw.trace(pools, nw.tensor("f32", 1, 1, 1, "width")))
print(nw.to_text(module))

model = nw.compile(module)
for width in (5, 9):
    for name, y in model.run({"x": np.arange(width, dtype=np.float32).reshape(1, 1, 1, width)}).items():
        print(f"{width} {name}: {y.ravel().tolist()}")
