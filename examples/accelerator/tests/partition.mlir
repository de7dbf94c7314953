// RUN: netwright-opt %s -p partition{places=mxu,host} --explain partition 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=WHY --input-file %t

// CHECK-LABEL: @an_activation_stays_on_the_host
// CHECK: func.call @mxu_part(
// CHECK: nn.gelu
func.func @an_activation_stays_on_the_host(%x: tensor<2x4xf32>, %w: tensor<4x3xf32>) -> tensor<2x3xf32> {
  %y = nn.fc %x, %w {activation = "gelu"}
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @keeps_groups
// CHECK-NEXT: nn.conv
// WHY: 'mxu' declined 'nn.conv': the unit has no groups or dilations
func.func @keeps_groups(%x: tensor<1x2x3x3xf32>, %w: tensor<2x1x1x1xf32>) -> tensor<1x2x3x3xf32> {
  %y = nn.conv %x, %w {groups = 2}
  return %y : tensor<1x2x3x3xf32>
}

// CHECK-LABEL: @keeps_one_axis
// CHECK-NEXT: nn.conv
// WHY: 'mxu' declined 'nn.conv': the unit slides over two axes
func.func @keeps_one_axis(%x: tensor<1x2x3xf32>, %w: tensor<2x2x1xf32>) -> tensor<1x2x3xf32> {
  %y = nn.conv %x, %w
  return %y : tensor<1x2x3xf32>
}

// CHECK-LABEL: @keeps_f64
// CHECK-NEXT: nn.matmul
// WHY: 'mxu' declined 'nn.matmul': the target takes no f64
func.func @keeps_f64(%x: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %y = nn.matmul %x, %x
  return %y : tensor<2x2xf64>
}
