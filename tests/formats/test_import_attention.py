"""ONNX Runtime's ops for transformers, over their options."""

import numpy as np
import pytest

import netwright as nw
from netwright.compiler import code_generation
from tests import oracle
from tests.formats.contrib_cases import check, every_way, node_model
from tests.helpers import normal

HEADS, KV_HEADS, DEPTH = 4, 2, 16
ANGLES = np.outer(np.arange(24), 0.5 ** np.arange(DEPTH // 2)).astype(np.float32)
TABLES = {"cos": np.cos(ANGLES), "sin": np.sin(ANGLES)}
TABLES |= {f"half_{name}": x[:, : DEPTH // 4].copy() for name, x in TABLES.items()}


def step(width, past, lengths, total=None, counts=None):
    """The inputs of a GroupQueryAttention with `width` new tokens, after which the sequences have `lengths`."""
    batch, total = len(lengths), total or max(lengths)
    run = {"qkv": normal(batch, width, (HEADS + 2 * KV_HEADS) * DEPTH), "q": normal(batch, width, HEADS * DEPTH)}
    for seed, name in enumerate("kv"):
        run[name] = normal(batch, width, KV_HEADS * DEPTH, seed=seed)
        run[f"past_{name}"] = normal(batch, KV_HEADS, past, DEPTH, seed=seed)
    run |= {"last": np.int32(lengths) - 1, "total": np.array(total, np.int32), "counts": np.int32(counts or [])}
    ids = (np.arange(batch * width).reshape(batch, width) * 5 + 3) % 24
    return run | {"ids": ids, "bias": normal(batch, HEADS, width, total), "shared_bias": normal(1, 1, width, total)}


STEPS = [
    step(5, 0, [5]),
    step(1, 5, [6, 6]),
    step(3, 6, [9]),
    step(5, 0, [5, 2]),  # Prompts with padding, and a token after them.
    step(1, 5, [6, 3]),
    step(4, 12, [4, 3]),  # A past with room to spare.
    step(1, 12, [5, 9]),
    step(3, 12, [8]),
]
PACKED, SEPARATE = (f"{names} past_k past_v last total" for names in ("qkv - -", "q k v"))


def check_grouped(way, inputs, runs=STEPS, outputs="y key value", **options):
    constants = TABLES | {"sinks": normal(HEADS)}
    options = {"num_heads": HEADS, "kv_num_heads": KV_HEADS} | options
    check(way, "GroupQueryAttention", inputs, runs, outputs, constants, **options)


@every_way
@pytest.mark.parametrize(
    ("inputs", "attributes"),
    [
        (f"{PACKED} cos sin", {"do_rotary": 1}),
        (SEPARATE, {"scale": 0.3}),
        (f"{SEPARATE} cos sin", {"do_rotary": 1, "rotary_interleaved": 1}),
        (f"{SEPARATE} cos sin ids", {"do_rotary": 1}),
        (f"{PACKED} - - - bias", {}),
        (f"{PACKED} - - - shared_bias", {"softcap": 1.5}),
        (f"{PACKED} - - - - sinks", {}),
        (PACKED, {"smooth_softmax": 1}),
        (PACKED, {"causal": 0}),
    ],
)
def test_group_query_attention(way, inputs, attributes):
    check_grouped(way, inputs, **attributes)


@every_way
def test_a_local_window(way):
    def defined(run, name, y):
        """ONNX Runtime's own kernels disagree on what padding sees."""
        return y * (np.arange(y.shape[1])[:, None] <= run["last"][:, None, None]) if name == "y" else y

    check_grouped(way, SEPARATE, defined=defined, local_window_size=3)


@every_way
@pytest.mark.parametrize("kind", [1, 2])
def test_its_scores(way, kind):
    check_grouped(way, f"{PACKED} - - - bias sinks", STEPS[:3], "y key value scores", qk_output=kind, softcap=2.0)


@every_way
def test_half_precision(way):
    def halved(arrays):
        return {name: x.astype(np.float16) if x.dtype == np.float32 else x for name, x in arrays.items()}

    options = {"num_heads": HEADS, "kv_num_heads": KV_HEADS, "do_rotary": 1}
    runs, inputs = list(map(halved, STEPS[:5])), f"{PACKED} cos sin"
    check(way, "GroupQueryAttention", inputs, runs, "y key value", halved(TABLES), **options)


def rotating_layer(runs=STEPS):
    inputs = f"{PACKED} cos sin"
    runs = [{name: run[name] for name in inputs.split() if name in run} for run in runs]
    options = {"num_heads": HEADS, "kv_num_heads": KV_HEADS, "do_rotary": 1}
    return node_model("GroupQueryAttention", inputs, runs, "y key value", TABLES, **options), runs


def test_only_the_first_cache_with_padding_compiles_again(monkeypatch):
    model, runs = rotating_layer()
    compiled, compilations = nw.compile(model), []
    assert "update_cache" not in compiled.source
    compile = code_generation.compile_to_source
    monkeypatch.setattr(code_generation, "compile_to_source", lambda *args: compilations.append(1) or compile(*args))
    counts = [compiled.run(run) and len(compilations) for run in runs]
    assert counts == [0, 0, 0, 0, 1, 1, 1, 1]
    assert compiled.profile(runs[-1], runs=1)


def test_a_folder_of_fixed_sizes_takes_padding_too(tmp_path):
    model, (run,) = rotating_layer([step(1, 5, [6, 3])])
    nw.compile(model).save(tmp_path / "folder")
    oracle.assert_agrees(nw.compile(tmp_path / "folder"), oracle.session(model), run)


def test_what_lies_beyond_a_sequence_is_never_read():
    model, (run,) = rotating_layer([step(1, 12, [5, 9])])
    run["past_k"][:, :, 8:] = run["past_v"][0, :, 4:] = np.nan
    oracle.assert_agrees(nw.compile(model, "native"), oracle.session(model), run)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (step(1, 5, [7], total=6), "seqlens_k must lie in"),
        (step(1, 5, [0], total=6), "seqlens_k must lie in"),
        (step(1, 5, [8]), "a cache of length 5 cannot hold"),
        (step(1, 24, [25]), "index 24 is out of range"),
    ],
)
def test_lengths_that_do_not_fit(bad, message):
    model, (run,) = rotating_layer([bad])
    with pytest.raises(nw.NetwrightError, match=message):
        nw.compile(model).run(run)


@every_way
def test_without_a_past(way):
    check_grouped(way, "q k v - - last total", [STEPS[0], STEPS[3]])


@every_way
def test_a_layer_that_reads_the_cache_of_another(way):
    runs = [run | {"k": run["k"][:, :0], "v": run["v"][:, :0]} for run in (step(5, 5, [5]), step(1, 6, [6, 4]))]
    check_grouped(way, f"{SEPARATE} cos sin", runs, do_rotary=1)


@every_way
def test_chunks_with_padding(way):
    def defined(run, name, y):
        for row, count, last in zip(y, run["counts"], run["last"]):
            (row[count:] if name == "y" else row[:, last + 1 :])[...] = 0
        return y

    runs = [step(3, 12, [7, 4], 12, [3, 1]), step(4, 12, [2, 5, 6], 12, [2, 0, 4])]
    check_grouped(way, f"{PACKED} cos sin - - - - - - - counts", runs, defined=defined, do_rotary=1)


@every_way
def test_a_cache_as_small_as_the_window(way):
    def defined(run, name, y):
        for row, length in zip(y, run["last"] + 1):
            if name != "y":
                row[:, length if length <= y.shape[2] else 4 + (length - y.shape[2] - 1) % (y.shape[2] - 3) :] = 0
        return y

    runs = [step(3, 4, [3]), step(9, 4, [9, 9]), step(9, 6, [9]), step(7, 6, [17]), step(2, 4, [11])]
    runs += [step(1, capacity, [3, 4, 5, 6, 7, 8, 9, 10, 11]) for capacity in (4, 6)]
    options = {"do_rotary": 1, "local_window_size": 4, "sliding_window_cache": 1}
    check_grouped(way, f"{PACKED} cos sin", runs, defined=defined, **options)


def sequences(batch, length, keys=None, past=0):
    """The inputs of Attention, QAttention and MultiHeadAttention."""
    keys = keys or length
    total, width = past + keys, HEADS * 4
    run = {"q": normal(batch, length, width), "past": normal(2, batch, HEADS, past, 4)}
    for seed, name in enumerate("kv", 1):
        run |= {name: normal(batch, keys, width, seed=seed), f"split_{name}": normal(batch, HEADS, keys, 4, seed=seed)}
        run[f"past_{name}"] = normal(batch, HEADS, past, 4, seed=seed)
    ends = np.int32([total, max(total - 2, 1), 1][:batch])
    run |= {"ends": ends, "bounds": np.concatenate([ends, ends // 2]), "wide_v": normal(batch, keys, 2 * width)}
    run |= {"flags": np.int32(np.arange(total) >= total - ends[:, None]), "bias": normal(batch, HEADS, length, total)}
    run |= {"grid": np.int32((normal(batch, length, total) > 0) | (np.arange(total) == 0))}
    return run | {"shared_bias": normal(1, 1, length, total), "codes": np.uint8(abs(run["q"]) * 40)}


WEIGHTS = {"w": normal(16, 48) / 4, "b": normal(48), "step": np.float32(0.02), "zero": np.uint8(30)}
WEIGHTS |= {"int_w": np.int8(normal(16, 48) * 15), "steps": abs(normal(48)) / 50, "zeros": np.int8(normal(48) * 3)}
ALONE, CROSS = [sequences(1, 1), sequences(3, 5)], [sequences(1, 1, 4), sequences(3, 5, 2)]
CACHED = [sequences(2, 4), sequences(3, 1, past=4), sequences(1, 3, past=2)]


@every_way
@pytest.mark.parametrize(
    ("inputs", "runs", "outputs", "attributes"),
    [
        ("q w b ends", ALONE, "y", {"mask_filter_value": -3.4028234e38}),
        ("q w b bounds", ALONE, "y", {"scale": 0.2}),
        ("q w b grid - bias", ALONE, "y", {"mask_filter_value": -2.0}),
        ("q w b", ALONE, "y", {"qkv_hidden_sizes": [8, 8, 32], "unidirectional": 1}),
        ("q w b ends past", CACHED, "y present", {"unidirectional": 1}),
        ("q w b flags past", CACHED, "y present", {}),
    ],
)
def test_attention(way, inputs, runs, outputs, attributes):
    check(way, "Attention", inputs, runs, outputs, WEIGHTS, num_heads=HEADS, **attributes)


@every_way
@pytest.mark.parametrize(
    ("inputs", "runs", "outputs", "attributes"),
    [
        ("codes int_w b step step ends zero", ALONE, "y", {}),
        ("codes int_w b step steps - zero zeros past", CACHED, "y present", {"unidirectional": 1}),
    ],
)
def test_quantised_attention(way, inputs, runs, outputs, attributes):
    check(way, "QAttention", inputs, runs, outputs, WEIGHTS, num_heads=HEADS, **attributes)


@every_way
@pytest.mark.parametrize(
    ("inputs", "runs", "outputs", "attributes"),
    [
        ("q k v b flags bias", CROSS, "y", {}),
        ("q k wide_v - ends", CROSS, "y", {"scale": 0.2}),
        ("q split_k split_v b - shared_bias", CROSS, "y", {}),
        ("q k v", CROSS, "y", {"unidirectional": 1}),
        ("q k v b grid", ALONE, "y key value", {"unidirectional": 1}),
        ("q k v b - - past_k past_v", CACHED, "y key value", {"unidirectional": 1}),
        ("q k v - flags bias past_k past_v", CACHED, "y key value scores", {}),
        ("q k v - - bias past_k past_v", CACHED, "y key value scores", {"unidirectional": 1}),
    ],
)
def test_multi_head_attention(way, inputs, runs, outputs, attributes):
    check(way, "MultiHeadAttention", inputs, runs, outputs, WEIGHTS, num_heads=HEADS, **attributes)


@every_way
@pytest.mark.parametrize(
    ("inputs", "attributes"),
    [
        ("q ids cos sin", {}),
        ("past_k ids cos sin", {"interleaved": 1}),
        ("q first half_cos half_sin", {"rotary_embedding_dim": 8, "num_heads": HEADS}),
        ("past_k first half_cos half_sin", {"rotary_embedding_dim": 8, "num_heads": KV_HEADS, "interleaved": 1}),
        ("q ids half_cos half_sin", {}),
    ],
)
def test_rotary_embedding(way, inputs, attributes):
    runs = [step(width, width, [1] * batch) | {"first": np.int64([batch])} for batch, width in ((1, 1), (2, 3))]
    check(way, "RotaryEmbedding", inputs, runs, "y", TABLES, **attributes)


@every_way
@pytest.mark.parametrize("layout", [0, 1])
def test_rotary_embedding_in_time_height_and_width(way, layout):
    runs = [{"q": normal(2, 3, 2 * DEPTH), "ids": np.arange(18).reshape(3, 2, 3) * 5 % 24}]
    options = {"num_heads": 2, "mrope_section": [5, 2, 1], "mrope_layout": layout}
    check(way, "MRotaryEmbedding", "q ids cos sin", runs, "y", TABLES, **options)


def recurrent_step(batch, length):
    widths = {"q": 8, "k": 8, "v": 12, "wide_v": 24, "a": 2, "wide_a": 4, "wide_k": 16, "gate": 1}
    run = {name: normal(batch, length, width, seed=i) / 2 for i, (name, width) in enumerate(widths.items())}
    run |= {"state": normal(batch, 2, 4, 6), "wide_state": normal(batch, 4, 4, 6)}
    return run | {"x": normal(batch, 3, length), "history": normal(batch, 3, 2)}


@every_way
@pytest.mark.parametrize(
    ("kind", "inputs", "outputs", "attributes"),
    [
        ("CausalConvWithState", "x taps b3 history", "y present", {"activation": "silu", "ndim": 1}),
        ("CausalConvWithState", "x taps", "y present", {"dilation": 2}),
        ("LinearAttention", "q k v state a a", "y present", {"q_num_heads": 2, "kv_num_heads": 2}),
        ("LinearAttention", "wide_k k v", "y present", {"q_num_heads": 4, "kv_num_heads": 2, "update_rule": "linear"}),
        ("LinearAttention", "q k wide_v wide_state wide_a wide_a", "y present", {"q_num_heads": 2, "kv_num_heads": 4}),
        ("LinearAttentionGate", "wide_a b4 b4 wide_a", "decay rate", {}),
        ("GatedRMSNorm", "q b4 k", "y", {}),
        ("GatedRMSNorm", "q b4 k", "y", {"activation": "sigmoid", "epsilon": 0.1}),
        ("GatedAdd", "q k gate", "y", {}),
    ],
)
def test_layers_with_a_state(way, kind, inputs, outputs, attributes):
    constants = {"taps": normal(3, 1, 3), "b3": normal(3), "b4": normal(4)}
    check(way, kind, inputs, [recurrent_step(1, 1), recurrent_step(2, 5)], outputs, constants, **attributes)


def test_an_encoder_layer_in_native_code():
    check("native", "Attention", "q w b ends", ALONE, "y", WEIGHTS, num_heads=HEADS)


def tokens(batch, length):
    ids = np.int32(np.arange(batch * length).reshape(batch, length) * 5 % 7)
    return {"ids": ids, "segments": ids % 2, "mask": np.int32(ids < 5), "places": ids[::-1] % 6, "shared": ids[:1] % 6}


EMBEDDINGS = {
    "words": normal(7, 8),
    "positions": normal(6, 8),
    "kinds": normal(2, 8),
    "g": normal(8),
    "b": normal(8) + 1,
}


@every_way
@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        ("ids segments words positions kinds g b mask", "y count"),
        ("ids - words positions - g b - places", "y count sum"),
        ("ids - words positions - g b mask shared", "y count"),
    ],
)
def test_embed_layer_normalization(way, inputs, outputs):
    check(way, "EmbedLayerNormalization", inputs, [tokens(1, 1), tokens(3, 5)], outputs, EMBEDDINGS, epsilon=0.01)


@every_way
def test_quantised_embed_layer_normalization(way):
    constants = {name: np.uint8(x * 30 + 128) for name, x in EMBEDDINGS.items()}
    constants |= {f"s{i}": np.float32(0.01 * (i + 1)) for i in range(5)} | {
        f"z{i}": np.uint8(120 + i) for i in range(5)
    }
    inputs = "ids segments words positions kinds g b mask s0 s1 s2 s3 s4 z0 z1 z2 z3 z4"
    check(way, "QEmbedLayerNormalization", inputs, [tokens(1, 1), tokens(3, 5)], "y count", constants)


@every_way
@pytest.mark.parametrize(
    ("dtype", "data", "scales", "zeros", "attributes"),
    [
        ("uint8", (5, 24), (5, 3), None, {}),
        ("uint8", (5, 20), (5, 3), (5, 2), {}),
        ("uint8", (5, 2, 12), (5, 2, 3), (5, 2, 1), {"bits": 2, "quantize_axis": -1}),
        ("uint8", (5, 40), (5, 3), (5, 3), {"bits": 8}),
        ("int4", (5, 40), (5, 3), None, {}),
        ("uint4", (5, 40), (5, 3), None, {}),
        ("uint4", (40, 3), (3, 3), (3, 3), {"quantize_axis": 0}),
        ("int4", (20, 5, 2), (2, 5, 2), (2, 5, 2), {"quantize_axis": 0, "gather_axis": 1}),
        ("float8_e4m3fn", (5, 40), (1, 1), None, {"block_size": 0}),
    ],
)
def test_gather_block_quantized(way, dtype, data, scales, zeros, attributes):
    def codes(shape):
        low, high = {"uint8": (0, 256), "uint4": (0, 16)}.get(dtype, (-8, 8))
        return np.random.default_rng(shape).integers(low, high, shape).astype(dtype)

    constants = {"data": codes(data), "scales": normal(*scales)} | ({"zeros": codes(zeros)} if zeros else {})
    runs = [{"ids": np.int64(ids)} for ids in ([[4]], [[0, -1, 3], [-5, 2, 39]])]
    inputs = "data ids scales" + " zeros" * bool(zeros)
    check(way, "GatherBlockQuantized", inputs, runs, "y", constants, **{"block_size": 16} | attributes)


@pytest.mark.parametrize(
    ("kind", "inputs", "attributes", "message"),
    [
        ("GroupQueryAttention", f"{PACKED} - - - - - cos sin", {"kv_num_heads": 2}, "the input k_scale"),
        ("GroupQueryAttention", PACKED, {"kv_num_heads": 3}, "kv_num_heads must divide"),
        ("GroupQueryAttention", PACKED, {"kv_num_heads": 2, "local_window_size": 0}, "local_window_size must"),
        ("MultiHeadAttention", "q q q - - - past_k past_v total", {}, "the input past_sequence_length"),
        ("MultiHeadAttention", "q", {}, "the key or the value is missing"),
        ("Attention", "q w", {"do_rotary": 1}, "do_rotary is not supported"),
        ("RotaryEmbedding", "q ids cos sin", {"scale": 2.0}, "a scale is not supported"),
    ],
)
def test_refusals(kind, inputs, attributes, message):
    model = node_model(kind, inputs, STEPS[:1], "y", TABLES | {"w": normal(64, 48)}, num_heads=HEADS, **attributes)
    with pytest.raises(nw.NetwrightError, match=message):
        nw.compile(model)


@pytest.mark.parametrize("parts", [2, 3])
def test_packed_inputs_are_the_separate_ones(parts):
    """ONNX Runtime has these forms only on a GPU."""
    run = {name: ALONE[1][name] for name in "qkv"}
    packed = np.stack([x.reshape(3, 5, HEADS, 4) for x in run.values()][-parts:], 3)
    given = {"q": run["q"], "kv": packed} if parts == 2 else {"qkv": packed}
    ours, separate = (
        node_model("MultiHeadAttention", " ".join(each), [each], "y", {}, num_heads=HEADS) for each in (given, run)
    )
    oracle.assert_same(nw.compile(ours, "reference").run(given)["y"], oracle.session(separate).run(None, run)[0])
