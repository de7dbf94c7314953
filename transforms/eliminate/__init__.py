"""Passes that remove work which changes nothing."""

PASSES = {
    "canonicalize": "canonicalize:Canonicalize",
    "cse": "cse:Cse",
    "dce": "dce:Dce",
    "eliminate-broadcasts": "broadcasts:EliminateBroadcasts",
    "eliminate-casts": "casts:EliminateCasts",
    "eliminate-concats": "concats:EliminateConcats",
    "eliminate-constant-conditions": "conditions:EliminateConstantConditions",
    "eliminate-neutral-operands": "neutral:EliminateNeutralOperands",
    "eliminate-regrouping": "regrouping:EliminateRegrouping",
    "eliminate-reshapes": "reshapes:EliminateReshapes",
    "eliminate-slices": "slices:EliminateSlices",
    "eliminate-unit-axes": "unit_axes:EliminateUnitAxes",
    "prune-control-edges": "control_edges:PruneControlEdges",
    "remove-asserts": "asserts:RemoveAsserts",
    "sink-transposes": "transposes:SinkTransposes",
}
