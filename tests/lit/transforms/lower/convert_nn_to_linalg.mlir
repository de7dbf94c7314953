// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

// What all ops share, and the composite ops. The rules for the others are tested in rules/.

// CHECK-LABEL: @interface(
// CHECK-SAME: %x: tensor<?xi8> {nw.name = "pixels", nw.unsigned, nw.sizes = ["N"]}
// CHECK-SAME: %scale: tensor<i8> {nw.name = "scale", nw.unsigned, nw.default = dense<-56> : tensor<i8>}
// CHECK-SAME: -> (tensor<?xi8> {nw.name = "output0", nw.unsigned})
func.func @interface(%x: tensor<?xui8, #nn.sizes<N>> {nw.name = "pixels"}, %scale: tensor<ui8> {nw.default = dense<200> : tensor<ui8>})
    -> tensor<?xui8, #nn.sizes<N>> {
  %y = nn.mul %x, %scale
  return %y : tensor<?xui8, #nn.sizes<N>>
}

// CHECK-LABEL: @equal_weights_are_one_argument(
// CHECK-SAME: %[[W:[^ ,]+]]: tensor<2xf32> {nw.weight = dense<[1.0, 2.0]> : tensor<2xf32>}) ->
// CHECK: %[[S:.*]] = linalg.generic {{.*}} ins(%x, %[[W]] :
// CHECK: linalg.generic {{.*}} ins(%[[S]], %[[W]] :
func.func @equal_weights_are_one_argument(%x: tensor<2xf32>) -> tensor<2xf32> {
  %a = nn.constant [1.0, 2.0] : tensor<2xf32>
  %b = nn.constant [1.0, 2.0] : tensor<2xf32>
  %s = nn.add %x, %a
  %y = nn.mul %s, %b
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @guards_come_first_and_once(
// CHECK-NOT: linalg
// CHECK: cf.assert %{{.*}}, "the compiled code needs N == broadcast(M, N)"
// CHECK-NOT: linalg
// CHECK: cf.assert %{{.*}}, "the compiled code needs M == broadcast(M, N)"
// CHECK-NOT: cf.assert
// CHECK: return
func.func @guards_come_first_and_once(%a: tensor<?xf32, #nn.sizes<N>>, %b: tensor<?xf32, #nn.sizes<M>>)
    -> tensor<?xf32, #nn.sizes<broadcast(M, N)>> {
  %e = nn.exp %a
  %s = nn.add %e, %b
  %y = nn.mul %s, %b
  return %y : tensor<?xf32, #nn.sizes<broadcast(M, N)>>
}

// CHECK-LABEL: @narrow_floats_round_once(
// CHECK: arith.extf {{.*}} : f16 to f32
// CHECK: arith.addf {{.*}} : f32
// CHECK: arith.truncf {{.*}} : f32 to f16
func.func @narrow_floats_round_once(%x: tensor<2x3xf16>) -> tensor<2xf16> {
  %y = nn.reduce_sum %x {axes = [1]}
  return %y : tensor<2xf16>
}

// CHECK-LABEL: @activations(
// CHECK: arith.maximumf
// CHECK: arith.minimumf
// CHECK: math.exp
// CHECK: math.exp
// CHECK: math.exp
// CHECK: arith.maxui
func.func @activations(%x: tensor<?x2xf32, #nn.sizes<N>>, %low: tensor<f32>, %high: tensor<2xf32>, %h: tensor<3xf16>, %u: tensor<3xui8>)
    -> (tensor<?x2xf32, #nn.sizes<N>>, tensor<3xf16>, tensor<?x2xf32, #nn.sizes<N>>, tensor<?x2xf32, #nn.sizes<N>>, tensor<3xui8>) {
  %clip = nn.clip %x, %low, %high
  %sigmoid = nn.sigmoid %h
  %exact = nn.gelu %x
  %tanh = nn.gelu %x {approximate = "tanh"}
  %relu = nn.relu %u
  return %clip, %sigmoid, %exact, %tanh, %relu
    : tensor<?x2xf32, #nn.sizes<N>>, tensor<3xf16>, tensor<?x2xf32, #nn.sizes<N>>, tensor<?x2xf32, #nn.sizes<N>>, tensor<3xui8>
}

// CHECK-LABEL: @fc(
// CHECK: tensor.expand_shape {{.*}} into tensor<?x4xf32>
// CHECK: arith.mulf
// CHECK: ins(%{{.*}}, %b :
// CHECK: arith.maximumf
func.func @fc(%x: tensor<?x2x2xf32, #nn.sizes<N>>, %w: tensor<4x3xf32>, %b: tensor<1x3xf32>) -> tensor<?x3xf32, #nn.sizes<N>> {
  %y = nn.fc %x, %w, %b {activation = "relu"}
  return %y : tensor<?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @softmax_subtracts_the_maximum(
// CHECK: arith.maximumf
// CHECK: arith.subf
// CHECK: math.exp
// CHECK: arith.addf
// CHECK: arith.divf
func.func @softmax_subtracts_the_maximum(%x: tensor<?x?xf64, #nn.sizes<N, M>>, %none: tensor<2x0xf32>)
    -> (tensor<?x?xf64, #nn.sizes<N, M>>, tensor<2x0xf32>) {
  %y = nn.softmax %x {axis = 0}
  %empty = nn.softmax %none {axis = 1}
  return %y, %empty : tensor<?x?xf64, #nn.sizes<N, M>>, tensor<2x0xf32>
}

// CHECK-LABEL: @norms(
// CHECK: math.sqrt
// CHECK: math.sqrt
func.func @norms(%x: tensor<?x2x3xf32, #nn.sizes<N>>, %g: tensor<3xf32>, %b: tensor<3xf32>, %c: tensor<2xf32>, %d: tensor<2xf32>)
    -> (tensor<?x2x3xf32, #nn.sizes<N>>, tensor<?x1x1xf32, #nn.sizes<N>>, tensor<?x1x1xf32, #nn.sizes<N>>, tensor<?x2x3xf32, #nn.sizes<N>>) {
  %y, %mean, %variance = nn.layer_norm %x, %g, %b {begin_norm_axis = 1, begin_params_axis = 2, epsilon = 0.5}
  %v = nn.exp %d
  %z = nn.batch_norm %x, %c, %d, %c, %v
  return %y, %mean, %variance, %z
    : tensor<?x2x3xf32, #nn.sizes<N>>, tensor<?x1x1xf32, #nn.sizes<N>>, tensor<?x1x1xf32, #nn.sizes<N>>, tensor<?x2x3xf32, #nn.sizes<N>>
}

// The parts have the literal size of the parameters, where the composite op has the symbolic one of x.
// CHECK-LABEL: @literal_parameters_on_a_symbolic_size(
// CHECK: cf.assert %{{.*}}, "the compiled code needs C == 2"
func.func @literal_parameters_on_a_symbolic_size(%x: tensor<3x?xf32, #nn.sizes<C>>, %p: tensor<2xf32>)
    -> (tensor<3x?xf32, #nn.sizes<C>>, tensor<3x?xf32, #nn.sizes<C>>) {
  %y, %mean, %variance = nn.layer_norm %x, %p, %p {begin_norm_axis = 1, begin_params_axis = 1}
  %v = nn.exp %p
  %z = nn.batch_norm %x, %p, %p, %p, %v
  return %y, %z : tensor<3x?xf32, #nn.sizes<C>>, tensor<3x?xf32, #nn.sizes<C>>
}

// CHECK-LABEL: @symbolic_bias(
// CHECK: cf.assert %{{.*}}, "the compiled code needs B == {{.*N}}
func.func @symbolic_bias(%x: tensor<1x3xf32>, %w: tensor<3x?xf32, #nn.sizes<N>>, %b: tensor<?xf32, #nn.sizes<B>>)
    -> tensor<1x?xf32, #nn.sizes<N>> {
  %y = nn.fc %x, %w, %b
  return %y : tensor<1x?xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @heads_of_a_slice_are_a_view(
// CHECK: %[[HEADS:.*]] = tensor.expand_shape {{.*}} into tensor<?x6x2xf32>
// CHECK: tensor.extract_slice{{.*}}%[[HEADS]]
// CHECK-NOT: tensor.expand_shape
// CHECK: return
func.func @heads_of_a_slice_are_a_view(%x: tensor<?x12xf32, #nn.sizes<N>>) -> tensor<?x2x2xf32, #nn.sizes<N>> {
  %part = nn.slice %x {starts = [0, 4], sizes = [N, 4]}
  %y = nn.reshape %part {shape = [0, 2, 2]}
  return %y : tensor<?x2x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @keeps_a_slice_through_a_head(
// CHECK: tensor.extract_slice
// CHECK: tensor.expand_shape
func.func @keeps_a_slice_through_a_head(%x: tensor<3x12xf32>) -> tensor<3x2x2xf32> {
  %part = nn.slice %x {starts = [0, 3], sizes = [3, 4]}
  %y = nn.reshape %part {shape = [3, 2, 2]}
  return %y : tensor<3x2x2xf32>
}
