// RUN: netwright-opt %s -p eliminate-slices | filecheck %s
// RUN: %check-numbers %s eliminate-slices

// CHECK-LABEL: @reversal_of_a_strided_slice(
// CHECK-NEXT: %y = nn.slice %x {starts = [0, 5], sizes = [N, 3], steps = [1, -2]}
// CHECK-NEXT: return %y :
func.func @reversal_of_a_strided_slice(%x: tensor<?x9xf32, #nn.sizes<N>>) -> tensor<?x3xf32, #nn.sizes<N>> {
  %a = nn.slice %x {starts = [0, 1], sizes = [N, 4], steps = [1, 2]}
  %y = nn.slice %a {starts = [0, 2], sizes = [N, 3], steps = [1, -1]}
  return %y : tensor<?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @parts_of_a_concatenation(
// CHECK-NEXT: %b = nn.slice %z {starts = [3], sizes = [2], steps = [-2]}
// CHECK-NEXT: return %x, %b :
func.func @parts_of_a_concatenation(%x: tensor<?xf32, #nn.sizes<N>>, %z: tensor<4xf32>)
    -> (tensor<?xf32, #nn.sizes<N>>, tensor<2xf32>) {
  %all = nn.concat %x, %z {axis = 0}
  %a = nn.slice %all {starts = [0], sizes = [N]}
  %b = nn.slice %all {starts = [N + 3], sizes = [2], steps = [-2]}
  return %a, %b : tensor<?xf32, #nn.sizes<N>>, tensor<2xf32>
}

// CHECK-LABEL: @padding_cut_off_again(
// CHECK-NEXT: return %x :
func.func @padding_cut_off_again(%x: tensor<?x3xf32, #nn.sizes<N>>, %v: tensor<f32>)
    -> tensor<?x3xf32, #nn.sizes<N>> {
  %p = nn.pad %x, %v {low = [1, 2], high = [0, 1]}
  %y = nn.slice %p {starts = [1, 2], sizes = [N, 3]}
  return %y : tensor<?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @gathers_of_a_range(
// CHECK-NEXT: %a = nn.slice %x {starts = [0, 1], sizes = [2, 2]}
// CHECK-NEXT: %b = nn.reshape %x {shape = [2, 2, 2]}
// CHECK-NEXT: return %a, %b :
func.func @gathers_of_a_range(%x: tensor<2x4xf32>) -> (tensor<2x2xf32>, tensor<2x2x2xf32>) {
  %some = nn.constant [1, 2] : tensor<2xi64>
  %all = nn.constant [[0, 1], [2, 3]] : tensor<2x2xi64>
  %a = nn.gather %x, %some {axis = 1}
  %b = nn.gather %x, %all {axis = 1}
  return %a, %b : tensor<2x2xf32>, tensor<2x2x2xf32>
}

// Which part holds the first two elements depends on N.
// CHECK-LABEL: @keeps_a_slice_across_parts(
// CHECK-NEXT: %all = nn.concat %x, %z {axis = 0}
// CHECK-NEXT: %a = nn.slice %all {starts = [0], sizes = [2]}
// CHECK-NEXT: %b = nn.slice %all {starts = [N], sizes = [2], steps = [-1]}
// CHECK-NEXT: return %a, %b :
func.func @keeps_a_slice_across_parts(%x: tensor<?xf32, #nn.sizes<N>>, %z: tensor<4xf32>)
    -> (tensor<2xf32>, tensor<2xf32>) {
  %all = nn.concat %x, %z {axis = 0}
  %a = nn.slice %all {starts = [0], sizes = [2]}
  %b = nn.slice %all {starts = [N], sizes = [2], steps = [-1]}
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @keeps_a_slice_into_the_padding(
// CHECK-NEXT: %p = nn.pad %x, %v {low = [1], high = [1]}
// CHECK-NEXT: %y = nn.slice %p {starts = [2], sizes = [3]}
// CHECK-NEXT: return %y :
func.func @keeps_a_slice_into_the_padding(%x: tensor<3xf32>, %v: tensor<f32>) -> tensor<3xf32> {
  %p = nn.pad %x, %v {low = [1], high = [1]}
  %y = nn.slice %p {starts = [2], sizes = [3]}
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @keeps_other_gathers(
// CHECK-NEXT: %wrapping = nn.constant
// CHECK-NEXT: %falling = nn.constant
// CHECK-NEXT: %one = nn.constant
// CHECK-NEXT: %a = nn.gather %x, %wrapping
// CHECK-NEXT: %b = nn.gather %x, %falling
// CHECK-NEXT: %d = nn.gather %x, %one
// CHECK-NEXT: return %a, %b, %d :
func.func @keeps_other_gathers(%x: tensor<4xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<f32>) {
  %wrapping = nn.constant [-1, 0] : tensor<2xi64>
  %falling = nn.constant [2, 1] : tensor<2xi64>
  %one = nn.constant 1 : tensor<i64>
  %a = nn.gather %x, %wrapping
  %b = nn.gather %x, %falling
  %d = nn.gather %x, %one
  return %a, %b, %d : tensor<2xf32>, tensor<2xf32>, tensor<f32>
}
