// RUN: netwright-opt %s -p eliminate-concats | filecheck %s
// RUN: %check-numbers %s eliminate-concats

// CHECK-LABEL: @nested_with_an_empty_part(
// CHECK-NEXT: %y = nn.concat %z, %x, %z, %x {axis = 1}
// CHECK-NEXT: return %y :
func.func @nested_with_an_empty_part(%x: tensor<?x2xf32, #nn.sizes<N>>, %z: tensor<?x1xf32, #nn.sizes<N>>, %none: tensor<?x0xf32, #nn.sizes<N>>)
    -> tensor<?x6xf32, #nn.sizes<N>> {
  %a = nn.concat %x, %z {axis = 1}
  %b = nn.concat %none, %a, %x {axis = 1}
  %y = nn.concat %z, %b {axis = 1}
  return %y : tensor<?x6xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @split_and_joined(
// CHECK-NEXT: return %x :
func.func @split_and_joined(%x: tensor<?x5xf32, #nn.sizes<N>>) -> tensor<?x5xf32, #nn.sizes<N>> {
  %a = nn.slice %x {starts = [0, 0], sizes = [N, 2]}
  %b = nn.slice %x {starts = [0, 2], sizes = [N, 3]}
  %y = nn.concat %a, %b {axis = 1}
  return %y : tensor<?x5xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @strided_neighbours_beside_another_part(
// CHECK-NEXT: %y = nn.slice %x {starts = [0], sizes = [4], steps = [2]}
// CHECK-NEXT: %[[A:.*]] = nn.concat %x, %y {axis = 0}
// CHECK-NEXT: return %[[A]] :
func.func @strided_neighbours_beside_another_part(%x: tensor<9xf32>) -> tensor<13xf32> {
  %a = nn.slice %x {starts = [0], sizes = [2], steps = [2]}
  %b = nn.slice %x {starts = [4], sizes = [2], steps = [2]}
  %y = nn.concat %x, %a, %b {axis = 0}
  return %y : tensor<13xf32>
}

// CHECK-LABEL: @two_paddings(
// CHECK-NEXT: %y = nn.pad %x, %v {low = [3], high = [N]}
// CHECK-NEXT: return %y :
func.func @two_paddings(%x: tensor<?xf32, #nn.sizes<N>>, %v: tensor<f32>) -> tensor<?xf32, #nn.sizes<2*N + 3>> {
  %a = nn.pad %x, %v {low = [1], high = [0]}
  %y = nn.pad %a, %v {low = [2], high = [N]}
  return %y : tensor<?xf32, #nn.sizes<2*N + 3>>
}

// CHECK-LABEL: @keeps_halves_that_change_places(
// CHECK-NEXT: %a = nn.slice %x {starts = [0, 0], sizes = [2, 2]}
// CHECK-NEXT: %b = nn.slice %x {starts = [0, 2], sizes = [2, 2]}
// CHECK-NEXT: %swapped = nn.concat %b, %a {axis = 1}
// CHECK-NEXT: %stacked = nn.concat %a, %b {axis = 0}
// CHECK-NEXT: return %swapped, %stacked :
func.func @keeps_halves_that_change_places(%x: tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<4x2xf32>) {
  %a = nn.slice %x {starts = [0, 0], sizes = [2, 2]}
  %b = nn.slice %x {starts = [0, 2], sizes = [2, 2]}
  %swapped = nn.concat %b, %a {axis = 1}
  %stacked = nn.concat %a, %b {axis = 0}
  return %swapped, %stacked : tensor<2x4xf32>, tensor<4x2xf32>
}

// CHECK-LABEL: @keeps_another_axis_and_a_shared_part(
// CHECK-NEXT: %a = nn.concat %x, %x {axis = 0}
// CHECK-NEXT: %b = nn.concat %a, %a {axis = 1}
// CHECK-NEXT: %y = nn.concat %b, %b {axis = 1}
// CHECK-NEXT: return %y :
func.func @keeps_another_axis_and_a_shared_part(%x: tensor<2x2xf32>) -> tensor<4x8xf32> {
  %a = nn.concat %x, %x {axis = 0}
  %b = nn.concat %a, %a {axis = 1}
  %y = nn.concat %b, %b {axis = 1}
  return %y : tensor<4x8xf32>
}

// CHECK-LABEL: @keeps_paddings_of_two_values(
// CHECK-NEXT: %plus = nn.constant
// CHECK-NEXT: %minus = nn.constant
// CHECK-NEXT: %a = nn.pad %x, %plus {low = [1], high = [0]}
// CHECK-NEXT: %y = nn.pad %a, %minus {low = [1], high = [0]}
// CHECK-NEXT: return %y :
func.func @keeps_paddings_of_two_values(%x: tensor<3xf32>) -> tensor<5xf32> {
  %plus = nn.constant 0.0 : tensor<f32>
  %minus = nn.constant -0.0 : tensor<f32>
  %a = nn.pad %x, %plus {low = [1], high = [0]}
  %y = nn.pad %a, %minus {low = [1], high = [0]}
  return %y : tensor<5xf32>
}
