// RUN: netwright-opt %s | netwright-opt --print-op-generic | netwright-opt -p cse,dce,fold-constants | filecheck %s

// No pass merges, removes or folds an effect.
// CHECK-LABEL: @effects(
func.func @effects(%ok: tensor<2xi1>, %x: tensor<?xf32, #nn.sizes<N>>) {
  // CHECK-NEXT: nn.assert %ok{{$}}
  nn.assert %ok
  // CHECK-NEXT: nn.assert %ok{{$}}
  nn.assert %ok
  // CHECK-NEXT: nn.assert %ok, %x, %x {message = "a \22quoted\22 word"}
  nn.assert %ok, %x, %x {message = "a \"quoted\" word"}
  // CHECK-NEXT: nn.print {message = "only text"}
  nn.print {message = "only text"}
  // CHECK-NEXT: %one = nn.constant
  %one = nn.constant 1 : tensor<i32>
  // CHECK-NEXT: nn.print %one{{$}}
  nn.print %one
  return
}
