// RUN: netwright-opt %s -p select-kernels --places x86/f64,host/i8 --split-input-file --verify-diagnostics

func.func @no_such_precision(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{'nn.fc' has no kernel for the places x86/f64/any, host/i8/any; its kernels are: host/f16/any, host/f32/any, host/f64/any}}
  %y = nn.fc %x, %x
  return
}

// -----

func.func @recorded_place_is_malformed(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{unknown target 'gpu'}}
  %y = nn.neg %x attributes {nw.place = "gpu"}
  return
}
