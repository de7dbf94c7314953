// RUN: netwright-opt %s -p lower -o %t.mlir && filecheck %s --check-prefix=LOWER < %t.mlir
// RUN: netwright run %t.mlir --entry fc | filecheck %s --check-prefix=FC
// RUN: netwright run %t.mlir --entry reshape | filecheck %s --check-prefix=RESHAPE
// RUN: %check-numbers %s lower lower-to-loops 'lower{places=host/f64}'

// LOWER-LABEL: @fc(
// LOWER: linalg.generic {{.*}}"reduction"{{.*}} {nw.place = "host/f32/any"}

// FC: output0: float32[1, 10, 20]
// FC-NEXT: [ 49400., 49591., 49782.,
func.func @fc() -> tensor<1x10x20xf32> {
  %0 = nn.iota {shape = [1, 10, 20]}
  %1 = nn.iota {shape = [20, 20]}
  %2 = nn.iota {shape = [20]}
  %x = nn.cast %0 {to = f32}
  %w = nn.cast %1 {to = f32}
  %b = nn.cast %2 {to = f32}
  %y = nn.fc %x, %w, %b {in_num_col_dims = 2}
  return %y : tensor<1x10x20xf32>
}

// A reshape is a view: no nest and no copy.
// LOWER-LABEL: @reshape(
// LOWER: arith.sitofp
// LOWER-NOT: linalg.{{generic|copy}}
// LOWER: %[[Y:.*]] = memref.expand_shape {{.*}} into memref<12x3xf32>
// LOWER-NOT: linalg.
// LOWER: return %[[Y]]

// RESHAPE: output0: float32[12, 3]
// RESHAPE-NEXT: [ 0., 1., 2.],
// RESHAPE-NEXT: [ 3., 4., 5.],
// RESHAPE: [33., 34., 35.]]
func.func @reshape() -> tensor<12x3xf32> {
  %0 = nn.iota {shape = [3, 2, 2, 3]}
  %x = nn.cast %0 {to = f32}
  %y = nn.reshape %x {shape = [12, 3]}
  return %y : tensor<12x3xf32>
}
