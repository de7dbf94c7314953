"""List and run the kernels of one fc, then compile a small network for other places."""

import numpy as np

import netwright as nw
from netwright import ops
from netwright.eager import OpDescription
from netwright.runtime.scope import Scope

weights = Scope()
weights["w"] = np.arange(400, dtype=np.float32).reshape(20, 20)
weights["b"] = np.arange(20, dtype=np.float32)
scope = weights.child()
scope["x"] = np.arange(200, dtype=np.float32).reshape(1, 10, 20)

description = OpDescription("nn.fc", {"x": "x", "weight": "w", "bias": "b"}, {"result": "y"}, {"in_num_col_dims": 2})
fc = description.attach(scope)
for kernel in fc.kernels("x86/f32,host/f64,host/f32"):
    fc.run(kernel)
    print(f"{kernel}: {scope['y'].numpy()[0, 0, :2].tolist()}")


def network(image):
    features = ops.relu(ops.conv(image, np.full((4, 3, 3, 3), 0.5, np.float32)))
    return ops.fc(ops.pool2d(features, kind="max", ksize=[2, 2]), np.full((4, 2), 0.25, np.float32))


image = np.ones((1, 3, 4, 4), np.float32)
module = nw.trace(network, image)
for places in ("host", "host/f16/nhwc"):
    print(f"{places}: {nw.compile(module, places=places).run({'image': image})['output0'].tolist()}")
print(nw.to_text(nw.run_passes(module, "select-kernels{places=host/f16/nhwc}")))
