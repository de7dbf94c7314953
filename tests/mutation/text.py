"""Changes to a text. Most keep it close to its grammar, so that they get past the parser."""

import re

NUMBERS = [0, 0, 1, 1, 2, 3, 4, 5, 7, 8, -1, -1, -2, -3, 33, 255, 65536, 10**9, 2**31, 2**62, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 1e-30, 1e30, float("inf"), float("-inf"), float("nan")]

_KINDS = {
    "string": r'"[^"\n]*"',
    "value": r"%[\w#]+",
    "type": r"(?:tensor|memref|vector)<(?:[^<>\n]|<[^<>\n]*>)*>",
    "element": r"(?<![a-wyzA-Z_])(?:b?f16|f32|f64|u?i(?:1|8|16|32|64)|index|float|double|bool|u?int\d+)\b",
    "op": r"\b[a-z]+\.[a-z_0-9]+\b|\b[A-Z][a-z]\w+(?= ?[(<])",
    "float": r"-?\d+\.\d+(?:e[-+]?\d+)?",
    "integer": r"(?<![\w.%#])-?\d+(?![\d.])|(?<=[\dx?]x)\d+",
    "size": r"\?|(?<=<)\d+(?=x)|\b[A-Z]\b|\bd\d\b",
    "list": r"\[[^\[\]\n]*\]",
    "entry": r"[\w.]+ ?= ?(?:\[[^\[\]\n]*\]|\"[^\"\n]*\"|array<[^>]*>|[-\w.]+(?: : \w+)?)",
    "word": r"\b[A-Za-z_]\w*",
    "mark": r"[^\w\s]",
}
_ODD = {
    "string": ['""', '"\\00"', '"a\\0Ab"', '"\\FF"', '"é\'"', '"../x"', "0", "[]", "unit"],
    "type": ["f32", "index", "tensor<*xf32>", "tensor<f32>", "memref<f32>", "tensor<0xf32>", "memref<*xf32>", "none"],
    "element": ["i1", "i4", "i8", "ui8", "i32", "i64", "i128", "f16", "bf16", "f32", "f64", "f8E5M2", "index"],
    "float": ["0.0", "-0.0", "-1.0", "1.0e30", "1.0e999", "1.0e-45", "0x7FC00000", "inf", "1"],
    "integer": [*map(str, NUMBERS), str(2**64), "1.5", "true", "N"],
    "size": ["?", "0", "1", "N", "N*N", "N - 9", "floordiv(N, 0)", "-N", "d0 * 2", "d0 - 1", "d0 mod 2", "d9", "s0"],
    "list": ["[]", "[0]", "[-1]", "[[]]", '["a"]', "[0, 0]"],
}
_VALUES = ["0", "-1", "1.5", "true", '"a"', "[]", "[1]", '["a"]', "{}", "unit", "f32", "array<i64>", "array<i32: 1>"]


def mutated(text, rng, donors=()):
    """With one change, or now and then a few. `donors` are other texts, which lend their tokens."""
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        change = rng.choices([_token, _everywhere, _items, _entry, _lines, _cut], [10, 4, 3, 3, 2, 1])[0]
        text = change(text, rng, donors) if text else text
    return text


def _pick(text, rng, kinds):
    for kind in rng.sample(kinds, len(kinds)):
        if matches := list(re.finditer(_KINDS[kind], text)):
            return kind, rng.choice(matches)
    return "mark", re.match("", text)


def _another(kind, text, rng, donors):
    if kind in _ODD and rng.random() < 0.6:
        return rng.choice(_ODD[kind])
    source = rng.choice(donors) if donors and kind != "value" and rng.random() < 0.5 else text
    return rng.choice(re.findall(_KINDS[kind], source) or [""])


def _with(text, match, new):
    return text[: match.start()] + new + text[match.end() :]


def _token(text, rng, donors):
    kind, match = _pick(text, rng, [*_KINDS, "integer", "integer", "value", "op"])
    return _with(text, match, _another(kind, text, rng, donors))


def _everywhere(text, rng, donors):
    """A type is written at each use, and a change to one of them would only be a mismatch."""
    kind, match = _pick(text, rng, ["type", "type", "element", "integer", "size"])
    old = match[0]
    new = _token(old, rng, ()) if kind == "type" and rng.random() < 0.7 else _another(kind, text, rng, donors)
    return re.sub(_KINDS[kind], lambda each: new if each[0] == old else each[0], text)


def _items(text, rng, donors):
    """Drop, repeat or move an item between commas."""
    matches = list(re.finditer(r"(?<=[(\[{<:])[^()\[\]{}\n]+(?=[)\]}>])|%\w+(?:, %\w+)*", text))
    if not matches:
        return text
    match = rng.choice(matches)
    return _with(text, match, ",".join(rearranged(match[0].split(","), rng)))


def _entry(text, rng, donors):
    """Give an attribute a value of another kind, or add one."""
    kind, match = _pick(text, rng, ["entry"])
    if rng.random() < 0.6:
        return _with(text, match, f"{match[0].partition('=')[0]}= {rng.choice(_VALUES)}")
    return _with(text, match, f"{match[0]}, {_another(kind, text, rng, donors)}")


def _lines(text, rng, donors):
    return "\n".join(rearranged(text.split("\n"), rng))


def _cut(text, rng, donors):
    start = rng.randrange(len(text))
    end = start + rng.choice([1, 2, 10, len(text)])
    return text[:start] + text[start:end] * rng.choice([0, 0, 2, 200 if end - start < 3 else 2]) + text[end:]


def rearranged(items, rng):
    items = list(items)
    if items:
        item = items.pop(rng.randrange(len(items)))
        for _ in range(rng.choice([0, 0, 1, 2])):
            items.insert(rng.randint(0, len(items)), item)
    return items


def mutated_bytes(data, rng):
    if (words := re.findall(rb"[A-Za-z_]{2,}", data)) and rng.random() < 0.2:
        word = rng.choice(words)
        return data.replace(word, rng.choice([b"\xff", b"\0", b'"']) + word[1:])
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(data) or 1)
        new = rng.choice([b"", b"\0", b"\xff", b"\xff" * 9 + b"\1", rng.randbytes(1), bytes([rng.randrange(20)])])
        data[at : at + rng.choice([0, 1, 1, 1, 1, 4])] = new
    return bytes(data)


def mutated_json(value, rng):
    """With one value, at any depth, replaced or dropped."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice([None, True, "", "a", "object", "int8", "../a", 1.5, [], {}, [value], *NUMBERS[::2]])
    copy, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value, list) and rng.random() < 0.3:
        return rearranged(value, rng)
    if rng.random() < 0.1:
        del copy[key]
    else:
        copy[key] = mutated_json(value[key], rng)
    return copy
