// A size of 1 broadcasts. A graph is then compiled again for its sizes; lowered IR can only refuse.
// RUN: netwright run %s --dim N=3 --dim M=1 | filecheck %s
// RUN: netwright-opt %s -p lower | not netwright run - --dim N=3 --dim M=1 2>&1 | filecheck %s --check-prefix=LOWERED
// RUN: not netwright run %s --dim N=3 --dim M=2 2>&1 | filecheck %s --check-prefix=WRONG

// CHECK: output0: int64[3]
// CHECK-NEXT: [1, 2, 3]
// LOWERED: error: the compiled code needs M == broadcast(M, N), but the inputs have {'N': 3, 'M': 1}
// WRONG: error: 'nn.add': the shapes [3] and [2] do not broadcast (with N = 3, M = 2)
func.func @main(%x: tensor<?x?xf32, #nn.sizes<N, M>>) -> tensor<?xi64, #nn.sizes<broadcast(M, N)>> {
  %i = nn.iota {shape = [N]}
  %one = nn.constant 1 : tensor<i64>
  %ones = nn.broadcast %one {shape = [M]}
  %y = nn.add %i, %ones
  return %y : tensor<?xi64, #nn.sizes<broadcast(M, N)>>
}
