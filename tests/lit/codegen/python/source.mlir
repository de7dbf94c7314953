// RUN: netwright-opt %s -t numpy | filecheck %s
// RUN: netwright-opt %s -p lower-to-loops -t numpy | filecheck %s --check-prefix=LOOPS

// A product is one matmul with no fill, and the element-wise chain runs in its output.
// CHECK-NOT: netwright
// CHECK: def main(input0, input1, *, weights=(), allocator=HeapAllocator(), output_allocator=HeapAllocator()):
// CHECK: [[Y:v[0-9]+]] = np.ndarray({{.*}}, 3), np.float32, memory{{[0-9]+}})
// CHECK-NEXT: np.matmul(input0, input1, out=[[Y]])
// CHECK-NEXT: [[B:v[0-9]+]] = weights[0][None, :]
// CHECK-NEXT: np.add([[Y]], [[B]], out=[[Y]])
// CHECK-NEXT: np.tanh([[Y]], out=[[Y]])
// CHECK-NEXT: np.multiply([[Y]], np.float32(0.1), out=[[Y]])
// CHECK-NEXT: [[MEMORY:memory[0-9]+]] = output_allocator.allocate(
// CHECK-NEXT: [[Z:v[0-9]+]] = np.ndarray({{.*}}, [[MEMORY]])
// CHECK-NEXT: [[Z]][...] = np.float32('-inf')
// CHECK-NEXT: [[OUT:v[0-9]+]] = [[Z]][:, None]
// CHECK-NEXT: for ([[COLUMN:i[0-9]+]],) in np.ndindex(3,):
// CHECK-NEXT: np.maximum([[OUT]], [[Y]][:, [[COLUMN]], None], out=[[OUT]])
// CHECK-NEXT: return {{.}}[[Y]], [[Z]]{{.}}

// LOOPS: def main(
// LOOPS: for [[K:i[0-9]+]] in range(2):
// LOOPS-NEXT: [[A:v[0-9]+]] = input0[inside({{.*}}, input0, [[I:i[0-9]+]], [[K]])]
// LOOPS-NEXT: [[B:v[0-9]+]] = input1[inside({{.*}}, input1, [[K]], [[J:i[0-9]+]])]
// LOOPS-NEXT: [[TOTAL:v[0-9]+]] = [[Y:v[0-9]+]][inside({{.*}}, [[I]], [[J]])]
// LOOPS-NEXT: [[P:v[0-9]+]] = np.multiply([[A]], [[B]])
// LOOPS-NEXT: [[S:v[0-9]+]] = np.add([[TOTAL]], [[P]])
// LOOPS-NEXT: [[Y]][inside({{.*}}, [[I]], [[J]])] = [[S]]
func.func @main(%x: tensor<?x2xf32, #nn.sizes<N>>, %w: tensor<2x3xf32>) -> (tensor<?x3xf32, #nn.sizes<N>>, tensor<?xf32, #nn.sizes<N>>) {
  %b = nn.constant [1.0, 2.0, 3.0] : tensor<3xf32>
  %tenth = nn.constant 0.1 : tensor<f32>
  %p = nn.fc %x, %w, %b
  %t = nn.tanh %p
  %y = nn.mul %t, %tenth
  %z = nn.reduce_max %y {axes = [1]}
  return %y, %z : tensor<?x3xf32, #nn.sizes<N>>, tensor<?xf32, #nn.sizes<N>>
}
