// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

!heads = tensor<?x2x4xf32, #nn.sizes<S>>

// Two layers share one function. It reads and writes through the transposes, and computes the mask block by block.
// CHECK-LABEL: @causal(
// CHECK-NOT: xi1>
// CHECK: func.call @attention(
// CHECK-NOT: xi1>
// CHECK: func.call @attention(
func.func @causal(%x: !heads) -> !heads {
  %keys = nn.iota {shape = [1, S]}
  %rows = nn.iota {shape = [S, 1]}
  %seen = nn.less_equal %keys, %rows
  %a = nn.transpose %x {perm = [1, 0, 2]}
  %b = nn.attention %a, %a, %a, %seen
  %c = nn.transpose %b {perm = [1, 0, 2]}
  %r = nn.relu %c
  %d = nn.transpose %r {perm = [1, 0, 2]}
  %e = nn.attention %d, %d, %d, %seen
  %y = nn.transpose %e {perm = [1, 0, 2]}
  return %y : !heads
}

// The last axis must be contiguous.
// CHECK-LABEL: @transposed_keys(
// CHECK: linalg.generic
// CHECK: func.call @attention_1(
func.func @transposed_keys(%q: tensor<3x4xf32>, %k: tensor<4x5xf32>, %wide: tensor<5x6xf32>) -> tensor<3x3xf32> {
  %t = nn.transpose %k {perm = [1, 0]}
  %v = nn.slice %wide {starts = [0, 0], sizes = [5, 3], steps = [1, 2]}
  %y = nn.attention %q, %t, %v
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @mask_repeats_the_rest(
func.func @mask_repeats_the_rest(%q: tensor<1x4xf32>, %k: tensor<1x4xf32>, %v: tensor<2x1x5x1xf32>, %m: tensor<3x2x5xf32>) -> tensor<2x3x2x1xf32> {
  %y = nn.attention %q, %k, %v, %m {zero_rows = "masked"}
  return %y : tensor<2x3x2x1xf32>
}

// CHECK-LABEL: @capped(
func.func @capped(%x: tensor<3x4xf32>, %m: tensor<3xf32>) -> tensor<3x4xf32> {
  %y = nn.attention %x, %x, %x, %m {softcap = 0.5}
  return %y : tensor<3x4xf32>
}

// CHECK-LABEL: func.func private @attention(
// CHECK: scf.for
// CHECK: arith.cmpi sle
// CHECK: math.exp
// CHECK: scf.for
// CHECK: arith.cmpi sle
// CHECK: scf.if
// CHECK: math.exp
