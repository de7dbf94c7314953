// RUN: netwright run %s --backend reference | filecheck %s
// RUN: netwright-opt %s -p lower | netwright run - | filecheck %s
// RUN: netwright-opt %s -p lower-to-loops | netwright run - | filecheck %s

func.func @main() -> (
    tensor<2x2xf64> {nw.name = "product"},
    tensor<2x2xf64> {nw.name = "fc"},
    tensor<2xf64> {nw.name = "column_products"},
    tensor<2x2xf64> {nw.name = "layer_norm"},
    tensor<2x1xf64> {nw.name = "mean"},
    tensor<2x1xf64> {nw.name = "variance"},
    tensor<2x2xf64> {nw.name = "batch_norm"},
    tensor<3xf32> {nw.name = "softmax"},
    tensor<1xf16> {nw.name = "sum"},
    tensor<1xf32> {nw.name = "largest_of_none"}) {
  %x = nn.constant [[1.0, 2.0], [3.0, 7.0]] : tensor<2x2xf64>
  %w = nn.constant [[1.0, -1.0], [2.0, 0.5]] : tensor<2x2xf64>
  %b = nn.constant [0.5, -0.25] : tensor<2xf64>
  %product = nn.matmul %x, %w
  // CHECK-LABEL: product: float64[2, 2]
  // CHECK-NEXT{LITERAL}: [[ 5. ,  0. ],
  // CHECK-NEXT: [17. ,  0.5]]
  %fc = nn.fc %x, %w, %b {activation = "relu"}
  // CHECK-LABEL: fc: float64[2, 2]
  // CHECK-NEXT{LITERAL}: [[ 5.5 ,  0.  ],
  // CHECK-NEXT: [17.5 ,  0.25]]
  %column_products = nn.reduce_prod %x {axes = [0]}
  // CHECK-LABEL: column_products: float64[2]
  // CHECK-NEXT: [ 3., 14.]

  %gamma = nn.constant [2.0, 4.0] : tensor<2xf64>
  %layer_norm, %mean, %variance = nn.layer_norm %x, %gamma, %b {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.0}
  // CHECK-LABEL: layer_norm: float64[2, 2]
  // CHECK-NEXT{LITERAL}: [[-1.5 ,  3.75],
  // CHECK-NEXT: [-1.5 ,  3.75]]
  // CHECK-LABEL: mean: float64[2, 1]
  // CHECK-NEXT{LITERAL}: [[1.5],
  // CHECK-NEXT: [5. ]]
  // CHECK-LABEL: variance: float64[2, 1]
  // CHECK-NEXT{LITERAL}: [[0.25],
  // CHECK-NEXT: [4.  ]]
  // The deviations are 2 and 4, which the scales cancel: x - [1, 3] + b.
  %centre = nn.constant [1.0, 3.0] : tensor<2xf64>
  %spread = nn.constant [3.0, 15.0] : tensor<2xf64>
  %batch_norm = nn.batch_norm %x, %gamma, %b, %centre, %spread {epsilon = 1.0}
  // CHECK-LABEL: batch_norm: float64[2, 2]
  // CHECK-NEXT{LITERAL}: [[ 0.5 , -1.25],
  // CHECK-NEXT: [ 2.5 ,  3.75]]

  %logits = nn.constant [1000.0, -inf, 1000.0] : tensor<3xf32>
  %softmax = nn.softmax %logits {axis = 0}
  // CHECK-LABEL: softmax: float32[3]
  // CHECK-NEXT: [0.5, 0. , 0.5]
  // In f16, 2048 + 1 is 2048.
  %halves = nn.constant [2048.0, 1.0, 1.0, -2048.0] : tensor<4xf16>
  %sum = nn.reduce_sum %halves {axes = [0], keep_dims = true}
  // CHECK-LABEL: sum: float16[1]
  // CHECK-NEXT: [2.]
  %none = nn.constant [] : tensor<1x0xf32>
  %largest_of_none = nn.reduce_max %none {axes = [1]}
  // CHECK-LABEL: largest_of_none: float32[1]
  // CHECK-NEXT: [-inf]
  return %product, %fc, %column_products, %layer_norm, %mean, %variance, %batch_norm, %softmax, %sum, %largest_of_none
    : tensor<2x2xf64>, tensor<2x2xf64>, tensor<2xf64>, tensor<2x2xf64>, tensor<2x1xf64>, tensor<2x1xf64>, tensor<2x2xf64>, tensor<3xf32>, tensor<1xf16>, tensor<1xf32>
}
