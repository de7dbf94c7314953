"""Passes from the linalg ops that are placed on x86 or arm to vector loops, which LLVM compiles."""
