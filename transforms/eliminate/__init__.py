"""Passes that remove work which changes nothing."""

PASSES = {
    "canonicalize": "canonicalize:Canonicalize",
    "cse": "cse:Cse",
    "dce": "dce:Dce",
    "prune-control-edges": "control_edges:PruneControlEdges",
    "remove-asserts": "asserts:RemoveAsserts",
}
