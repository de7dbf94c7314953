// RUN: netwright-opt %s -p fuse-rope | filecheck %s
// RUN: netwright-opt %s -p optimize | filecheck %s
// RUN: %check-numbers %s fuse-rope optimize,lower

!rows = tensor<?x4xf32, #nn.sizes<N>>

// CHECK-LABEL: @as_in_llama
// CHECK-NEXT: %[[Y:.*]] = rope.rotate %x, %cos, %sin
// CHECK-NEXT: func.return %[[Y]]
func.func @as_in_llama(%x: !rows, %cos: tensor<4xf32>, %sin: !rows) -> !rows {
  %low = nn.slice %x {starts = [0, 0], sizes = [N, 2]}
  %high = nn.slice %x {starts = [0, 2], sizes = [N, 2]}
  %minus = nn.neg %high
  %turned = nn.concat %minus, %low {axis = 1}
  %a = nn.mul %x, %cos
  %b = nn.mul %turned, %sin
  %y = nn.add %a, %b
  func.return %y : !rows
}

// CHECK-LABEL: @in_another_order
// CHECK-NEXT: rope.rotate %x, %cos, %sin
func.func @in_another_order(%x: !rows, %cos: tensor<4xf32>, %sin: !rows) -> !rows {
  %low = nn.slice %x {starts = [0, 0], sizes = [N, 2]}
  %high = nn.slice %x {starts = [0, 2], sizes = [N, 2]}
  %minus = nn.neg %high
  %turned = nn.concat %minus, %low {axis = 1}
  %a = nn.mul %cos, %x
  %b = nn.mul %sin, %turned
  %y = nn.add %b, %a
  func.return %y : !rows
}

// CHECK-LABEL: @keeps_slices_that_overlap
// CHECK-NOT: rope.rotate
func.func @keeps_slices_that_overlap(%x: !rows, %cos: tensor<4xf32>, %sin: !rows) -> !rows {
  %low = nn.slice %x {starts = [0, 0], sizes = [N, 2]}
  %high = nn.slice %x {starts = [0, 1], sizes = [N, 2]}
  %minus = nn.neg %high
  %turned = nn.concat %minus, %low {axis = 1}
  %a = nn.mul %x, %cos
  %b = nn.mul %turned, %sin
  %y = nn.add %a, %b
  func.return %y : !rows
}

// CHECK-LABEL: @keeps_halves_of_two_tensors
// CHECK-NOT: rope.rotate
func.func @keeps_halves_of_two_tensors(%x: !rows, %cos: tensor<4xf32>, %sin: !rows) -> !rows {
  %low = nn.slice %sin {starts = [0, 0], sizes = [N, 2]}
  %high = nn.slice %x {starts = [0, 2], sizes = [N, 2]}
  %minus = nn.neg %high
  %turned = nn.concat %minus, %low {axis = 1}
  %a = nn.mul %x, %cos
  %b = nn.mul %turned, %sin
  %y = nn.add %a, %b
  func.return %y : !rows
}
