"""Passes from the nests that are placed on x86 or arm to vector loops, which LLVM compiles."""
