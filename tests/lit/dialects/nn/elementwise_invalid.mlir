// RUN: netwright-opt %s --split-input-file --verify-diagnostics

func.func @neg_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.neg': expected numeric elements, but got i1}}
  %y = nn.neg %x
  return
}

// -----

func.func @abs_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.abs': expected numeric elements, but got i1}}
  %y = nn.abs %x
  return
}

// -----

func.func @not_of_floats(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.not': expected boolean or integer elements, but got f32}}
  %y = nn.not %x
  return
}

// -----

func.func @sqrt_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.sqrt': expected floating-point elements, but got i32}}
  %y = nn.sqrt %x
  return
}

// -----

func.func @exp_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.exp': expected floating-point elements, but got i32}}
  %y = nn.exp %x
  return
}

// -----

func.func @log_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.log': expected floating-point elements, but got i32}}
  %y = nn.log %x
  return
}

// -----

func.func @tanh_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.tanh': expected floating-point elements, but got i32}}
  %y = nn.tanh %x
  return
}

// -----

func.func @erf_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.erf': expected floating-point elements, but got i32}}
  %y = nn.erf %x
  return
}

// -----

func.func @sin_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.sin': expected floating-point elements, but got i32}}
  %y = nn.sin %x
  return
}

// -----

func.func @cos_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.cos': expected floating-point elements, but got i32}}
  %y = nn.cos %x
  return
}

// -----

func.func @floor_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.floor': expected floating-point elements, but got i32}}
  %y = nn.floor %x
  return
}

// -----

func.func @ceil_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.ceil': expected floating-point elements, but got i32}}
  %y = nn.ceil %x
  return
}

// -----

func.func @add_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.add': expected numeric elements, but got i1}}
  %y = nn.add %x, %x
  return
}

// -----

func.func @sub_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.sub': expected numeric elements, but got i1}}
  %y = nn.sub %x, %x
  return
}

// -----

func.func @mul_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.mul': expected numeric elements, but got i1}}
  %y = nn.mul %x, %x
  return
}

// -----

func.func @div_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.div': expected numeric elements, but got i1}}
  %y = nn.div %x, %x
  return
}

// -----

func.func @max_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.max': expected numeric elements, but got i1}}
  %y = nn.max %x, %x
  return
}

// -----

func.func @min_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.min': expected numeric elements, but got i1}}
  %y = nn.min %x, %x
  return
}

// -----

func.func @less_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.less': expected numeric elements, but got i1}}
  %y = nn.less %x, %x
  return
}

// -----

func.func @less_equal_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.less_equal': expected numeric elements, but got i1}}
  %y = nn.less_equal %x, %x
  return
}

// -----

func.func @and_of_floats(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.and': expected boolean or integer elements, but got f32}}
  %y = nn.and %x, %x
  return
}

// -----

func.func @or_of_floats(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.or': expected boolean or integer elements, but got f32}}
  %y = nn.or %x, %x
  return
}

// -----

func.func @xor_of_floats(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.xor': expected boolean or integer elements, but got f32}}
  %y = nn.xor %x, %x
  return
}

// -----

func.func @rem_of_booleans(%x: tensor<2xi1>) {
  // expected-error @+1 {{'nn.rem': expected numeric elements, but got i1}}
  %y = nn.rem %x, %x
  return
}

// -----

func.func @pow_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.pow': expected floating-point elements, but got i32}}
  %y = nn.pow %x, %x
  return
}

// -----

func.func @signedness_differs(%a: tensor<2xi8>, %b: tensor<2xui8>) {
  // expected-error @+1 {{'nn.equal': the element types i8 and ui8 differ}}
  %y = nn.equal %a, %b
  return
}

// -----

func.func @shapes_differ(%a: tensor<2x3xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{the shapes [2, 3] and [2] do not broadcast}}
  %y = nn.add %a, %b
  return
}

// -----

func.func @condition_is_no_boolean(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.select': the condition must be i1, but is f32}}
  %y = nn.select %x, %x, %x
  return
}

// -----

func.func @branches_differ(%c: tensor<2xi1>, %a: tensor<2xf32>, %b: tensor<2xf64>) {
  // expected-error @+1 {{the element types f32 and f64 differ}}
  %y = nn.select %c, %a, %b
  return
}

// -----

func.func @condition_does_not_broadcast(%c: tensor<3xi1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{the shapes [2] and [2] and [3] do not broadcast}}
  %y = nn.select %c, %x, %x
  return
}

// -----

func.func @cast_to_an_odd_width(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.cast': the element type i7 is not supported}}
  %y = nn.cast %x {to = i7}
  return
}

// -----

func.func @cast_to_nothing(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.cast': the attribute 'to' is required}}
  %y = nn.cast %x
  return
}

// -----

func.func @expm1_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.expm1': expected floating-point elements, but got i32}}
  %y = nn.expm1 %x
  return
}

// -----

func.func @log1p_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.log1p': expected floating-point elements, but got i32}}
  %y = nn.log1p %x
  return
}

// -----

func.func @atan_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.atan': expected floating-point elements, but got i32}}
  %y = nn.atan %x
  return
}

// -----

func.func @round_of_integers(%x: tensor<2xi32>) {
  // expected-error @+1 {{'nn.round': expected floating-point elements, but got i32}}
  %y = nn.round %x
  return
}

// -----

func.func @shift_left_of_floats(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.shift_left': expected integer elements, but got f32}}
  %y = nn.shift_left %x, %x
  return
}

// -----

func.func @shift_right_of_floats(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.shift_right': expected integer elements, but got f32}}
  %y = nn.shift_right %x, %x
  return
}

// -----

func.func @bitcast_to_another_width(%x: tensor<2xf32>) {
  // expected-error @+1 {{'nn.bitcast': f32 and i16 differ in width}}
  %y = nn.bitcast %x {to = i16}
  return
}
