// RUN: netwright-opt %s -p inline | filecheck %s
// RUN: %check-numbers %s inline inline,optimize,lower

// CHECK-NOT: @dense
func.func private @dense(%x: tensor<?x2xf32, #nn.sizes<rows>>) -> tensor<?x2xf32, #nn.sizes<rows>> {
  %w = nn.constant [[1.0, 2.0], [-3.0, 4.0]] : tensor<2x2xf32>
  %p = nn.matmul %x, %w
  %y = nn.reshape %p {shape = [rows, 2]}
  return %y : tensor<?x2xf32, #nn.sizes<rows>>
}

// CHECK-LABEL: @each_call_has_its_own_sizes
// CHECK: nn.reshape {{.*}} {shape = [N, 2]{{.*}} : tensor<?x2xf32, #nn.sizes<N>>
// CHECK: nn.reshape {{.*}} {shape = [3, 2]{{.*}} : tensor<3x2xf32>
// CHECK-NOT: call
func.func @each_call_has_its_own_sizes(%a: tensor<?x2xf32, #nn.sizes<N>>, %b: tensor<3x2xf32>)
    -> (tensor<?x2xf32, #nn.sizes<N>>, tensor<3x2xf32>) {
  %0 = func.call @dense(%a) : (tensor<?x2xf32, #nn.sizes<N>>) -> tensor<?x2xf32, #nn.sizes<N>>
  %1 = func.call @dense(%b) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %0, %1 : tensor<?x2xf32, #nn.sizes<N>>, tensor<3x2xf32>
}

func.func private @where(%x: tensor<4xf32>) -> tensor<1x?xi64, #nn.sizes<found>> {
  %zero = nn.constant 0.0 : tensor<f32>
  %positive = nn.less %zero, %x
  %y = nn.non_zero %positive {count = [found]}
  return %y : tensor<1x?xi64, #nn.sizes<found>>
}

// CHECK-LABEL: @sizes_from_data_get_new_names
// CHECK: nn.non_zero {{.*}} {count = [found]}
// CHECK: nn.non_zero {{.*}} {count = [found_1]}
func.func @sizes_from_data_get_new_names(%x: tensor<4xf32>) -> tensor<1x?xi64, #nn.sizes<A + B>> {
  %minus = nn.neg %x
  %a = func.call @where(%x) : (tensor<4xf32>) -> tensor<1x?xi64, #nn.sizes<A>>
  %b = func.call @where(%minus) : (tensor<4xf32>) -> tensor<1x?xi64, #nn.sizes<B>>
  %y = nn.concat %a, %b {axis = 1}
  return %y : tensor<1x?xi64, #nn.sizes<A + B>>
}

func.func private @first(%x: tensor<2xf32>, %unread: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}

// CHECK-LABEL: @the_result_still_waits_for_every_operand
// CHECK: %{{.*}}, %[[PRINTED:.*]] = ctrl.node
// CHECK: ctrl.yield %x, %x, %[[PRINTED]]
func.func @the_result_still_waits_for_every_operand(%x: tensor<2xf32>) -> tensor<2xf32> {
  %t, %printed = ctrl.node {
    %0 = nn.neg %x
    ctrl.yield %0
  }
  %y = func.call @first(%x, %printed) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

func.func private @pinned(%x: tensor<2xf32>) -> tensor<2xf32> attributes {no_inline} {
  %y = nn.exp %x
  return %y : tensor<2xf32>
}

func.func private @halved_below_one(%x: tensor<f32>) -> tensor<f32> {
  %one = nn.constant 1.0 : tensor<f32>
  %large = nn.less %one, %x
  %y = nn.if %large then {
    %half = nn.constant 0.5 : tensor<f32>
    %less = nn.mul %x, %half
    %rest = func.call @halved_below_one(%less) : (tensor<f32>) -> tensor<f32>
    nn.yield %rest
  } otherwise {
    nn.yield %x
  }
  return %y : tensor<f32>
}

// CHECK-LABEL: @keeps_pinned_and_recursive_calls
// CHECK: func.call @pinned
// CHECK: func.call @halved_below_one
func.func @keeps_pinned_and_recursive_calls(%x: tensor<2xf32>) -> tensor<f32> {
  %0 = func.call @pinned(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = nn.reduce_sum %0 {axes = [0]}
  %2 = func.call @halved_below_one(%1) : (tensor<f32>) -> tensor<f32>
  return %2 : tensor<f32>
}
