// RUN: netwright-opt %s -p lift-cf-to-scf | filecheck %s --check-prefix=SCF
// RUN: %check-numbers %s lift-cf-to-scf
// RUN: netwright run %s | filecheck %s
// RUN: netwright-opt %s --canonicalize --lift-cf-to-scf --lower --verify-numerics | netwright run - --backend native | filecheck %s

// SCF-NOT: cf.br
// SCF: scf.while
// SCF-NOT: {{ }}cf.

// The steps that 6 takes to reach 1 by Collatz's rule, the last number before 1, and 2 to the power of those steps.
// CHECK: [8, 2]
// CHECK: [256., 256.]
func.func @main() -> (memref<2xi32>, tensor<2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %six = arith.constant 6 : i32
  %unit = arith.constant 1.0 : f32
  %empty = tensor.empty() : tensor<2xf32>
  %ones = linalg.fill ins(%unit : f32) outs(%empty : tensor<2xf32>) -> tensor<2xf32>
  cf.br ^loop(%six, %zero, %ones : i32, i32, tensor<2xf32>)
^done:
  memref.store %steps, %out[%c0] : memref<2xi32>
  memref.store %n, %out[%c1] : memref<2xi32>
  return %out, %twice : memref<2xi32>, tensor<2xf32>
^loop(%n: i32, %before: i32, %power: tensor<2xf32>):
  %out = memref.alloc() : memref<2xi32>
  %steps = arith.addi %before, %one : i32
  %twice = linalg.add ins(%power, %power : tensor<2xf32>, tensor<2xf32>) outs(%empty : tensor<2xf32>) -> tensor<2xf32>
  %rest = arith.remsi %n, %two : i32
  cf.switch %rest : i32, [
    default: ^never,
    0: ^even,
    1: ^odd(%three : i32)
  ]
^even:
  %half = arith.divsi %n, %two : i32
  %is_one = arith.cmpi eq, %half, %one : i32
  cf.cond_br %is_one, ^done, ^loop(%half, %steps, %twice : i32, i32, tensor<2xf32>)
^odd(%factor: i32):
  %product = arith.muli %n, %factor : i32
  %next = arith.addi %product, %one : i32
  cf.br ^loop(%next, %steps, %twice : i32, i32, tensor<2xf32>)
^never:
  return %out, %ones : memref<2xi32>, tensor<2xf32>
}
