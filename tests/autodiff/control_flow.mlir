// The models of test_control_flow.py.
!v = tensor<2xf64>
!s = tensor<f64>
!rows = tensor<?x2xf64, #nn.sizes<N>>
!list = !nn.sequence<f64>

func.func @recurrence(%x: !rows, %start: tensor<1x2xf64>, %w: tensor<2x2xf64>) -> (tensor<1x2xf64>, tensor<?x1x2xf64, #nn.sizes<N>>) {
  %last, %all = nn.loop %start {trips = [N], counter = [t]} body(%h: tensor<1x2xf64>) {
    %row = nn.slice %x {starts = [N - 1 - t, 0], sizes = [1, 2]}
    %product = nn.matmul %h, %w
    %sum = nn.add %product, %row
    %next = nn.tanh %sum
    nn.yield %next, %h
  }
  return %last, %all : tensor<1x2xf64>, tensor<?x1x2xf64, #nn.sizes<N>>
}

func.func @no_trips(%x: tensor<0x2xf64>, %start: tensor<1x2xf64>) -> tensor<1x2xf64> {
  %y = nn.loop %start {trips = [0], counter = [i]} body(%a: tensor<1x2xf64>) {
    %row = nn.slice %x {starts = [i, 0], sizes = [1, 2]}
    %b = nn.mul %a, %row
    nn.yield %b
  }
  return %y : tensor<1x2xf64>
}

// The inner trips and the sizes depend on the counter, and one branch reads a row that may not exist.
func.func @nested(%x: !rows, %start: !v) -> !v {
  %y = nn.loop %start {trips = [N], counter = [i]} body(%a: !v) {
    %b = nn.loop %a {trips = [i], counter = [j]} body(%c: !v) {
      %index = nn.sizes {values = [j + 2], scalar = true}
      %count = nn.sizes {values = [N], scalar = true}
      %exists = nn.less %index, %count
      %d = nn.if %exists then {
        %row = nn.gather %x, %index
        %e = nn.mul %row, %c
        %f = nn.sin %e
        nn.yield %f
      } otherwise {
        %g = nn.cos %c
        nn.yield %g
      }
      nn.yield %d
    }
    %head = nn.slice %x {starts = [0, 0], sizes = [i + 1, 2]}
    %scaled = nn.mul %head, %b
    %bent = nn.tanh %scaled
    %sum = nn.reduce_sum %bent {axes = [0]}
    nn.yield %sum
  }
  return %y : !v
}

func.func @growing(%x: !rows, %w: !v) -> !v {
  %long = nn.loop %x {trips = [2], counter = [i], new_sizes = [L]} body(%a: tensor<?x2xf64, #nn.sizes<L>>) {
    %b = nn.mul %a, %w
    %c = nn.sin %b
    %d = nn.concat %c, %a {axis = 0}
    nn.yield %d
  }
  %squares = nn.mul %long, %long
  %y = nn.reduce_sum %squares {axes = [0]}
  return %y : !v
}

func.func @uneven_branches(%x: !rows) -> !v {
  %count = nn.sizes {values = [N], scalar = true}
  %two = nn.constant 2 : tensor<i64>
  %is_long = nn.less %two, %count
  %part = nn.if %is_long {shapes = [K, 2], new_sizes = [K]} then {
    %named = nn.read_sizes %count {sizes = [M]}
    %tail = nn.slice %x {starts = [2, 0], sizes = [M - 2, 2]}
    %noise = nn.random %tail {distribution = "uniform", seed = 1}
    %noisy = nn.mul %tail, %noise
    nn.yield %noisy
  } otherwise {
    nn.yield %x
  }
  %bent = nn.sin %part
  %y = nn.reduce_sum %bent {axes = [0]}
  return %y : !v
}

// The determinant has no gradient, and none is wanted.
func.func @until_large(%x: !v, %m: tensor<2x2xf64>) -> (!v, !v) {
  %go = nn.constant true : tensor<i1>
  %none = nn.sequence {of = f64}
  %zero = nn.constant 0.0 : !s
  %y, %steps, %unused = nn.while %go, %x, %none, %zero body(%a: !v, %list: !list, %d: !s) {
    %grown = nn.exp %a
    %size = nn.reduce_min %grown {axes = [0]}
    %limit = nn.constant 2.0 : !s
    %again = nn.less %size, %limit
    %longer = nn.sequence_insert %list, %a
    %scaled = nn.mul %m, %a
    %determinant = nn.determinant %scaled
    %next = nn.add %grown, %x
    %positive = nn.abs %next
    nn.yield %again, %positive, %longer, %determinant
  }
  %all = nn.concat_sequence %steps {axis = 0, new_axis = true, shape = [T, 2], new_sizes = [T]}
  %sum = nn.reduce_sum %all {axes = [0]}
  return %y, %sum : !v, !v
}

func.func @sequences(%x: tensor<2x5xf64>, %u: tensor<2x1xf64>) -> tensor<2x6xf64> {
  %two = nn.constant 2 : tensor<i64>
  %one = nn.constant 1 : tensor<i64>
  %first = nn.constant -3 : tensor<i64>
  %parts = nn.split_sequence %x, %two {axis = 1}
  %columns = nn.split_sequence %x, %one {axis = 1, keep_dims = false}
  %both = nn.sequence %u, %x {of = f64}
  %fewer = nn.sequence_erase %parts, %first
  %whole = nn.sequence_at %both, %one {shape = [2, 5]}
  %product = nn.loop %u {trips = [3], counter = [i]} body(%a: tensor<2x1xf64>) {
    %index = nn.sizes {values = [i], scalar = true}
    %column = nn.sequence_at %columns, %index {shape = [2]}
    %upright = nn.reshape %column {shape = [2, 1]}
    %b = nn.mul %a, %upright
    nn.yield %b
  }
  %some = nn.slice %whole {starts = [0, 0], sizes = [2, 3]}
  %item = nn.mul %some, %product
  %more = nn.sequence_insert %fewer, %item, %one
  %y = nn.concat_sequence %more {axis = 1, shape = [2, 6]}
  return %y : tensor<2x6xf64>
}

func.func @layer(%x: !v) -> !v attributes {no_inline} {
  %w = nn.constant [2.0, 3.0] : !v
  %y = nn.mul %x, %w
  return %y : !v
}

func.func @two_layers(%x: !v) -> !v {
  %a = func.call @layer(%x) : (!v) -> !v
  %b = func.call @layer(%a) : (!v) -> !v
  return %b : !v
}

func.func @effects(%x: !v) -> !v {
  %y = nn.loop %x {trips = [3], counter = [i]} body(%a: !v) {
    nn.print {message = "trip"}
    %noise = nn.random %a {distribution = "normal"}
    %b = nn.mul %a, %noise
    nn.yield %b
  }
  return %y : !v
}

func.func @guarded_root(%x: !s) -> !s {
  %root = nn.sqrt %x
  %zero = nn.constant 0.0 : !s
  %is_positive = nn.less %zero, %x
  %y = nn.if %is_positive then {
    %log = nn.log %root
    nn.yield %log
  } otherwise {
    nn.yield %x
  }
  return %y : !s
}
