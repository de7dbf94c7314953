// Ops with no interfaces are left alone, and ours around them are optimised and lowered.
// RUN: netwright-opt %s --allow-unregistered-dialect -p optimize,convert-nn-to-linalg,fuse-elementwise | filecheck %s

// CHECK: %[[RELU:.*]] = linalg.generic
// CHECK: %[[HANDLE:.*]] = "other.open"(%[[RELU]]) : (tensor<?xf32>) -> !other.handle
// CHECK-NEXT: "other.log"(%[[HANDLE]])
// CHECK-NEXT: %[[READ:.*]] = "other.read"(%[[HANDLE]]) : (!other.handle) -> tensor<?xf32>
// CHECK: linalg.generic {{.*}} ins(%[[READ]]
func.func @main(%x: tensor<?xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %0 = nn.relu %x
  %handle = "other.open"(%0) : (tensor<?xf32, #nn.sizes<N>>) -> !other.handle
  "other.log"(%handle) : (!other.handle) -> ()
  %1 = "other.read"(%handle) : (!other.handle) -> tensor<?xf32, #nn.sizes<N>>
  %2 = nn.exp %1
  return %2 : tensor<?xf32, #nn.sizes<N>>
}
