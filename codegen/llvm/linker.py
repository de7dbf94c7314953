"""From LLVM's ELF objects to an image, in which every address but those of imported functions is relative."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from netwright.runtime.images import Image
from netwright.support.errors import OwnFault

_SYMBOL_TABLE, _RELOCATIONS = 2, 4
_IS_WRITABLE, _IS_LOADED = 1, 2
_GLOBAL = 1

_X86, _ARM = 62, 183
_JUMPS = {_X86: bytes.fromhex("ff2502000000cccc"), _ARM: struct.pack("<2I", 0x58000050, 0xD61F0200)}
"""To the address in the eight bytes that follow: `jmp [rip + 2]`, and `ldr x16, .+8; br x16`."""
_RELATIVE_WORDS = {_X86: (2, 4), _ARM: (261,)}
"""PC32 and PLT32, and PREL32."""
_PAGE, _JUMP26, _CALL26 = 275, 282, 283
_LOW_12_SHIFTS = {277: 0, 278: 0, 284: 1, 285: 2, 286: 3, 299: 4}
"""For ARM's add, and its loads of 1 to 16 bytes, which count an offset within a page in their own size."""


class _Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int

    def read(self, file: bytes) -> bytes:
        return file[self.offset : self.offset + self.size]


class _Symbol(NamedTuple):
    name: str
    is_global: bool
    address: int | None


def _sections(file: bytes) -> list[_Section]:
    (start,), (size, count) = struct.unpack_from("<Q", file, 40), struct.unpack_from("<2H", file, 58)
    return [_Section(*row) for row in struct.iter_unpack("<2I4Q2I2Q", file[start : start + size * count])]


def _symbols(file: bytes, sections: list[_Section]) -> Iterator[tuple[str, bool, int, int]]:
    """The name, whether it is global, the section or 0, and the offset in that."""
    table = next(section for section in sections if section.type == _SYMBOL_TABLE)
    names = sections[table.link].read(file)
    for name, info, _, section, offset, _ in struct.iter_unpack("<I2BH2Q", table.read(file)):
        yield names[name : names.index(0, name)].decode(), info >> 4 == _GLOBAL, section, offset


def _append(code: bytearray, data: bytes, alignment: int) -> int:
    code += bytes(-len(code) % max(alignment, 1)) + data
    return len(code) - len(data)


def _relocated(word: int, machine: int, kind: int, place: int, target: int) -> int:
    if kind in _RELATIVE_WORDS[machine]:
        return (target - place) % 2**32
    if machine == _ARM and kind in (_JUMP26, _CALL26) and abs(target - place) < 2**27:
        return word | ((target - place) >> 2) % 2**26
    if machine == _ARM and kind == _PAGE:
        high, low = divmod(((target >> 12) - (place >> 12)) % 2**21, 4)
        return word | low << 29 | high << 5
    if machine == _ARM and kind in _LOW_12_SHIFTS:
        return word | (target % 2**12 >> _LOW_12_SHIFTS[kind]) << 10
    raise OwnFault(f"native code needs a relocation of type {kind}, which cannot be made relative")


class _Object:
    """Its sections are appended to `code`."""

    def __init__(self, file: bytes, code: bytearray) -> None:
        self.file, self.sections, (self.machine,) = file, _sections(file), struct.unpack_from("<H", file, 18)
        loaded = {index: section for index, section in enumerate(self.sections) if section.flags & _IS_LOADED}
        if any(section.flags & _IS_WRITABLE and section.size for section in loaded.values()):
            raise OwnFault("native code can have no variables, and no constants that hold addresses")
        self.starts = {index: _append(code, each.read(file), each.alignment) for index, each in loaded.items()}
        self.symbols = [
            _Symbol(name, is_global, self.starts[section] + offset if section in self.starts else None)
            for name, is_global, section, offset in _symbols(file, self.sections)
        ]

    def relocate(self, code: bytearray, addresses: dict[str, int]) -> None:
        for table in (x for x in self.sections if x.type == _RELOCATIONS and x.info in self.starts):
            for offset, kind, index, addend in struct.iter_unpack("<Q2Iq", table.read(self.file)):
                name, _, address = self.symbols[index]
                place, target = self.starts[table.info] + offset, addresses[name] if address is None else address
                (word,) = struct.unpack_from("<I", code, place)
                struct.pack_into("<I", code, place, _relocated(word, self.machine, kind, place, target + addend))


def link(*files: bytes) -> Image:
    """A function that none of them defines is imported."""
    code = bytearray()
    objects = [_Object(file, code) for file in files]
    symbols = [symbol for each in objects for symbol in each.symbols if symbol.is_global]
    exports = {name: address for name, _, address in symbols if address is not None}
    undefined = sorted({symbol.name for symbol in symbols} - exports.keys())
    jumps = {name: _append(code, _JUMPS[objects[0].machine] + bytes(8), 16) for name in undefined}
    for each in objects:
        each.relocate(code, exports | jumps)
    return Image(bytes(code), tuple(exports.items()), tuple((name, start + 8) for name, start in jumps.items()))
