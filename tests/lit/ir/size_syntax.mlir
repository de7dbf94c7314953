// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @one_form_for_each_polynomial(
func.func @one_form_for_each_polynomial(%x: tensor<?x?xf32, #nn.sizes<N, M>>) {
  // CHECK-NEXT: %ordered = nn.sizes {values = [M + N + 1, 2*M*N, -N + 3]} : tensor<3xi64>
  %ordered = nn.sizes {values = [1 + N + M, N*2*M, -(N - 3)]}
  // CHECK-NEXT: %expanded = nn.sizes {values = [N*N - 1, 0, 14]} : tensor<3xi64>
  %expanded = nn.sizes {values = [(N + 1)*(N - 1), N - N, 2 + 3*4]}
  return
}

// CHECK-LABEL: @functions(
func.func @functions(%x: tensor<?x?xf32, #nn.sizes<N, M>>) {
  // CHECK-NEXT: %exact = nn.sizes {values = [2*N + 1, M, -4]} : tensor<3xi64>
  %exact = nn.sizes {values = [floordiv(4*N + 2, 2), floordiv(M*N, N), floordiv(-7, 2)]}
  // CHECK-NEXT: %nested = nn.sizes {values = [floordiv(N, 6), floordiv(N, M)]} : tensor<2xi64>
  %nested = nn.sizes {values = [floordiv(floordiv(N, 2), 3), floordiv(N, M)]}
  // A named size is never negative, but may be 0.
  // CHECK-NEXT: %decided = nn.sizes {values = [N, N, N]} : tensor<3xi64>
  %decided = nn.sizes {values = [max(N, 0), min(N, N + 1), broadcast(N, 1)]}
  // CHECK-NEXT: %open = nn.sizes {values = [max(1, N), min(8, M, N)]} : tensor<2xi64>
  %open = nn.sizes {values = [max(N, 1), min(N, min(M, 8))]}
  return
}

// CHECK-LABEL: @any_text_is_a_name(
func.func @any_text_is_a_name(%x: tensor<?x?xf32, #nn.sizes<"batch size", "2*N">>) {
  // CHECK-NEXT: %y = nn.reshape %x {shape = [-1]} : tensor<?xf32, #nn.sizes<"2*N"*"batch size">>
  %y = nn.reshape %x {shape = [-1]}
  return
}
