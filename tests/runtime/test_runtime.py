"""Tensors, reshape, allocators, contexts, scopes and eager ops."""

import gc
import tracemalloc

import numpy as np
import pytest

import netwright as nw
from netwright import ops
from netwright.eager import OpDescription
from netwright.runtime.allocators import CountingAllocator, HeapAllocator, RecyclingAllocator
from netwright.runtime.context import Context
from netwright.runtime.scope import Scope
from netwright.runtime.tensor import Tensor, reshape
from netwright.testing import assert_close
from tests.helpers import BACKENDS, assert_same_bits, netwright, normal

VALUES = np.arange(36, dtype=np.float32).reshape(3, 2, 2, 3)


def counting_context():
    return Context(host=CountingAllocator(), device=CountingAllocator())


def test_reshape_is_a_view_where_it_can_be():
    context = counting_context()
    x = Tensor.empty(context, np.float32, (3, 2, 2, 3), "NCHW")
    x.numpy()[...] = VALUES
    y = reshape(context, x, [12, 3])
    assert (y.sizes, y.meta.count, y.dtype, y.layout) == ((12, 3), 36, np.float32, "nchw")
    assert_same_bits(y.numpy(), VALUES.reshape(12, 3))
    assert y.allocation is x.allocation
    assert (context.device.allocations, context.device.live, context.host.allocations) == (1, 144, 0)


def test_reshape_copies_only_where_strides_forbid_a_view():
    context, x = counting_context(), Tensor.from_numpy(VALUES.T, "nhwc")
    assert reshape(context, x, [3, 2, 2, 1, 3]).allocation is x.allocation
    y = reshape(context, x, [12, 3])
    assert_same_bits(y.numpy(), VALUES.T.reshape(12, 3))
    assert (y.layout, context.device.live) == ("nhwc", 144)
    assert not np.shares_memory(y.numpy(), VALUES)


@pytest.mark.parametrize(
    ("sizes", "target", "allow_zero", "expected"),
    [
        ((3, 2, 2, 3), [0, -1], False, (3, 12)),
        ((3, 2, 2, 3), [-1, 0, 0], False, (9, 2, 2)),
        ((3, 0), [0, 3], True, (0, 3)),
        ((3, 0), [-1, 3], False, (0, 3)),
        ((1, 1), [], False, ()),
        ((4,), np.int64([2, -1]), False, (2, 2)),
    ],
)
def test_reshape_targets(sizes, target, allow_zero, expected):
    assert reshape(Context(), Tensor.empty(Context(), np.int8, sizes), target, allow_zero).sizes == expected


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ([-1, -1], r"only one entry of the target \[-1, -1\] may be -1"),
        ([3, 2, 2, 3, 0], "entry 4 of the target is 0, but the input has rank 4"),
        ([-2, -18], "entry 0 of the target is -2, but the only negative entry is -1"),
        ([5, -1], "5 does not divide 36"),
        ([12, 4], r"the input has 36 elements, but the target \[12, 4\] has 48"),
    ],
)
def test_the_kernel_and_the_op_give_the_same_errors(target, message):
    with pytest.raises(nw.NetwrightError, match=message):
        reshape(Context(), Tensor.from_numpy(VALUES), target)
    with pytest.raises(nw.NetwrightError, match=message):
        nw.trace(lambda x: ops.reshape(x, shape=target), VALUES)


@pytest.mark.parametrize("array", [VALUES, VALUES[::2].T, np.array(True), np.arange(3, dtype=np.float16)])
def test_numpy_and_dlpack_share_memory(array):
    tensor = Tensor.from_numpy(array)
    others = (Tensor.from_dlpack(source).numpy() for source in (array, tensor))
    for seen in (tensor.numpy(), np.asarray(tensor), np.from_dlpack(tensor), *others):
        assert_same_bits(seen, array)
        assert np.shares_memory(seen, array)
    assert not np.shares_memory(np.array(tensor), array)


