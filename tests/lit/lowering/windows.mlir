// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

// CHECK-LABEL: @conv_with_stride_dilation_and_bias(
// CHECK: %[[ZEROS:.*]] = linalg.fill {{.*}} -> tensor<?x2x9xf32>
// CHECK-NEXT: %[[PADDED:.*]] = tensor.insert_slice %x into %[[ZEROS]][0, 0, 1]
// CHECK: %[[C:.*]] = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d1, d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d3, ((d2 * 2) + (d4 * 3)))>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>]
// CHECK-SAME: ins(%w, %[[PADDED]] : {{.*}}) outs(%{{.*}} : tensor<?x2x3xf32>)
// CHECK: %[[Y:.*]] = linalg.generic {{.*}} affine_map<(d0, d1, d2) -> (d1)>, {{.*}} ins(%[[C]], %b :
// CHECK: return %[[Y]] :
func.func @conv_with_stride_dilation_and_bias(%x: tensor<?x2x6xf32, #nn.sizes<N>>, %w: tensor<2x2x2xf32>, %b: tensor<2xf32>)
    -> tensor<?x2x3xf32, #nn.sizes<N>> {
  %y = nn.conv %x, %w, %b {strides = [2], dilations = [3], pads = [1, 2]}
  return %y : tensor<?x2x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @groups_get_an_axis(
// CHECK: %[[X:.*]] = tensor.expand_shape {{.*}} into tensor<1x2x2x3x3xf64>
// CHECK: %[[W:.*]] = tensor.expand_shape {{.*}} into tensor<2x3x2x2x2xf64>
// CHECK: linalg.generic {{.*}} ins(%[[W]], %[[X]] : {{.*}}) outs(%{{.*}} : tensor<1x2x3x2x2xf64>)
func.func @groups_get_an_axis(%x: tensor<1x4x3x3xf64>, %w: tensor<6x2x2x2xf64>) -> tensor<1x6x2x2xf64> {
  %y = nn.conv %x, %w {groups = 2}
  return %y : tensor<1x6x2x2xf64>
}

// CHECK-LABEL: @depthwise_on_a_symbolic_length(
// CHECK: cf.assert %{{.*}}, "the compiled code needs floordiv(L + 1, 2) >= 1"
func.func @depthwise_on_a_symbolic_length(%x: tensor<1x2x?xf32, #nn.sizes<L>>, %w: tensor<2x1x3xf32>)
    -> tensor<1x2x?xf32, #nn.sizes<floordiv(L + 1, 2)>> {
  %y = nn.conv %x, %w {strides = [2], pads = [1, 1], groups = 2}
  return %y : tensor<1x2x?xf32, #nn.sizes<floordiv(L + 1, 2)>>
}

// CHECK-LABEL: @windows_of_one_tap(
// CHECK: arith.extf
// CHECK: arith.mulf {{.*}} : f32
func.func @windows_of_one_tap(%x: tensor<1x2x3x3xf16>, %w: tensor<3x2x1x1xf16>, %each: tensor<2x1x1x1xf16>)
    -> (tensor<1x3x3x3xf16>, tensor<1x3x2x1xf16>, tensor<1x2x2x3xf16>) {
  %plain = nn.conv %x, %w
  %strided = nn.conv %x, %w {strides = [2, 3]}
  %scaled = nn.conv %x, %each {strides = [2, 1], groups = 2}
  return %plain, %strided, %scaled : tensor<1x3x3x3xf16>, tensor<1x3x2x1xf16>, tensor<1x2x2x3xf16>
}

// CHECK-LABEL: @conv_over_three_axes(
// CHECK: arith.muli
func.func @conv_over_three_axes(%x: tensor<1x1x2x3x3xi32>, %w: tensor<2x1x2x2x1xi32>) -> (tensor<1x2x2x2x2xi32>, tensor<1x1x1x1x1xi32>) {
  %y = nn.conv %x, %w {strides = [1, 1, 2], pads = [1, 0, 0, 0, 0, 1]}
  %whole = nn.conv %x, %x
  return %y, %whole : tensor<1x2x2x2x2xi32>, tensor<1x1x1x1x1xi32>
}

// CHECK-LABEL: @conv_with_symbolic_weights(
// CHECK: cf.assert %{{.*}}, "the compiled code needs C == D"
// CHECK: cf.assert %{{.*}}, "the compiled code needs K >= 1"
// CHECK: cf.assert %{{.*}}, "the compiled code needs B == F"
func.func @conv_with_symbolic_weights(%x: tensor<1x?x5xf32, #nn.sizes<C>>, %w: tensor<?x?x?xf32, #nn.sizes<F, D, K>>, %b: tensor<?xf32, #nn.sizes<B>>)
    -> tensor<1x?x?xf32, #nn.sizes<F, -K + 6>> {
  %y = nn.conv %x, %w, %b
  return %y : tensor<1x?x?xf32, #nn.sizes<F, -K + 6>>
}

// CHECK-LABEL: @empty_convs(
// CHECK-NOT: "reduction"
// CHECK: return
func.func @empty_convs(%x: tensor<1x0x3xf32>, %w: tensor<2x0x2xf32>, %b: tensor<2xf32>, %none: tensor<0x2x3xf32>, %v: tensor<2x1x2xf32>)
    -> (tensor<1x2x2xf32>, tensor<0x2x4xf32>) {
  %bias = nn.conv %x, %w, %b
  %empty = nn.conv %none, %v {pads = [1, 1], groups = 2}
  return %bias, %empty : tensor<1x2x2xf32>, tensor<0x2x4xf32>
}

// The last window hangs over the end, and the operand of its shape gives the taps their extent.
// CHECK-LABEL: @max_pool_pads_with_the_lowest_value(
// CHECK: %[[LOWEST:.*]] = arith.constant -128 : i8
// CHECK: %[[FULL:.*]] = linalg.fill ins(%[[LOWEST]] : i8) {{.*}} -> tensor<1x1x7xi8>
// CHECK-NEXT: %[[PADDED:.*]] = tensor.insert_slice %{{.*}} into %[[FULL]][0, 0, 1] [1, 1, 5]
// CHECK-NEXT: %[[WINDOW:.*]] = tensor.empty() : tensor<3xi8>
// CHECK: linalg.generic {{.*}} ins(%[[PADDED]], %[[WINDOW]] :
// CHECK: arith.maxsi
func.func @max_pool_pads_with_the_lowest_value() -> (tensor<1x1x3xi8>, tensor<1x1x6xui8>) {
  %x = nn.constant [[[-5, -3, -9, -7, -8]]] : tensor<1x1x5xi8>
  %y = nn.pool1d %x {kind = "max", ksize = [3], strides = [2], pads = [1, 0], ceil_mode = true}
  %u = nn.cast %x {to = ui8}
  %z = nn.pool1d %u {kind = "max", ksize = [2], pads = [1, 1]}
  return %y, %z : tensor<1x1x3xi8>, tensor<1x1x6xui8>
}

// CHECK-LABEL: @averages(
// CHECK: arith.addf
// CHECK: arith.divf
func.func @averages(%x: tensor<1x1x4x3xf32>) -> (tensor<1x1x2x2xf32>, tensor<1x1x3x2xf32>, tensor<1x1x3x2xf32>) {
  %plain = nn.pool2d %x {kind = "avg", ksize = [2, 2], dilations = [2, 1]}
  %exclusive = nn.pool2d %x {kind = "avg", ksize = [3, 2], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = true}
  %inclusive = nn.pool2d %x {kind = "avg", ksize = [3, 2], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = true, exclusive = false}
  return %plain, %exclusive, %inclusive : tensor<1x1x2x2xf32>, tensor<1x1x3x2xf32>, tensor<1x1x3x2xf32>
}

// CHECK-LABEL: @pools_on_a_symbolic_length(
// CHECK: cf.assert
func.func @pools_on_a_symbolic_length(%x: tensor<1x1x?xf64, #nn.sizes<L>>)
    -> (tensor<1x1x?xf64, #nn.sizes<floordiv(L + 1, 2)>>, tensor<1x1x?xf64, #nn.sizes<floordiv(L, 2) + 1>>, tensor<1x1x?xf64, #nn.sizes<min(floordiv(L + 1, 2), floordiv(L, 2) + 1)>>) {
  %max = nn.pool1d %x {kind = "max", ksize = [2], strides = [2], ceil_mode = true}
  %avg = nn.pool1d %x {kind = "avg", ksize = [3], strides = [2], pads = [1, 1], ceil_mode = true, exclusive = false}
  %every_other = nn.pool1d %x {kind = "avg", ksize = [1], strides = [2], ceil_mode = true}
  return %max, %avg, %every_other
    : tensor<1x1x?xf64, #nn.sizes<floordiv(L + 1, 2)>>, tensor<1x1x?xf64, #nn.sizes<floordiv(L, 2) + 1>>, tensor<1x1x?xf64, #nn.sizes<min(floordiv(L + 1, 2), floordiv(L, 2) + 1)>>
}

// CHECK-LABEL: @pools_over_three_axes(
// CHECK: arith.maximumf
func.func @pools_over_three_axes(%x: tensor<1x2x?x2x3xf16, #nn.sizes<D>>)
    -> (tensor<1x2x?x1x2xf16, #nn.sizes<D>>, tensor<1x2x1x1x1xf16>, tensor<1x2x1x1x1xf16>) {
  %window = nn.pool3d %x {kind = "max", ksize = [1, 2, 2]}
  %largest = nn.pool3d %x {kind = "max", global_pooling = true}
  %mean = nn.pool3d %x {kind = "avg", global_pooling = true}
  return %window, %largest, %mean : tensor<1x2x?x1x2xf16, #nn.sizes<D>>, tensor<1x2x1x1x1xf16>, tensor<1x2x1x1x1xf16>
}
