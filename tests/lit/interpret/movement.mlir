// RUN: netwright run %s --backend reference | filecheck %s
// RUN: netwright-opt %s -p lower | netwright run - | filecheck %s
// RUN: netwright-opt %s -p lower-to-loops | netwright run - | filecheck %s

func.func @main() -> (
    tensor<3x2xi64> {nw.name = "transposed"},
    tensor<6xi64> {nw.name = "flat"},
    tensor<3xi64> {nw.name = "backwards"},
    tensor<12xi64> {nw.name = "joined"},
    tensor<3x4xi64> {nw.name = "padded"},
    tensor<2x2xi64> {nw.name = "gathered"},
    tensor<1x1xi64> {nw.name = "unsqueezed"},
    tensor<2x3xi64> {nw.name = "repeated"}) {
  %x = nn.iota {shape = [2, 3]}
  %transposed = nn.transpose %x {perm = [1, 0]}
  // CHECK-LABEL: transposed: int64[3, 2]
  // CHECK-NEXT{LITERAL}: [[0, 3],
  // CHECK-NEXT: [1, 4],
  // CHECK-NEXT: [2, 5]]
  %flat = nn.reshape %transposed {shape = [-1]}
  // CHECK-LABEL: flat: int64[6]
  // CHECK-NEXT: [0, 3, 1, 4, 2, 5]
  %backwards = nn.slice %flat {starts = [4], sizes = [3], steps = [-2]}
  // CHECK-LABEL: backwards: int64[3]
  // CHECK-NEXT: [2, 1, 0]
  %joined = nn.concat %backwards, %flat, %backwards {axis = 0}
  // CHECK-LABEL: joined: int64[12]
  // CHECK-NEXT: [2, 1, 0, 0, 3, 1, 4, 2, 5, 2, 1, 0]
  %nine = nn.constant 9 : tensor<i64>
  %padded = nn.pad %x, %nine {low = [1, 0], high = [0, 1]}
  // CHECK-LABEL: padded: int64[3, 4]
  // CHECK-NEXT{LITERAL}: [[9, 9, 9, 9],
  // CHECK-NEXT: [0, 1, 2, 9],
  // CHECK-NEXT: [3, 4, 5, 9]]
  %indices = nn.constant [-1, 0] : tensor<2xi32>
  %gathered = nn.gather %x, %indices {axis = 1}
  // CHECK-LABEL: gathered: int64[2, 2]
  // CHECK-NEXT{LITERAL}: [[2, 0],
  // CHECK-NEXT: [5, 3]]
  %total = nn.reduce_sum %x {axes = [0, 1]}
  %unsqueezed = nn.reshape %total {shape = [1, 1]}
  // CHECK-LABEL: unsqueezed: int64[1, 1]
  // CHECK-NEXT{LITERAL}: [[15]]
  %repeated = nn.broadcast %backwards {shape = [2, 3]}
  // CHECK-LABEL: repeated: int64[2, 3]
  // CHECK-NEXT{LITERAL}: [[2, 1, 0],
  // CHECK-NEXT: [2, 1, 0]]
  return %transposed, %flat, %backwards, %joined, %padded, %gathered, %unsqueezed, %repeated
    : tensor<3x2xi64>, tensor<6xi64>, tensor<3xi64>, tensor<12xi64>, tensor<3x4xi64>, tensor<2x2xi64>, tensor<1x1xi64>, tensor<2x3xi64>
}
