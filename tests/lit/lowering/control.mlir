// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: netwright-opt %s -p lower | filecheck %s --check-prefix BUFFERS
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops
// RUN: %check-numbers %s optimize

// A guard in a branch stays in it.
// CHECK-LABEL: @if(
// CHECK-NOT: cf.assert
// CHECK: %[[C:.*]] = tensor.extract %c[]
// CHECK-NEXT: %[[Y:.*]] = scf.if %[[C]] -> (tensor<?xf32>) {
// CHECK: cf.assert {{.*}}needs
// CHECK: } else {
// CHECK-NEXT: scf.yield %x :
// CHECK: return %[[Y]]
// A branch must not hand an input to the caller.
// BUFFERS-LABEL: @if(
// BUFFERS: } else {
// BUFFERS: linalg.copy ins(%x : memref<?xf32>) outs(%[[COPY:.*]] : memref<?xf32>)
// BUFFERS-NEXT: scf.yield %[[COPY]] :
func.func @if(%c: tensor<i1>, %x: tensor<?xf32, #nn.sizes<N>>, %z: tensor<?xf32, #nn.sizes<M>>) -> tensor<?xf32, #nn.sizes<K>> {
  %y = nn.if %c {new_sizes = [K], shapes = [K]} then {
    %sum = nn.add %x, %z
    nn.yield %sum
  } otherwise {
    nn.yield %x
  }
  return %y : tensor<?xf32, #nn.sizes<K>>
}

// CHECK-LABEL: @loop(
// CHECK: scf.for %[[I:[^ ]*]] = {{.*}} iter_args(%{{.*}} = %x, %[[STACK:.*]] = %{{.*}}) -> (tensor<2xf32>, tensor<?x2xf32>)
// CHECK: tensor.extract_slice %rows[%[[I]]] [1] [1]
// CHECK: tensor.insert_slice %{{.*}} into %[[STACK]][%[[I]], 0] [1, 2] [1, 1]
// The loop works in a copy of the input, and allocates nothing as it runs.
// BUFFERS-LABEL: @loop(
// BUFFERS: linalg.copy ins(%x :
// BUFFERS: scf.for
// BUFFERS-NOT: memref.alloc
// BUFFERS: scf.yield
func.func @loop(%x: tensor<2xf32>, %rows: tensor<?xf32, #nn.sizes<N>>) -> (tensor<2xf32>, tensor<?x2xf32, #nn.sizes<N>>) {
  %last, %all = nn.loop %x {trips = [N], counter = [i]} body(%sum: tensor<2xf32>) {
    %row = nn.slice %rows {starts = [i], sizes = [1]}
    %next = nn.add %sum, %row
    nn.yield %next, %next
  }
  return %last, %all : tensor<2xf32>, tensor<?x2xf32, #nn.sizes<N>>
}

// The body reads the initial value too, so the loop may not write over it.
// CHECK-LABEL: @initial_value_is_captured(
func.func @initial_value_is_captured(%x: tensor<2xf32>) -> tensor<2xf32> {
  %h = nn.tanh %x
  %y = nn.loop %h {trips = [3], counter = [i]} body(%sum: tensor<2xf32>) {
    %shifted = nn.exp %h
    %next = nn.add %sum, %shifted
    nn.yield %next
  }
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @while(
// CHECK: %[[START:.*]] = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
// CHECK-NEXT: scf.while (%[[GO:.*]] = %{{.*}}, %[[STATE:.*]] = %[[START]])
// CHECK-NEXT: scf.condition(%[[GO]]) %[[STATE]]
func.func @while(%x: tensor<2xf32>) -> tensor<?xf32, #nn.sizes<K>> {
  %go = nn.constant true : tensor<i1>
  %limit = nn.constant 5 : tensor<i64>
  %y = nn.while %go, %x {new_sizes = [K]} body(%so_far: tensor<?xf32, #nn.sizes<K>>) {
    %doubled = nn.add %so_far, %so_far
    %longer = nn.concat %doubled, %x {axis = 0}
    %length = nn.sizes {values = [K], scalar = true}
    %again = nn.less %length, %limit
    nn.yield %again, %longer
  }
  return %y : tensor<?xf32, #nn.sizes<K>>
}

// The op's result is unused, but its size is needed.
// CHECK-LABEL: @read_sizes(
// CHECK: %[[NAMED:.*]] = func.call @read_sizes_1(%s) {nw.allocates}
// CHECK: %[[K:.*]] = tensor.dim %[[NAMED]]
// CHECK: arith.addi %[[K]]
func.func @read_sizes(%s: tensor<i64>) -> tensor<?xi64, #nn.sizes<K + 2>> {
  %named = nn.read_sizes %s {sizes = [K]}
  %y = nn.iota {shape = [K + 2]}
  return %y : tensor<?xi64, #nn.sizes<K + 2>>
}