def test_bad_tensors():
    with pytest.raises(nw.NetwrightError, match="unknown layout 'chw'"):
        Tensor.from_numpy(VALUES, "CHW")
    with pytest.raises(nw.NetwrightError, match=r"no tensor has the sizes \[-1, -1\]"):
        Tensor.empty(Context(), np.float32, [-1, -1])
    with pytest.raises(nw.NetwrightError, match="cannot share the memory of this list"):
        Tensor.from_dlpack([1.0])


def test_a_released_block_is_recycled_once():
    allocator = RecyclingAllocator()
    allocator.release(block := allocator.allocate(100))
    assert [np.shares_memory(allocator.allocate(size), block) for size in (9, 99, 99)] == [False, True, False]


@pytest.mark.parametrize("inner", [HeapAllocator, RecyclingAllocator])
def test_a_block_counts_until_it_is_released_or_dropped(inner):
    counter = CountingAllocator(inner())
    released, view = counter.allocate(100), counter.allocate(20)[5:]
    counter.release(released)
    del released
    assert counter.live == 20
    again = counter.allocate(100)
    del view
    assert counter.live == again.size
    del again
    assert (counter.live, counter.peak, counter.allocations) == (0, 120, 3)


def two_layers(x):
    return ops.relu(x @ normal(8, 16)) @ normal(16, 4)


def test_a_model_takes_its_arena_and_outputs_from_the_context():
    context = counting_context()
    model = nw.compile(nw.trace(two_layers, nw.tensor("f32", "N", 8)), context=context)
    outputs = model.run({"x": normal(10, 8)})
    assert (context.device.peak, context.device.live, context.host.live) == (10 * 16 * 4, 0, 10 * 4 * 4)
    del outputs
    assert context.host.live == 0

    context.device = replacement = CountingAllocator()
    model.run({"x": normal(20, 8)})
    assert replacement.peak == 20 * 16 * 4


def test_a_failed_run_holds_no_memory():
    def failing(x):
        ops.assert_(two_layers(x) > 1e9)

    counter = CountingAllocator()
    with pytest.raises(nw.NetwrightError, match="assertion failed"):
        nw.compile(nw.trace(failing, normal(2, 8)), context=Context.using(counter)).run({"x": normal(2, 8)})
    gc.collect()
    assert counter.peak > counter.live == 0


def cnn(x):
    x = ops.relu(ops.conv(x, normal(32, 3, 3, 3), normal(32), pads=[1] * 4))
    x = ops.pool2d(x, kind="max", ksize=[2, 2], strides=[2, 2])
    x = ops.relu(ops.conv(x, normal(32, 1, 3, 3), pads=[1] * 4, groups=32))
    x = ops.relu(ops.conv(x, normal(32, 32, 3, 3), pads=[1] * 4)) + x
    return ops.fc(ops.pool2d(x, kind="avg", ksize=[3, 3], adaptive=True), normal(288, 10))


def transformer_block(x):
    def norm(y):
        return ops.layer_norm(y, normal(128), normal(128), begin_norm_axis=2, begin_params_axis=2)[0]

    def heads(seed, perm):
        return ops.transpose(ops.reshape(x @ normal(128, 128, seed=seed), shape=[0, 0, 4, 32]), perm=perm)

    scores = ops.softmax(heads(0, [0, 2, 1, 3]) @ heads(1, [0, 2, 3, 1]) / 1000, axis=-1)
    mixed = ops.reshape(ops.transpose(scores @ heads(2, [0, 2, 1, 3]), perm=[0, 2, 1, 3]), shape=[0, 0, 128])
    y = norm(mixed @ normal(128, 128) + x)
    return norm(ops.gelu(y @ normal(128, 512) + normal(512)) @ normal(512, 128) + y)


