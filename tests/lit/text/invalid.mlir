// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @a_stated_size_still_counts(%x: tensor<?x4xf32>) {
  // expected-error @+1 {{'nn.relu': the result is tensor<?x4xf32, #nn.sizes<x_0>>, not}}
  %y = nn.relu %x : tensor<?x5xf32>
  return
}

// -----
// expected-error @+1 {{undefined symbol alias '#nowhere'}}
func.func private @f() loc(#nowhere)

// -----
func.func private @f() loc(#circle)
// expected-error @+1 {{undefined symbol alias '#circle'}}
#circle = loc("name"(#circle))

// -----
func.func @one_path_skips_the_definition(%c: i1) -> i1 {
  cf.cond_br %c, ^defines, ^uses
^defines:
  %x = arith.andi %c, %c : i1
  cf.br ^uses
^uses:
  // expected-error @+1 {{operand 0 is used before it is defined}}
  return %x : i1
}

// -----
func.func @branch(%c: i1) {
  // expected-error @+1 {{it passes (i1) to a block that takes (f32)}}
  cf.br ^next(%c : i1)
^next(%x: f32):
  return
}

// -----
func.func @subscripts(%m: memref<2x2xf32>) {
  // expected-error @+1 {{it needs one index for each axis}}
  %x = affine.load %m[0] : memref<2x2xf32>
  return
}

// -----
func.func @divisor(%i: index) {
  // expected-error @+1 {{must be positive}}
  %x = affine.apply affine_map<(d0) -> (d0 mod 0)>(%i)
  return
}
