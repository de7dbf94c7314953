"""The way down from graphs."""

from xdsl.passes import ModulePass

from netwright.rewrite.pass_manager import Pipeline
from netwright.rewrite.pass_registry import define_pass, parse_pipeline
from netwright.runtime.cpus import cpu_named, native_places
from netwright.runtime.places import ANY, NATIVE_TARGETS, parse_places
from netwright.transforms.place.select_kernels import SelectKernels

TO_SCF = "lower-affine, lift-cf-to-scf"
"""From the other ways to write loops and branches."""
KERNEL_PASSES = "tile-kernels, expand-math, vectorize"
"""From a native function of nests to what is translated."""


@define_pass("lower")
class Lower(Pipeline):
    """From `nn` to linalg on planned buffers, the level that back ends run."""

    places: tuple[str, ...] = ()
    """Where kernels may run, best first; by default `host`."""
    cpu: str = ""
    """For the places x86 and arm, by default this machine's. Without `places`, it means its target and `host`."""

    def passes(self) -> list[ModulePass]:
        listed = self.places or (native_places(self.cpu) if self.cpu else ())
        places = parse_places(listed)
        is_native = bool(self.cpu) or any(place.target in NATIVE_TARGETS for place in places)
        is_layout_free = all(place.layout == ANY for place in places)
        layouts = f"choose-layouts{{grouped={str(is_native).lower()}}}" * is_layout_free
        cpu = f"{{cpu={cpu_named(self.cpu).name}}}" if self.cpu else ""
        return [
            *parse_pipeline(f"{TO_SCF}, precompute-weights"),
            *parse_pipeline(layouts),
            SelectKernels(listed),
            *parse_pipeline("convert-nn-to-linalg, fuse-elementwise, pack-windows, repeat-rows, bufferize"),
            *parse_pipeline(f"pack-operands{cpu}, outline-kernels{cpu}, {KERNEL_PASSES}," * is_native + "plan-memory"),
            *parse_pipeline("group-calls" * is_native),
        ]
