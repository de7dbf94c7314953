// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops optimize,lower{places=%here,host}

// CHECK-LABEL: func.func private @dense(%x: tensor<?x2xf32> {{.*}}, %weight: tensor<2x2xf32>
func.func private @dense(%x: tensor<?x2xf32, #nn.sizes<rows>>) -> tensor<?x2xf32, #nn.sizes<rows>> {
  %w = nn.constant [[1.0, 2.0], [-3.0, 4.0]] : tensor<2x2xf32>
  %p = nn.matmul %x, %w
  %y = nn.relu %p
  return %y : tensor<?x2xf32, #nn.sizes<rows>>
}

// A caller takes the weights of its callees, and casts to their types and back.
// CHECK-LABEL: func.func @twice(%x: tensor<3x4xf32> {{.*}}, %weight: tensor<2x2xf32>
// CHECK: %[[IN:.*]] = tensor.cast {{.*}} to tensor<?x2xf32>
// CHECK-NEXT: %[[OUT:.*]] = func.call @dense(%[[IN]], %weight)
// CHECK-NEXT: tensor.cast %[[OUT]] {{.*}} to tensor<3x2xf32>
func.func @twice(%x: tensor<3x4xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %part = nn.slice %x {starts = [0, 1], sizes = [3, 2], steps = [1, 1]}
  %0 = func.call @dense(%part) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %1 = func.call @dense(%0) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %0, %1 : tensor<3x2xf32>, tensor<3x2xf32>
}

func.func private @same(%x: tensor<2xui8>) -> (tensor<2xui8>, tensor<2xui8>) {
  return %x, %x : tensor<2xui8>, tensor<2xui8>
}

// The sum is written over neither the input nor the other result.
// CHECK-LABEL: func.func @results_are_buffers_of_their_own
func.func @results_are_buffers_of_their_own(%x: tensor<2xui8>) -> tensor<2xui8> {
  %a, %b = func.call @same(%x) : (tensor<2xui8>) -> (tensor<2xui8>, tensor<2xui8>)
  %sum = nn.add %a, %a
  %0 = nn.max %sum, %b
  %1 = nn.sub %0, %x
  return %1 : tensor<2xui8>
}

func.func private @sum(%a: tensor<?xf32, #nn.sizes<n>>, %b: tensor<?xf32, #nn.sizes<n>>) -> tensor<?xf32, #nn.sizes<n>> {
  %y = nn.add %a, %b
  return %y : tensor<?xf32, #nn.sizes<n>>
}

// CHECK-LABEL: func.func @one_name_for_two_axes_is_guarded
// CHECK: cf.assert {{.*}} "the compiled code needs M == N"
func.func @one_name_for_two_axes_is_guarded(%a: tensor<?xf32, #nn.sizes<N>>, %b: tensor<?xf32, #nn.sizes<M>>)
    -> tensor<?xf32, #nn.sizes<N>> {
  %y = func.call @sum(%a, %b) : (tensor<?xf32, #nn.sizes<N>>, tensor<?xf32, #nn.sizes<M>>) -> tensor<?xf32, #nn.sizes<N>>
  return %y : tensor<?xf32, #nn.sizes<N>>
}
