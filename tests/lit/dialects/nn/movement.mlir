// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @reshape(
func.func @reshape(%x: tensor<?x4x6xf32, #nn.sizes<N>>, %empty: tensor<2x0xf32>, %one: tensor<1x1xf32>) {
  // CHECK-NEXT: %copied = nn.reshape %x {shape = [0, -1]} : tensor<?x24xf32, #nn.sizes<N>>
  %copied = nn.reshape %x {shape = [0, -1]}
  // CHECK-NEXT: %rest = nn.reshape %x {shape = [-1, 8]} : tensor<?x8xf32, #nn.sizes<3*N>>
  %rest = nn.reshape %x {shape = [-1, 8]}
  // CHECK-NEXT: %named = nn.reshape %x {shape = [12, 2*N]} : tensor<12x?xf32, #nn.sizes<2*N>>
  %named = nn.reshape %x {shape = [12, 2*N]}
  // CHECK-NEXT: %zero = nn.reshape %empty {shape = [0, 5], allow_zero = true} : tensor<0x5xf32>
  %zero = nn.reshape %empty {shape = [0, 5], allow_zero = true}
  // CHECK-NEXT: %scalar = nn.reshape %one {shape = []} : tensor<f32>
  %scalar = nn.reshape %one {shape = []}
  return
}

// CHECK-LABEL: @others(
func.func @others(%x: tensor<?x4xf32, #nn.sizes<N>>, %y: tensor<?x4xf32, #nn.sizes<M>>, %v: tensor<f32>, %i: tensor<2x?xi32, #nn.sizes<M>>) {
  // CHECK-NEXT: %transposed = nn.transpose %x {perm = [1, 0]} : tensor<4x?xf32, #nn.sizes<N>>
  %transposed = nn.transpose %x {perm = [1, 0]}
  // CHECK-NEXT: %repeated = nn.broadcast %x {shape = [M, N, 4]} : tensor<?x?x4xf32, #nn.sizes<M, N>>
  %repeated = nn.broadcast %x {shape = [M, N, 4]}
  // CHECK-NEXT: %tail = nn.slice %x {starts = [1, 3], sizes = [N - 1, 2], steps = [1, -2]} : tensor<?x2xf32, #nn.sizes<N - 1>>
  %tail = nn.slice %x {starts = [1, 3], sizes = [N - 1, 2], steps = [1, -2]}
  // CHECK-NEXT: %nothing = nn.slice %x {starts = [0, 4], sizes = [N, 0]} : tensor<?x0xf32, #nn.sizes<N>>
  %nothing = nn.slice %x {starts = [0, 4], sizes = [N, 0]}
  // CHECK-NEXT: %joined = nn.concat %x, %y, %x {axis = 0} : tensor<?x4xf32, #nn.sizes<M + 2*N>>
  %joined = nn.concat %x, %y, %x {axis = 0}
  // CHECK-NEXT: %alone = nn.concat %x {axis = -1} : tensor<?x4xf32, #nn.sizes<N>>
  %alone = nn.concat %x {axis = -1}
  // CHECK-NEXT: %padded = nn.pad %x, %v {low = [1, 0], high = [M, 2]} : tensor<?x6xf32, #nn.sizes<M + N + 1>>
  %padded = nn.pad %x, %v {low = [1, 0], high = [M, 2]}
  // CHECK-NEXT: %rows = nn.gather %x, %i : tensor<2x?x4xf32, #nn.sizes<M>>
  %rows = nn.gather %x, %i
  // CHECK-NEXT: %columns = nn.gather %x, %i {axis = 1} : tensor<?x2x?xf32, #nn.sizes<N, M>>
  %columns = nn.gather %x, %i {axis = 1}
  return
}
