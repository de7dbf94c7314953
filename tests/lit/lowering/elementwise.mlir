// RUN: netwright-opt %s -p convert-nn-to-linalg | filecheck %s
// RUN: %check-numbers %s convert-nn-to-linalg lower lower-to-loops

// CHECK-LABEL: @broadcast_is_an_indexing_map(
// CHECK: %[[N:.*]] = tensor.dim %column,
// CHECK-NOT: cf.assert
// CHECK: %[[E:.*]] = tensor.empty(%[[N]]) : tensor<?x3xf32>
// CHECK-NEXT: %[[D:.*]] = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, 0)>, affine_map<(d0, d1) -> (d0, d1)>]
// CHECK-SAME: ins(%row, %column : {{.*}}) outs(%[[E]] :
// CHECK-NEXT: ^bb0(%[[A:.*]]: f32, %[[B:.*]]: f32, %{{.*}}: f32):
// CHECK-NEXT: %[[R:.*]] = arith.subf %[[A]], %[[B]]
// CHECK-NEXT: linalg.yield %[[R]] :
// CHECK: return %[[D]] :
func.func @broadcast_is_an_indexing_map(%row: tensor<3xf32>, %column: tensor<?x1xf32, #nn.sizes<N>>) -> tensor<?x3xf32, #nn.sizes<N>> {
  %y = nn.sub %row, %column
  return %y : tensor<?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @float_functions(
// CHECK: arith.negf
// CHECK: math.absf
// CHECK: math.sqrt
// CHECK: math.exp
// CHECK: math.log
// CHECK: math.tanh
// CHECK: math.erf
// CHECK: math.sin
// CHECK: math.cos
// CHECK: math.floor
// CHECK: math.ceil
func.func @float_functions(%x: tensor<?x3xf32, #nn.sizes<N>>)
    -> (tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>) {
  %neg = nn.neg %x
  %abs = nn.abs %x
  %sqrt = nn.sqrt %x
  %exp = nn.exp %x
  %log = nn.log %x
  %tanh = nn.tanh %x
  %erf = nn.erf %x
  %sin = nn.sin %x
  %cos = nn.cos %x
  %floor = nn.floor %x
  %ceil = nn.ceil %x
  return %neg, %abs, %sqrt, %exp, %log, %tanh, %erf, %sin, %cos, %floor, %ceil
    : tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>, tensor<?x3xf32, #nn.sizes<N>>
}

// CHECK-LABEL: @float_pairs(
// CHECK: arith.addf
// CHECK: arith.subf
// CHECK: arith.mulf
// CHECK: arith.divf
// CHECK: math.powf
// CHECK: arith.maximumf
// CHECK: arith.minimumf
// CHECK: arith.cmpf oeq
// CHECK: arith.cmpf olt
// CHECK: arith.cmpf ole
// CHECK: arith.select
func.func @float_pairs(%x: tensor<2x3xf64>, %y: tensor<3xf64>)
    -> (tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xf64>) {
  %add = nn.add %x, %y
  %sub = nn.sub %x, %y
  %mul = nn.mul %x, %y
  %div = nn.div %x, %y
  %pow = nn.pow %x, %y
  %max = nn.max %x, %y
  %min = nn.min %x, %y
  %equal = nn.equal %x, %y
  %less = nn.less %x, %y
  %less_equal = nn.less_equal %x, %y
  %select = nn.select %less, %x, %y
  return %add, %sub, %mul, %div, %pow, %max, %min, %equal, %less, %less_equal, %select
    : tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xi1>, tensor<2x3xf64>
}

// CHECK-LABEL: @halves_of_rank_0(
// CHECK: affine_map<() -> ()>
// CHECK: math.erf {{.*}} : f16
func.func @halves_of_rank_0(%x: tensor<f16>, %y: tensor<f16>)
    -> (tensor<f16>, tensor<f16>, tensor<f16>, tensor<f16>, tensor<f16>, tensor<i1>) {
  %erf = nn.erf %x
  %exp = nn.exp %x
  %floor = nn.floor %x
  %div = nn.div %x, %y
  %max = nn.max %x, %y
  %less = nn.less %x, %y
  return %erf, %exp, %floor, %div, %max, %less : tensor<f16>, tensor<f16>, tensor<f16>, tensor<f16>, tensor<f16>, tensor<i1>
}

// CHECK-LABEL: @signed(
// CHECK: arith.addi
// CHECK: arith.subi
// CHECK: arith.muli
// CHECK: arith.divsi
// CHECK: arith.remsi
// CHECK: arith.maxsi
// CHECK: arith.minsi
// CHECK: arith.andi
// CHECK: arith.ori
// CHECK: arith.xori
// CHECK: arith.cmpi eq
// CHECK: arith.cmpi slt
// CHECK: arith.cmpi sle
// CHECK: arith.subi
// CHECK: math.absi
func.func @signed()
    -> (tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi1>, tensor<5xi1>, tensor<5xi1>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>) {
  %x = nn.constant [-128, -7, 7, 127, 3] : tensor<5xi8>
  %y = nn.constant [3, 2, -2, 127, -100] : tensor<5xi8>
  %add = nn.add %x, %y
  %sub = nn.sub %x, %y
  %mul = nn.mul %x, %y
  %div = nn.div %x, %y
  %rem = nn.rem %x, %y
  %max = nn.max %x, %y
  %min = nn.min %x, %y
  %and = nn.and %x, %y
  %or = nn.or %x, %y
  %xor = nn.xor %x, %y
  %equal = nn.equal %x, %y
  %less = nn.less %x, %y
  %less_equal = nn.less_equal %x, %y
  %neg = nn.neg %x
  %abs = nn.abs %x
  %not = nn.not %x
  return %add, %sub, %mul, %div, %rem, %max, %min, %and, %or, %xor, %equal, %less, %less_equal, %neg, %abs, %not
    : tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi1>, tensor<5xi1>, tensor<5xi1>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>
}

// CHECK-LABEL: @unsigned(
// CHECK: arith.divui
// CHECK: arith.remui
// CHECK: arith.maxui
// CHECK: arith.minui
// CHECK: arith.cmpi ult
// CHECK: arith.cmpi ule
// CHECK-NOT: math.absi
// CHECK: return
func.func @unsigned()
    -> (tensor<4xui8>, tensor<4xui8>, tensor<4xui8>, tensor<4xui8>, tensor<4xi1>, tensor<4xi1>, tensor<4xui8>, tensor<4xui8>, tensor<4xui8>) {
  %x = nn.constant [255, 200, 7, 128] : tensor<4xui8>
  %y = nn.constant [2, 200, 130, 127] : tensor<4xui8>
  %div = nn.div %x, %y
  %rem = nn.rem %x, %y
  %max = nn.max %x, %y
  %min = nn.min %x, %y
  %less = nn.less %x, %y
  %less_equal = nn.less_equal %x, %y
  %neg = nn.neg %x
  %abs = nn.abs %x
  %not = nn.not %x
  return %div, %rem, %max, %min, %less, %less_equal, %neg, %abs, %not
    : tensor<4xui8>, tensor<4xui8>, tensor<4xui8>, tensor<4xui8>, tensor<4xi1>, tensor<4xi1>, tensor<4xui8>, tensor<4xui8>, tensor<4xui8>
}

// CHECK-LABEL: @booleans(
// CHECK: %[[TRUE:.*]] = arith.constant true
// CHECK-NEXT: arith.xori %{{.*}}, %[[TRUE]] : i1
func.func @booleans(%x: tensor<2x4xi1>, %y: tensor<4xi1>)
    -> (tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>) {
  %not = nn.not %x
  %and = nn.and %x, %y
  %or = nn.or %x, %y
  %xor = nn.xor %x, %y
  %equal = nn.equal %x, %y
  %select = nn.select %x, %y, %not
  return %not, %and, %or, %xor, %equal, %select
    : tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>
}

// CHECK-LABEL: @one_element_is_a_literal(
// CHECK: ^bb0(%[[X:.*]]: f32, %{{.*}}: f32):
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %[[X]], %[[X]]
// CHECK-NEXT: linalg.yield %[[SQUARE]] :
// CHECK: ^bb0(%[[Z:.*]]: f32, %{{.*}}: f32):
// CHECK-NEXT: %[[ZZ:.*]] = arith.mulf %[[Z]], %[[Z]]
// CHECK-NEXT: arith.mulf %[[ZZ]], %[[Z]]
func.func @one_element_is_a_literal(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<1x3xf32>) {
  %two = nn.constant 2.0 : tensor<f32>
  %three = nn.constant 3.0 : tensor<1x1xf32>
  %square = nn.pow %x, %two
  %cube = nn.pow %x, %three
  return %square, %cube : tensor<3xf32>, tensor<1x3xf32>
}

// CHECK-LABEL: @extreme_literals(
// CHECK: arith.constant -1 : i64
func.func @extreme_literals(%x: tensor<3xf32>, %u: tensor<3xui64>, %h: tensor<3xf16>)
    -> (tensor<3xui64>, tensor<3xf32>, tensor<3xf32>, tensor<3xf16>) {
  %top = nn.constant 18446744073709551615 : tensor<ui64>
  %nan = nn.constant nan : tensor<f32>
  %zero = nn.constant -0.0 : tensor<f32>
  %lowest = nn.constant -inf : tensor<f16>
  %a = nn.max %u, %top
  %b = nn.min %x, %nan
  %c = nn.div %x, %zero
  %d = nn.add %h, %lowest
  return %a, %b, %c, %d : tensor<3xui64>, tensor<3xf32>, tensor<3xf32>, tensor<3xf16>
}

// CHECK-LABEL: @casts(
// CHECK: arith.truncf
// CHECK: arith.extf
// CHECK: arith.fptosi
// CHECK: arith.cmpf une
// CHECK: arith.fptoui
// CHECK: arith.extsi
// CHECK: arith.extui
// CHECK: arith.sitofp
// CHECK: arith.uitofp
// CHECK: arith.trunci
// CHECK: arith.cmpi ne
// CHECK: arith.extui
// CHECK: arith.uitofp
func.func @casts(%x: tensor<4xf32>, %b: tensor<4xi1>)
    -> (tensor<4xf64>, tensor<4xi32>, tensor<4xi1>, tensor<2xui32>, tensor<4xui64>, tensor<4xi64>, tensor<4xf16>, tensor<4xf32>, tensor<4xi8>, tensor<4xi1>, tensor<4xi8>, tensor<4xf32>) {
  %big = nn.constant [0.5, 3.0e+9] : tensor<2xf32>
  %i = nn.constant [-256, -1, 0, 300] : tensor<4xi16>
  %half = nn.cast %x {to = f16}
  %double = nn.cast %half {to = f64}
  %whole = nn.cast %x {to = i32}
  %nonzero = nn.cast %x {to = i1}
  %natural = nn.cast %big {to = ui32}
  %u = nn.cast %i {to = ui16}
  %signs = nn.cast %i {to = ui64}
  %zeros = nn.cast %u {to = i64}
  %negative = nn.cast %i {to = f16}
  %positive = nn.cast %u {to = f32}
  %low = nn.cast %i {to = i8}
  %any = nn.cast %i {to = i1}
  %bit = nn.cast %b {to = i8}
  %mask = nn.cast %b {to = f32}
  return %double, %whole, %nonzero, %natural, %signs, %zeros, %negative, %positive, %low, %any, %bit, %mask
    : tensor<4xf64>, tensor<4xi32>, tensor<4xi1>, tensor<2xui32>, tensor<4xui64>, tensor<4xi64>, tensor<4xf16>, tensor<4xf32>, tensor<4xi8>, tensor<4xi1>, tensor<4xi8>, tensor<4xf32>
}

// CHECK-LABEL: @empty(
// CHECK-NOT: linalg.generic
// CHECK: return {{.*}} : tensor<0x3xf32>
func.func @empty(%x: tensor<0x3xf32>, %y: tensor<1x3xf32>) -> tensor<0x3xf32> {
  %z = nn.add %x, %y
  return %z : tensor<0x3xf32>
}

// CHECK-LABEL: @digits_and_bits(
// CHECK: math.expm1
// CHECK: math.log1p
// CHECK: math.atan
// CHECK: math.roundeven
// CHECK: arith.bitcast
func.func @digits_and_bits(%x: tensor<6xf32>) -> (tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xui32>) {
  %expm1 = nn.expm1 %x
  %log1p = nn.log1p %x
  %atan = nn.atan %x
  %round = nn.round %x
  %bits = nn.bitcast %round {to = ui32}
  return %expm1, %log1p, %atan, %bits : tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xui32>
}

// CHECK-LABEL: @shifts_are_defined_for_every_amount(
// CHECK: arith.cmpi ult
// CHECK: arith.shli
// CHECK: arith.select
// CHECK: arith.shrsi
// CHECK: arith.shrui
func.func @shifts_are_defined_for_every_amount() -> (tensor<2x5xi8>, tensor<2x5xi8>, tensor<2x5xui8>) {
  %x = nn.constant [[-100], [77]] : tensor<2x1xi8>
  %amount = nn.constant [-1, 0, 3, 7, 8] : tensor<5xi8>
  %left = nn.shift_left %x, %amount
  %right = nn.shift_right %x, %amount
  %u = nn.cast %x {to = ui8}
  %v = nn.cast %amount {to = ui8}
  %logical = nn.shift_right %u, %v
  return %left, %right, %logical : tensor<2x5xi8>, tensor<2x5xi8>, tensor<2x5xui8>
}

// CHECK-LABEL: @float_remainder_is_a_kernel(
// CHECK: call @float_remainder(
func.func @float_remainder_is_a_kernel(%x: tensor<2x3xf32>, %y: tensor<3xf32>) -> tensor<2x3xf32> {
  %rem = nn.rem %x, %y
  return %rem : tensor<2x3xf32>
}
