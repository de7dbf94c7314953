"""Seeded `linalg.generic`s, with all kinds of subscripts and bodies, and `arith.constant`s."""

from random import Random

import numpy as np

from tests.mlir.runner import Buffer, Case

OPS = {
    "f32": ["addf", "subf", "mulf", "maximumf", "minimumf"],
    "i8": ["addi", "subi", "muli", "maxsi", "minui", "xori"],
}
CONSTANTS = {
    "i1": ["1", "0"],
    "i8": ["255", "-128"],
    "i64": ["18446744073709551615", "9007199254740993"],
    "f16": ["0.1", "0xFC00"],
    "bf16": ["0.1"],
    "f32": ["0.1", "-0.0", "0x7FC00000", "1.0e-45"],
    "f64": ["0.1", "0x7FF0000000000000"],
}


def _subscript(random, loop, extents):
    """Its text, and the size of the axis."""
    size, other = extents[loop], random.randrange(len(extents))
    rare = [
        (f"d{loop} * 2 + 1", 2 * size),
        (f"{size - 1} - d{loop}", size + 1),
        (f"d{loop} + d{other}", size + extents[other]),
        (f"d{other}", extents[other]),
        ("1", 2),
    ]
    return random.choice(rare) if random.random() < 0.2 else (f"d{loop}", size)


def _body(random, type, reduces):
    """Floats stay small integers, so that no order of a sum rounds."""
    add, _, multiply, *_ = ops = OPS[type]
    if reduces and random.random() < 0.5:
        return f"%t = arith.{multiply} %p, %q : {type}\n%y = arith.{add} %t, %old : {type}"
    values = ["%p", "%q", "%k", *["%old"] * (not reduces)]
    first, second = (random.choice(ops) for _ in "12")
    last = random.choice([op for op in ops if op != "mulf" or not reduces])
    return f"""%k = arith.constant {"2.0" if type == "f32" else 2} : {type}
        %s = arith.{first} {", ".join(random.choices(values, k=2))} : {type}
        %t = arith.{second} {", ".join(random.sample(["%s", random.choice(values)], 2))} : {type}
        %y = arith.{last} {", ".join(random.sample(["%t", "%old" if reduces else "%q"], 2))} : {type}"""


def nest(seed):
    random, numbers = Random(seed), np.random.default_rng(seed)
    type, extents = random.choice(["f32", "f32", "i8"]), random.choices([1, 2, 3, 9], k=random.randint(1, 4))
    loops = range(len(extents))
    kept = random.sample(loops, random.randint(0, len(loops)))
    summed = [loop for loop in loops if loop not in kept]
    first = [*summed, *random.sample(kept, random.randint(0, len(kept)))]
    reads = [
        [(f"d{loop}", extents[loop]) for loop in random.sample(first, len(first))],
        [_subscript(random, loop, extents) for loop in random.sample(loops, len(loops)) if random.random() < 0.8],
        [(f"d{loop}", extents[loop]) for loop in kept],
    ]
    *inputs, output = (Buffer.of(type, numbers.choice([-3, -2, 1, 5], [size for _, size in read])) for read in reads)
    counters = ", ".join(f"d{loop}" for loop in loops)
    maps = ", ".join(f"affine_map<({counters}) -> ({', '.join(text for text, _ in read)})>" for read in reads)
    kinds = ", ".join('"parallel"' if loop in kept else '"reduction"' for loop in loops)
    fill = f"""%first = arith.constant {random.choice("01")}{".0" * (type == "f32")} : {type}
        linalg.fill ins(%first : {type}) outs(%out : {output.type})"""
    text = f"""{fill * (random.random() < 0.5)}
        linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
            ins(%a0, %a1 : {inputs[0].type}, {inputs[1].type}) outs(%out : {output.type}) attrs = {{PLACE}} {{
        ^bb0(%p: {type}, %q: {type}, %old: {type}):
          {_body(random, type, bool(summed))}
          linalg.yield %y : {type}
        }}"""
    return Case(f"nest {seed}", text, inputs, output)


def _constant(type, literal):
    output = Buffer.of(type, [1, 1])
    text = f"%k = arith.constant {literal} : {type}\nlinalg.fill {{PLACE}} ins(%k : {type}) outs(%out : {output.type})"
    return Case(f"{literal} : {type}", text, [], output)


def cases():
    yield from map(nest, range(12))
    yield from (_constant(type, literal) for type, literals in CONSTANTS.items() for literal in literals)
