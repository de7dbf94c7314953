// RUN: netwright-opt %s -p lower,convert-linalg-to-loops | filecheck %s
// RUN: %check-numbers %s lower,convert-linalg-to-loops
// RUN: netwright-opt %s -p lower-to-loops --print-debuginfo | filecheck %s --check-prefix=PLACE

// CHECK-LABEL: @matmul(
// CHECK: %[[Y:.*]] = memref.alloc(
// CHECK: memref.store %{{.*}}, %[[Y]][
// CHECK: scf.for %[[I:.*]] = %{{.*}} to
// CHECK-NEXT: scf.for %[[J:.*]] = %{{.*}} to
// CHECK-NEXT: scf.for %[[K:.*]] = %{{.*}} to
// CHECK-NEXT: %[[A:.*]] = memref.load %a[%[[I]], %[[K]]]
// CHECK-NEXT: %[[B:.*]] = memref.load %b[%[[K]], %[[J]]]
// CHECK-NEXT: %[[TOTAL:.*]] = memref.load %[[Y]][%[[I]], %[[J]]]
// CHECK-NEXT: %[[P:.*]] = arith.mulf %[[A]], %[[B]]
// CHECK-NEXT: %[[S:.*]] = arith.addf %[[TOTAL]], %[[P]]
// CHECK-NEXT: memref.store %[[S]], %[[Y]][%[[I]], %[[J]]]
// CHECK-NOT: linalg.
// CHECK: return %[[Y]] :
func.func @matmul(%a: tensor<?x3xf32, #nn.sizes<N>>, %b: tensor<3x2xf32>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %y = nn.matmul %a, %b
  return %y : tensor<?x2xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @counter(
// CHECK: scf.for %[[I:.*]] = %{{.*}} to
// CHECK: %[[V:.*]] = arith.index_cast %[[I]] : index to i64
// CHECK-NEXT: memref.store %[[V]], %{{.*}}[%[[I]]]
func.func @counter() -> tensor<3xi64> {
  %y = nn.iota {shape = [3]}
  return %y : tensor<3xi64>
}

// PLACE: math.exp {{.*}} loc("the node"
// CHECK-LABEL: @rank_0_needs_no_loop(
// CHECK-NOT: scf.for
// CHECK: %[[X:.*]] = memref.load %x[]
// CHECK: %[[E:.*]] = math.exp %[[X]]
// CHECK-NEXT: memref.store %[[E]], %[[Y:.*]][]
// CHECK-NEXT: return %[[Y]] :
func.func @rank_0_needs_no_loop(%x: tensor<f32>) -> tensor<f32> {
  %y = nn.exp %x loc("the node")
  return %y : tensor<f32>
}
