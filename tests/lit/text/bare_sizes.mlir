// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s -p optimize,lower --verify-numerics -o /dev/null

// CHECK-LABEL: @main(%x: tensor<?x4xf32, #nn.sizes<x_0>>, %y: tensor<?x4xf32, #nn.sizes<y_0>>) -> (tensor<?x4xf32, #nn.sizes<x_0 + y_0>>, tensor<4xf32>)
// CHECK: nn.add %a, %y : tensor<?x4xf32, #nn.sizes<broadcast(x_0, y_0)>>
func.func @main(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>) -> (tensor<?x4xf32>, tensor<?xf32>) {
  %a = nn.relu %x
  %b = "nn.add"(%a, %y) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %c = nn.concat %a, %y {axis = 0} : tensor<?x4xf32>
  %d = nn.reduce_sum %b {axes = [0]} : tensor<?xf32>
  return %c, %d : tensor<?x4xf32>, tensor<?xf32>
}

// CHECK-LABEL: @grows
// CHECK: new_sizes = [all_0]
func.func @grows(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = nn.loop %x {trips = [2], counter = [i]} body(%all: tensor<?xf32>) {
    %more = nn.concat %all, %x {axis = 0}
    nn.yield %more
  }
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @loops_have_no_names(%x: tensor<?xf32>) -> tensor<?xf32>
func.func @loops_have_no_names(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = linalg.add ins(%x, %x : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @calls
// CHECK: func.call @later(%x) : (tensor<3xf32>) -> tensor<6xf32>
// CHECK-NEXT: nn.neg %y : tensor<6xf32>
// CHECK-NEXT: func.call @grows(%z) : (tensor<6xf32>) -> tensor<?xf32, #nn.sizes<w_0>>
func.func @calls(%x: tensor<3xf32>) -> tensor<?xf32> {
  %y = func.call @later(%x) : (tensor<3xf32>) -> tensor<?xf32>
  %z = nn.neg %y
  %w = func.call @grows(%z) : (tensor<?xf32>) -> tensor<?xf32>
  return %w : tensor<?xf32>
}

func.func private @later(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = nn.concat %x, %x {axis = 0}
  return %y : tensor<?xf32>
}
