"""How far Kokoro's results lie from ONNX Runtime's, beside how far those move when the inputs' last bits change.

The model is run whole, and then in stages that each start from ONNX Runtime's own values. A fault of ours would show in
its stage. Last, ONNX Runtime alone goes on from spectra that differ from its own by rounding.
The figures are root mean square differences, relative to ONNX Runtime's result.
"""

import argparse

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download

import netwright as nw

GENERATOR = "/decoder/decoder/generator"
STAGES = {
    "pitch": "/decoder/decoder/Unsqueeze_output_0",
    "features": "/decoder/decoder/decode.3/Div_4_output_0",
    "phase": f"{GENERATOR}/m_source/l_sin_gen/Transpose_3_output_0",
    "sines": f"{GENERATOR}/m_source/l_tanh/Tanh_output_0",
    "spectrum": f"{GENERATOR}/Transpose_3_output_0",
    "angles": f"{GENERATOR}/Concat_3_output_0",
    "waveform": "waveform",
}
HELLO = [0, 50, 83, 54, 156, 57, 135, 0]
TRIALS = 3


def part(model, inputs, outputs):
    """The nodes between the arrays `inputs` and the names `outputs`."""
    needed, nodes = set(outputs), []
    for node in reversed(model.graph.node):
        if needed.intersection(node.output) - inputs.keys():
            nodes.append(node)
            needed.update(node.input)
    typed = [
        onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in inputs.items()
        if name in needed
    ]
    weights = [tensor for tensor in model.graph.initializer if tensor.name in needed]
    graph = onnx.helper.make_graph(nodes[::-1], "part", typed, [onnx.ValueInfoProto(name=x) for x in outputs], weights)
    return onnx.helper.make_model(graph, ir_version=model.ir_version, opset_imports=model.opset_import)


def nudged(x, rng):
    """Every float but zero moves to one of its two neighbours."""
    if x.dtype.kind != "f":
        return x
    return np.where(x == 0, x, np.nextafter(x, rng.choice([-np.inf, np.inf], x.shape).astype(x.dtype)))


def distance(got, wanted):
    return np.linalg.norm(got - wanted) / np.linalg.norm(wanted)


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def exact_spectrum(sines):
    """The model's STFT in f64: periodic Hann windows of 20 samples, 5 apart."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(sines.ravel().astype(float), 10, "reflect"), 20)[::5]
    bins = np.fft.rfft(frames * np.hanning(21)[:20].astype(np.float32)).T
    return np.stack([bins.real, bins.imag], -1)[None].astype(np.float32)


def from_other_spectra(model, known):
    name = STAGES["spectrum"]
    own, inputs = known[name], {x: known[x] for x in (name, STAGES["features"], "style")}
    last_bit = np.spacing(abs(own).max((1, 3), keepdims=True))
    signs = np.random.default_rng(0).choice(np.float32([-1, 1]), own.shape)
    session = session_of(part(model, inputs, ["waveform"]))
    spectra = {"computed in f64": exact_spectrum(known[STAGES["sines"]]), "off by a last bit": own + signs * last_bit}
    for label, spectrum in spectra.items():
        (waveform,) = session.run(None, inputs | {name: spectrum})
        moves = distance(spectrum, own), distance(waveform, known["waveform"])
        print("ONNX Runtime from a spectrum {}, {:.1e} away: its waveform moves by {:.1e}".format(label, *moves))


def compare(model, inputs, outputs, backend):
    """ONNX Runtime's results, and for each our distance from it and the range of its own."""
    model = part(model, inputs, outputs)
    inputs = {info.name: inputs[info.name] for info in model.graph.input}
    session, rng = session_of(model), np.random.default_rng(0)
    wanted, ours = session.run(None, inputs), nw.compile(model, backend).run(inputs)
    noisy = [session.run(None, {name: nudged(x, rng) for name, x in inputs.items()}) for _ in range(TRIALS)]
    figures = []
    for name, right, *moved in zip(outputs, wanted, *noisy):
        own = [distance(x, right) for x in moved]
        figures.append(f"{distance(ours[name], right):9.1e}  {min(own):7.1e} to {max(own):7.1e}")
    return wanted, figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="numpy")
    backend = parser.parse_args().backend
    model = onnx.load(hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"))
    style = np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32)
    known = {"input_ids": np.array([HELLO]), "style": style, "speed": np.ones(1, np.float32)}
    values, whole = compare(model, known, list(STAGES.values()), backend)
    print(f"{'':10}{'whole model':31}stage alone\n{'':10}" + f"{'Netwright':11}{'ONNX Runtime':20}" * 2)
    for (label, name), value, figures in zip(STAGES.items(), values, whole):
        print(f"{label:10}{figures}  {compare(model, known, [name], backend)[1][0]}", flush=True)
        known[name] = value
    from_other_spectra(model, known)


if __name__ == "__main__":
    main()
