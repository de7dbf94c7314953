// RUN: netwright-opt %s --verify-diagnostics

func.func @random_integers(%like: tensor<2xi32>) {
  // expected-error @+1 {{expected floating-point elements, but got i32}}
  %y = nn.random %like {distribution = "uniform"}
  return
}
