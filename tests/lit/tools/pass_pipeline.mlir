// RUN: netwright-opt %s --pass-pipeline='builtin.module(func.func(cse, canonicalize))' | filecheck %s --check-prefixes=OUTER,INNER-KEPT
// RUN: netwright-opt %s -pass-pipeline='any( builtin.module(any(optimize{ inference=true })) )' | filecheck %s --check-prefixes=OUTER-KEPT,INNER
// RUN: netwright-opt -cse %s --optimize="inference=true" -split-input-file | filecheck %s --check-prefixes=OUTER,INNER
// RUN: not netwright-opt %s -p 'func.func(scf.for(cse))' 2>&1 | filecheck %s --check-prefix=LOOP
// RUN: not netwright-opt %s -p 'func.func(cse' 2>&1 | filecheck %s --check-prefix=OPEN
// RUN: not netwright-opt %s -fuse-gleu 2>&1 | filecheck %s --check-prefix=TYPO

// LOOP: error: passes nest only in ops that are isolated from above, and 'scf.for' is none
// OPEN: error: cannot read the pipeline 'func.func(cse': expected ')' to close 'func.func('
// TYPO: error: unknown flag or pass '-fuse-gleu'; did you mean '--fuse-gelu'?

// OUTER: @first
// OUTER-NEXT: return %x
// OUTER-KEPT: @first
// OUTER-KEPT-NEXT: nn.reshape
func.func @first(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = nn.reshape %x {shape = [4]}
  return %y : tensor<4xf32>
}

// INNER: @inner
// INNER-NEXT: return %x
// INNER-KEPT: @inner
// INNER-KEPT-NEXT: nn.reshape
module {
  func.func @inner(%x: tensor<4xf32>) -> tensor<4xf32> {
    %y = nn.reshape %x {shape = [4]}
    return %y : tensor<4xf32>
  }
}

// OUTER: @last
func.func private @last()
