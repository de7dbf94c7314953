// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s

// CHECK-LABEL: @unary(
func.func @unary(%x: tensor<?x3xf32, #nn.sizes<N>>, %h: tensor<f16>, %i: tensor<0xi8>, %b: tensor<2xi1>) {
  // CHECK-NEXT: %neg = nn.neg %x : tensor<?x3xf32, #nn.sizes<N>>
  %neg = nn.neg %x
  // CHECK-NEXT: %abs = nn.abs %i : tensor<0xi8>
  %abs = nn.abs %i
  // CHECK-NEXT: %not = nn.not %b : tensor<2xi1>
  %not = nn.not %b
  // CHECK-NEXT: %sqrt = nn.sqrt %h : tensor<f16>
  %sqrt = nn.sqrt %h
  // CHECK-NEXT: %exp = nn.exp %h : tensor<f16>
  %exp = nn.exp %h
  // CHECK-NEXT: %log = nn.log %h : tensor<f16>
  %log = nn.log %h
  // CHECK-NEXT: %tanh = nn.tanh %h : tensor<f16>
  %tanh = nn.tanh %h
  // CHECK-NEXT: %erf = nn.erf %h : tensor<f16>
  %erf = nn.erf %h
  // CHECK-NEXT: %sin = nn.sin %h : tensor<f16>
  %sin = nn.sin %h
  // CHECK-NEXT: %cos = nn.cos %h : tensor<f16>
  %cos = nn.cos %h
  // CHECK-NEXT: %floor = nn.floor %h : tensor<f16>
  %floor = nn.floor %h
  // CHECK-NEXT: %ceil = nn.ceil %h : tensor<f16>
  %ceil = nn.ceil %h
  // CHECK-NEXT: %cast = nn.cast %x {to = ui16} : tensor<?x3xui16, #nn.sizes<N>>
  %cast = nn.cast %x {to = ui16}
  return
}

// CHECK-LABEL: @binary(
func.func @binary(%x: tensor<2x1xf64>, %y: tensor<3xf64>, %u: tensor<4xui32>, %v: tensor<ui32>, %c: tensor<5x1x1xi1>) {
  // CHECK-NEXT: %add = nn.add %x, %y : tensor<2x3xf64>
  %add = nn.add %x, %y
  // CHECK-NEXT: %sub = nn.sub %x, %y : tensor<2x3xf64>
  %sub = nn.sub %x, %y
  // CHECK-NEXT: %mul = nn.mul %x, %y : tensor<2x3xf64>
  %mul = nn.mul %x, %y
  // CHECK-NEXT: %div = nn.div %x, %y : tensor<2x3xf64>
  %div = nn.div %x, %y
  // CHECK-NEXT: %pow = nn.pow %x, %y : tensor<2x3xf64>
  %pow = nn.pow %x, %y
  // CHECK-NEXT: %max = nn.max %x, %y : tensor<2x3xf64>
  %max = nn.max %x, %y
  // CHECK-NEXT: %min = nn.min %x, %y : tensor<2x3xf64>
  %min = nn.min %x, %y
  // CHECK-NEXT: %rem = nn.rem %u, %v : tensor<4xui32>
  %rem = nn.rem %u, %v
  // CHECK-NEXT: %and = nn.and %u, %v : tensor<4xui32>
  %and = nn.and %u, %v
  // CHECK-NEXT: %or = nn.or %u, %v : tensor<4xui32>
  %or = nn.or %u, %v
  // CHECK-NEXT: %xor = nn.xor %u, %v : tensor<4xui32>
  %xor = nn.xor %u, %v
  // CHECK-NEXT: %equal = nn.equal %c, %c : tensor<5x1x1xi1>
  %equal = nn.equal %c, %c
  // CHECK-NEXT: %less = nn.less %x, %y : tensor<2x3xi1>
  %less = nn.less %x, %y
  // CHECK-NEXT: %less_equal = nn.less_equal %v, %u : tensor<4xi1>
  %less_equal = nn.less_equal %v, %u
  // CHECK-NEXT: %select = nn.select %c, %x, %y : tensor<5x2x3xf64>
  %select = nn.select %c, %x, %y
  return
}

// Either symbol may be 1 when the model runs, so neither wins.
// CHECK-LABEL: @symbolic_broadcasts(
func.func @symbolic_broadcasts(%n: tensor<?xf32, #nn.sizes<N>>, %m: tensor<?xf32, #nn.sizes<M>>, %one: tensor<1xf32>, %three: tensor<3xf32>, %none: tensor<0xf32>) {
  // CHECK-NEXT: %same = nn.add %n, %n : tensor<?xf32, #nn.sizes<N>>
  %same = nn.add %n, %n
  // CHECK-NEXT: %unit = nn.add %one, %n : tensor<?xf32, #nn.sizes<N>>
  %unit = nn.add %one, %n
  // CHECK-NEXT: %literal = nn.add %n, %three : tensor<3xf32>
  %literal = nn.add %n, %three
  // CHECK-NEXT: %empty = nn.add %one, %none : tensor<0xf32>
  %empty = nn.add %one, %none
  // CHECK-NEXT: %either = nn.add %n, %m : tensor<?xf32, #nn.sizes<broadcast(M, N)>>
  %either = nn.add %n, %m
  // CHECK-NEXT: %again = nn.add %either, %n : tensor<?xf32, #nn.sizes<broadcast(M, N)>>
  %again = nn.add %either, %n
  return
}

// CHECK-LABEL: @discardable_attributes(
func.func @discardable_attributes(%x: tensor<2xf32>) {
  // CHECK-NEXT: %y = nn.cast %x {to = f64} attributes {note = "kept"} : tensor<2xf64>
  %y = nn.cast %x {to = f64} attributes {note = "kept"}
  return
}

// CHECK-LABEL: @digits_and_bits(
func.func @digits_and_bits(%x: tensor<2xf32>, %i: tensor<3xi8>) {
  // CHECK-NEXT: %expm1 = nn.expm1 %x : tensor<2xf32>
  %expm1 = nn.expm1 %x
  // CHECK-NEXT: %log1p = nn.log1p %x : tensor<2xf32>
  %log1p = nn.log1p %x
  // CHECK-NEXT: %atan = nn.atan %x : tensor<2xf32>
  %atan = nn.atan %x
  // CHECK-NEXT: %round = nn.round %x : tensor<2xf32>
  %round = nn.round %x
  // CHECK-NEXT: %bitcast = nn.bitcast %x {to = ui32} : tensor<2xui32>
  %bitcast = nn.bitcast %x {to = ui32}
  // CHECK-NEXT: %shift_left = nn.shift_left %i, %i : tensor<3xi8>
  %shift_left = nn.shift_left %i, %i
  // CHECK-NEXT: %shift_right = nn.shift_right %i, %i : tensor<3xi8>
  %shift_right = nn.shift_right %i, %i
  return
}
