"""Tensors, a reshape kernel and a compiled model, all on memory from one counting allocator."""

import numpy as np

import netwright as nw
from netwright import ops
from netwright.runtime.allocators import CountingAllocator
from netwright.runtime.context import Context
from netwright.runtime.tensor import Tensor, reshape

counter = CountingAllocator()
context = Context.using(counter)

x = Tensor.empty(context, np.float32, (3, 2, 2, 3), "nchw")
x.numpy().flat = range(36)
rows = reshape(context, x, [-1, 3])
print(f"{rows} is a view: {rows.allocation is x.allocation}; {counter.live} bytes are live")

copy = reshape(context, Tensor.from_dlpack(np.from_dlpack(x).T), [-1, 3])
print(f"After a transposition it is a view: {copy.allocation is x.allocation}; {counter.live} bytes are live")

model = nw.compile(nw.trace(lambda x: ops.softmax(x, axis=1), rows.numpy()), context=context)
model.run({"x": rows})
print(f"With a run of a model, the peak was {counter.peak} bytes")
