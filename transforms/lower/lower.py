"""The way down from graphs."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from xdsl.passes import ModulePass

from netwright.lowering.targets import target_named
from netwright.rewrite.pass_manager import Pipeline
from netwright.rewrite.pass_registry import define_pass, parse_pipeline
from netwright.runtime.cpus import native_places
from netwright.runtime.places import ANY, parse_places
from netwright.support.errors import NetwrightError
from netwright.transforms.lower.precompute_weights import PrecomputeWeights
from netwright.transforms.place.choose_layouts import ChooseLayouts
from netwright.transforms.place.partition import Partition
from netwright.transforms.place.select_kernels import SelectKernels

NORMALIZING_PASSES = "lower-affine, lift-cf-to-scf, box-scalars"
"""From the other ways in which MLIR writes loops, branches and arguments."""


@define_pass("lower")
class Lower(Pipeline):
    """From `nn` to linalg on planned buffers, the level that back ends run."""

    places: tuple[str, ...] = ()
    """Where kernels may run, best first; by default `host`."""
    cpu: str = ""
    """For the places x86 and arm, by default this machine's. Without `places`, it means its target and `host`."""

    def passes(self) -> list[ModulePass]:
        for_cpu = native_places(self.cpu) if self.cpu else ()
        listed = self.places or for_cpu
        places = parse_places(listed)
        targets = [target_named(place.target) for place in (*places, *parse_places(for_cpu))]
        shared = [place for place in places if target_named(place.target).shares_memory]
        if not shared:
            raise NetwrightError(
                f"the places must include one that shares the host's memory, as in {places[0].target},host"
            )
        has_devices = len(shared) < len(places)
        layouts = ChooseLayouts(grouped=any(target.groups_channels_last for target in targets))
        return [
            *parse_pipeline(NORMALIZING_PASSES),
            *[Partition(listed)] * has_devices,
            *self._parsed(target.graph_passes for target in targets),
            *parse_pipeline("generate-code," * has_devices + "share-heads"),
            PrecomputeWeights(keep_packed=any(target.reads_packed_weights for target in targets)),
            *parse_pipeline("convolve-phases"),
            *[layouts] * all(place.layout == ANY for place in shared),
            SelectKernels(tuple(map(str, shared)) if has_devices else listed),
            *parse_pipeline("convert-nn-to-linalg, fuse-elementwise, pack-windows, repeat-rows, sink-reductions"),
            *parse_pipeline("grow-in-place, bufferize"),
            *self._parsed(target.buffer_passes for target in targets),
            *parse_pipeline("plan-memory"),
            *self._parsed(target.final_passes for target in targets),
        ]

    def _parsed(self, pipelines: Iterable[str]) -> list[ModulePass]:
        """Each once, and with our `cpu` for the passes that have that option."""
        steps: Iterable[Any] = (step for text in dict.fromkeys(pipelines) for step in parse_pipeline(text))
        return [replace(step, cpu=self.cpu) if self.cpu and hasattr(step, "cpu") else step for step in steps]
