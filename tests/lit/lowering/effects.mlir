// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

// CHECK-LABEL: @in_program_order(
// CHECK: func.call @show(%x) {nw.keywords = {message = "x"}}
// CHECK: func.call @check(%{{.*}}, %x) {nw.keywords = {message = "x is a number"}}
// CHECK: func.func private @show({{.*}}nw.kernel = "show"
func.func @in_program_order(%x: tensor<2xf32>) -> tensor<2xf32> {
  nn.print %x {message = "x"}
  %ok = nn.equal %x, %x
  nn.assert %ok, %x {message = "x is a number"}
  return %x : tensor<2xf32>
}
