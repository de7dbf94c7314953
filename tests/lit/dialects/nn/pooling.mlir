// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @one_axis(
func.func @one_axis(%x: tensor<?x2x5xf32, #nn.sizes<N>>, %long: tensor<1x2x?xi8, #nn.sizes<L>>) {
  // CHECK-NEXT: %floor = nn.pool1d %x {strides = [2], kind = "max", ksize = [2]} : tensor<?x2x2xf32, #nn.sizes<N>>
  %floor = nn.pool1d %x {strides = [2], kind = "max", ksize = [2]}
  // CHECK-NEXT: %ceil = nn.pool1d %x {strides = [2], kind = "max", ksize = [2], ceil_mode = true} : tensor<?x2x3xf32, #nn.sizes<N>>
  %ceil = nn.pool1d %x {strides = [2], kind = "max", ksize = [2], ceil_mode = true}
  // A fourth window would start in the padding.
  // CHECK-NEXT: %dropped = nn.pool1d %x {strides = [2], pads = [1, 1], kind = "avg", ksize = [2], ceil_mode = true} : tensor<?x2x3xf32, #nn.sizes<N>>
  %dropped = nn.pool1d %x {strides = [2], pads = [1, 1], kind = "avg", ksize = [2], ceil_mode = true}
  // CHECK-NEXT: %halved = nn.pool1d %long {strides = [2], kind = "max", ksize = [2]} : tensor<1x2x?xi8, #nn.sizes<floordiv(L, 2)>>
  %halved = nn.pool1d %long {strides = [2], kind = "max", ksize = [2]}
  return
}

// CHECK-LABEL: @two_axes(
func.func @two_axes(%x: tensor<1x2x5x6xf32>, %any: tensor<?x?x?x?xf32, #nn.sizes<N, C, H, W>>) {
  // CHECK-NEXT: %y = nn.pool2d %x {dilations = [2, 1], pads = [0, 1, 0, 1], kind = "avg", ksize = [2, 3], exclusive = false} : tensor<1x2x3x6xf32>
  %y = nn.pool2d %x {dilations = [2, 1], pads = [0, 1, 0, 1], kind = "avg", ksize = [2, 3], exclusive = false}
  // CHECK-NEXT: %global = nn.pool2d %any {kind = "avg", global_pooling = true} : tensor<?x?x1x1xf32, #nn.sizes<N, C>>
  %global = nn.pool2d %any {kind = "avg", global_pooling = true}
  return
}

// CHECK-LABEL: @three_axes(
func.func @three_axes(%x: tensor<1x2x3x4x5xf16>) {
  // CHECK-NEXT: %y = nn.pool3d %x {kind = "max", ksize = [3, 2, 1]} : tensor<1x2x1x3x5xf16>
  %y = nn.pool3d %x {kind = "max", ksize = [3, 2, 1]}
  return
}

// CHECK-LABEL: @adaptive_and_channels_last(
func.func @adaptive_and_channels_last(%x: tensor<1x?x6x2xf32, #nn.sizes<H>>) {
  // CHECK-NEXT: %first = nn.pool2d %x {kind = "avg", ksize = [3, 4], adaptive = true} : tensor<1x?x3x4xf32, #nn.sizes<H>>
  %first = nn.pool2d %x {kind = "avg", ksize = [3, 4], adaptive = true}
  // CHECK-NEXT: %last = nn.pool2d %x {layout = "NHWC", kind = "avg", ksize = [3, 4], adaptive = true} : tensor<1x3x4x2xf32>
  %last = nn.pool2d %x {layout = "NHWC", kind = "avg", ksize = [3, 4], adaptive = true}
  return
}
