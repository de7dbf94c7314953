// RUN: netwright-opt %s -p generate-code | filecheck %s --check-prefix=NOTHING
// RUN: netwright-opt %s --load %S/Inputs/devices.py -p partition{places=vm,host},generate-code | filecheck %s
// RUN: %check-numbers %s --load %S/Inputs/devices.py partition{places=vm,host},generate-code lower{places=vm,host}
// RUN: not netwright-opt %s --load %S/Inputs/devices.py -p select-kernels{places=vm,host},lower 2>&1 | filecheck %s --check-prefix=ERROR

// NOTHING-NOT: nw.launch

// CHECK: %[[UP:.*]] = nw.to_device %x
// CHECK-NEXT: %[[W:.*]] = nn.constant [1.0, 2.0]
// CHECK-NEXT: %[[Y:.*]] = nw.launch %[[UP]], %[[W]] {runner = "run_stack_machine"} attributes {nw.keywords = {program = "exp 0;add 2 1"}
// CHECK-NEXT: nw.to_host %[[Y]]
// CHECK-NOT: func.func

// ERROR: error: 'nn.exp' is placed on vm; use lower{places=vm,host}
func.func @main(%x: tensor<?x2xf32, #nn.sizes<N>>) -> tensor<?x2xf32, #nn.sizes<N>> {
  %w = nn.constant [1.0, 2.0] : tensor<2xf32>
  %0 = nn.exp %x
  %1 = nn.add %0, %w
  %2 = nn.relu %1
  return %2 : tensor<?x2xf32, #nn.sizes<N>>
}