@pytest.mark.parametrize(
    ("network", "shape", "places"),
    [(cnn, (4, 3, 96, 96), "host/nhwc"), (transformer_block, (8, 256, 128), "host")],
)
def test_the_counted_peak_is_the_true_one(network, shape, places):
    counter, inputs = CountingAllocator(), {"x": normal(*shape)}
    model = nw.compile(nw.trace(network, inputs["x"]), places=places, context=Context.using(counter))
    tracemalloc.start()
    try:
        model.run(inputs)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert counter.peak <= peak <= 1.1 * counter.peak


def test_the_command_reports_the_peak(tmp_path):
    nw.save(nw.trace(two_layers, normal(10, 8)), tmp_path / "m.mlir")
    assert "peak memory 800 bytes" in netwright("run", tmp_path / "m.mlir", "--peak-memory").err
    assert "peak memory" not in netwright("run", tmp_path / "m.mlir").err


def test_the_peak_of_the_reference_back_end_has_the_values_between_ops(tmp_path):
    nw.save(nw.trace(lambda x: ops.reduce_sum(ops.exp(x), axes=[0]), nw.tensor("f32", 100_000)), tmp_path / "m.mlir")
    note = netwright("run", tmp_path / "m.mlir", "--peak-memory", "--backend", "reference").err
    assert 400_000 <= int(note.partition("peak memory ")[2].split()[0]) < 800_000


def scope_of(**tensors):
    scope = Scope()
    for name, tensor in tensors.items():
        scope[name] = tensor
    return scope


