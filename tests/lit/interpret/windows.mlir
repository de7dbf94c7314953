// RUN: netwright run %s --backend reference | filecheck %s
// RUN: netwright-opt %s -p lower | netwright run - | filecheck %s
// RUN: netwright-opt %s -p lower-to-loops | netwright run - | filecheck %s

func.func @main() -> (
    tensor<1x1x3xf32> {nw.name = "dilated"},
    tensor<4xi64> {nw.name = "groups"},
    tensor<1x1x1x1x1xi64> {nw.name = "volume"},
    tensor<1x1x3xf32> {nw.name = "maximum"},
    tensor<1x1x2xf32> {nw.name = "exclusive"},
    tensor<1x1x2xf32> {nw.name = "inclusive"},
    tensor<1x1x1xf32> {nw.name = "global"}) {
  // [0, 1, 2, 3, 4, 5, 0] under the taps [1, _, 10], at every second position.
  %x = nn.constant [[[1.0, 2.0, 3.0, 4.0, 5.0]]] : tensor<1x1x5xf32>
  %w = nn.constant [[[1.0, 10.0]]] : tensor<1x1x2xf32>
  %b = nn.constant 0.5 : tensor<1xf32>
  %dilated = nn.conv %x, %w, %b {strides = [2], dilations = [2], pads = [1, 1]}
  // CHECK-LABEL: dilated: float32[1, 1, 3]
  // CHECK-NEXT{LITERAL}: [[[20.5, 42.5,  4.5]]]
  // The filters read [0, 1], [0, 1], [2, 3] and [2, 3].
  %channels = nn.iota {shape = [1, 2, 1, 2]}
  %filters = nn.iota {shape = [4, 1, 1, 2]}
  %grouped = nn.conv %channels, %filters {groups = 2}
  %groups = nn.reshape %grouped {shape = [4]}
  // CHECK-LABEL: groups: int64[4]
  // CHECK-NEXT: [ 1,  3, 23, 33]
  // The sum of the squares up to 7.
  %cube = nn.iota {shape = [1, 1, 2, 2, 2]}
  %volume = nn.conv %cube, %cube
  // CHECK-LABEL: volume: int64[1, 1, 1, 1, 1]
  // CHECK-NEXT{LITERAL}: [[[[[140]]]]]

  %negative = nn.neg %x
  %maximum = nn.pool1d %negative {kind = "max", ksize = [2], strides = [2], pads = [1, 0]}
  // CHECK-LABEL: maximum: float32[1, 1, 3]
  // CHECK-NEXT{LITERAL}: [[[-1., -2., -4.]]]
  // The windows are [pad, 1, 2, 3] and [3, 4, 5, beyond]. What lies beyond the padding never counts.
  %exclusive = nn.pool1d %x {kind = "avg", ksize = [4], strides = [3], pads = [1, 0], ceil_mode = true}
  // CHECK-LABEL: exclusive: float32[1, 1, 2]
  // CHECK-NEXT{LITERAL}: [[[2., 4.]]]
  %inclusive = nn.pool1d %x {kind = "avg", ksize = [4], strides = [3], pads = [1, 0], ceil_mode = true, exclusive = false}
  // CHECK-LABEL: inclusive: float32[1, 1, 2]
  // CHECK-NEXT{LITERAL}: [[[1.5, 4. ]]]
  %global = nn.pool1d %x {kind = "avg", global_pooling = true}
  // CHECK-LABEL: global: float32[1, 1, 1]
  // CHECK-NEXT{LITERAL}: [[[3.]]]
  return %dilated, %groups, %volume, %maximum, %exclusive, %inclusive, %global
    : tensor<1x1x3xf32>, tensor<4xi64>, tensor<1x1x1x1x1xi64>, tensor<1x1x3xf32>, tensor<1x1x2xf32>, tensor<1x1x2xf32>, tensor<1x1x1xf32>
}
