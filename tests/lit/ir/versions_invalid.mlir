// RUN: netwright-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{'nn.pool2d' was saved at version 1, but this Netwright knows it only up to version 0}}
builtin.module attributes {nw.op_versions = {nn.pool2d = 1}} {
  func.func @newer(%x: tensor<1x1x2x2xf32>) {
    %y = nn.pool2d %x {kind = "max", ksize = [2, 2], from_the_future = true}
    return
  }
}

// -----

// expected-error @+1 {{nw.op_versions must map names of ops to whole numbers}}
builtin.module attributes {nw.op_versions = 1} {
}