def test_lookup_climbs_to_the_parents():
    root = scope_of(w=VALUES, x=[1])
    child, sibling = root.child().child(), root.child()
    child["x"], child["y"] = [2], [3]
    assert child["w"] is root["w"]
    assert np.shares_memory(child["w"].numpy(), VALUES)
    assert [scope["x"].numpy().item() for scope in (root, child, sibling)] == [1, 2, 1]
    assert ("y" in child, "y" in root, sibling.find("y"), child.names()) == (True, False, None, ["x", "y", "w"])
    with pytest.raises(nw.NetwrightError, match="unknown tensor 'y'; the choices are: 'w', 'x'"):
        sibling["y"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_runs_have_scopes_of_their_own(backend):
    model = nw.compile(nw.trace(two_layers, normal(2, 8)), backend)
    shared, runs = model.scope.names(), [model.scope.child(), model.scope.child()]
    for seed, scope in enumerate(runs):
        scope["x"] = normal(2, 8, seed=seed)
        model.run_in(scope)
    for scope in runs:
        assert list(scope.local) == ["x", "output0"]
        assert_close(scope["output0"].numpy(), np.maximum(scope["x"].numpy() @ normal(8, 16), 0) @ normal(16, 4))
    assert model.scope.names() == shared


def test_weights_live_in_the_models_scope():
    scope = nw.compile(nw.trace(two_layers, normal(2, 8))).scope
    assert sorted(scope[name].sizes for name in scope.names()) == [(8, 16), (16, 4)]


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


FC = OpDescription("nn.fc", {"x": "x", "weight": "w", "bias": "b"}, {"result": "y"}, {"in_num_col_dims": 2})


def test_a_description_yields_its_kernels_and_runs():
    weights = scope_of(w=counting(20, 20), b=counting(20))
    scope, context = weights.child(), counting_context()
    scope["x"] = counting(1, 10, 20)
    op = FC.attach(scope)
    kernels = op.kernels("host/f64,host/f32")
    assert [str(kernel) for kernel in kernels] == ["host/f64/any", "host/f32/any"]
    for kernel in (*kernels, None):
        op.run(kernel, context)
        y = scope.local.pop("y")
        assert (y.sizes, y.numpy()[0, 0, :2].tolist(), context.host.live) == ((1, 10, 20), [49400, 49591], 800)
    assert "y" not in weights


def test_the_chosen_kernel_is_the_one_that_runs():
    scope = scope_of(x=np.float32([[[2049]]]), w=np.float32([[1]]), b=np.float32([0]))
    op = FC.attach(scope)
    op.run(*op.kernels("host/f16"))
    assert scope["y"].numpy().item() == 2048
    op.run()
    assert scope["y"].numpy().item() == 2049


def test_variadic_inputs_several_outputs_and_effects(capsys):
    scope = scope_of(a=np.float32([1]), b=np.float32([2, 6]))
    axes = {"begin_norm_axis": 0, "begin_params_axis": 0}
    for description in [
        OpDescription("nn.concat", {"first": "a", "others": ["b"]}, {"result": "x"}, {"axis": 0}),
        OpDescription("nn.layer_norm", {"x": "x", "gamma": "x", "beta": "x"}, {"mean": "m"}, axes),
        OpDescription("nn.print", {"values": ["x", "m"]}, {}),
    ]:
        description.attach(scope).run()
    assert capsys.readouterr().out == "[1., 2., 6.], [3.]\n"


def test_an_eager_kernel_is_compiled_once_for_its_shapes_and_attributes(monkeypatch):
    compiled, scope = [], scope_of()
    monkeypatch.setattr("netwright.api.eager.compile", lambda module: compiled.append(module) or nw.compile(module))
    for seed, size, perm in [(0, 7, [1, 0]), (1, 7, [1, 0]), (2, 7, [0, 1]), (3, 11, [1, 0]), (4, 7, [1, 0])]:
        scope["x"], context = (x := normal(size, 13, seed=seed)), counting_context()
        OpDescription("nn.transpose", {"x": "x"}, {"result": "y"}, {"perm": perm}).attach(scope).run(context=context)
        assert_same_bits(scope["y"].numpy(), x.transpose(perm))
        assert context.host.allocations == 1 or perm == [0, 1]
    assert len(compiled) == 3


def test_eager_ops_respect_layout_tags():
    scope = scope_of(x=Tensor(VALUES, "nhwc"))

    def layout_after(op, **attributes):
        OpDescription(op, {"x": "x"}, {"result": "y"}, attributes).attach(scope).run()
        return scope["y"].layout

    assert layout_after("nn.reshape", shape=[12, 3]) == layout_after("nn.relu") == "nhwc"
    assert layout_after("nn.pool2d", kind="max", ksize=[2, 2], layout="NHWC") == "nhwc"
    assert layout_after("nn.transpose", perm=[0, 3, 1, 2]) == "any"
    with pytest.raises(nw.NetwrightError, match="the tensor 'x' is nhwc, but the op's layout is nchw"):
        layout_after("nn.pool2d", kind="max", ksize=[2, 2])


@pytest.mark.parametrize(
    ("description", "message"),
    [
        (OpDescription("nn.nothing", {}, {}), "there is no graph op 'nn.nothing'"),
        (OpDescription("nn.fc", {"x": "x"}, {}), "needs the input 'weight'"),
        (OpDescription("nn.fc", {"input": "x"}, {}), "unknown input .* 'input'"),
        (OpDescription("nn.relu", {"x": "x"}, {"out": "y"}), "unknown output .* 'out'"),
        (OpDescription("nn.relu", {"x": "z"}, {}), "unknown tensor 'z'"),
        (OpDescription("nn.fc", {"x": ["x", "w"], "weight": "b"}, {}), "the input 'x' of 'nn.fc' takes one name"),
        (OpDescription("nn.fc", FC.inputs, FC.outputs, {"in_num_col_dims": 1}), "K is 200, but W has 20 rows"),
    ],
)
def test_bad_descriptions(description, message):
    with pytest.raises(nw.NetwrightError, match=message):
        description.attach(scope_of(x=counting(1, 10, 20), w=counting(20, 20), b=counting(1, 10)))


def test_a_kernel_of_another_op_is_refused():
    scope = scope_of(x=counting(1, 10, 20), w=counting(20, 20), b=counting(20))
    with pytest.raises(nw.NetwrightError, match=r"of 'nn.fc' cannot run this 'nn.relu'"):
        OpDescription("nn.relu", {"x": "x"}, {}).attach(scope).run(*FC.attach(scope).kernels())
