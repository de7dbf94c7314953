// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

// CHECK: func.call @draw(%like) {{.*}}nw.keywords = {distribution = "uniform", seed = 7 : i64, twister = false}
func.func @seeded(%like: tensor<?xf32, #nn.sizes<N>>) -> tensor<?xf32, #nn.sizes<N>> {
  %y = nn.random %like {distribution = "uniform", seed = 7}
  return %y : tensor<?xf32, #nn.sizes<N>>
}
