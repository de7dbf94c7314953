// RUN: netwright-opt %s | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-op-generic | netwright-opt | filecheck %s
// RUN: netwright-opt %s --print-debuginfo | netwright-opt | filecheck %s

// CHECK-LABEL: @if(
// CHECK-NEXT: %y = nn.if %c {new_sizes = [K], shapes = [K]} then {
// CHECK-NEXT:   %twice = nn.concat %x, %x {axis = 0} : tensor<?xf32, #nn.sizes<2*N>>
// CHECK-NEXT:   nn.yield %twice
// CHECK-NEXT: } otherwise {
// CHECK-NEXT:   nn.yield %x
// CHECK-NEXT: } : tensor<?xf32, #nn.sizes<K>>
func.func @if(%c: tensor<i1>, %x: tensor<?xf32, #nn.sizes<N>>) {
  %y = nn.if %c {new_sizes = [K], shapes = [K]} then {
    %twice = nn.concat %x, %x {axis = 0}
    nn.yield %twice
  } otherwise {
    nn.yield %x
  }
  return
}

// CHECK-LABEL: @loop(
// CHECK-NEXT: %last, %all = nn.loop %x {trips = [N], counter = [i]} body(%sum: tensor<2xf32>) {
// CHECK:        nn.yield %next, %next
// CHECK-NEXT: } : tensor<2xf32>, tensor<?x2xf32, #nn.sizes<N>>
func.func @loop(%x: tensor<2xf32>, %rows: tensor<?xf32, #nn.sizes<N>>) {
  %last, %all = nn.loop %x {trips = [N], counter = [i]} body(%sum: tensor<2xf32>) {
    %row = nn.slice %rows {starts = [i], sizes = [1]}
    %next = nn.add %sum, %row
    nn.yield %next, %next
  }
  return
}

// CHECK-LABEL: @while(
// CHECK-NEXT: %y = nn.while %c, %x {new_sizes = [K]} body(%so_far: tensor<?xf32, #nn.sizes<K>>) {
// CHECK:      } : tensor<?xf32, #nn.sizes<K>>
func.func @while(%c: tensor<i1>, %x: tensor<2xf32>) {
  %y = nn.while %c, %x {new_sizes = [K]} body(%so_far: tensor<?xf32, #nn.sizes<K>>) {
    %longer = nn.concat %so_far, %x {axis = 0}
    nn.yield %c, %longer
  }
  return
}

// CHECK-LABEL: @read_sizes(
// CHECK-NEXT: %named = nn.read_sizes %s {sizes = [H, W]} : tensor<?x?x0xi1, #nn.sizes<H, W>>
// CHECK-NEXT: %grid = nn.iota {shape = [H, W]} : tensor<?x?xi64, #nn.sizes<H, W>>
func.func @read_sizes(%s: tensor<2xi64>) {
  %named = nn.read_sizes %s {sizes = [H, W]}
  %grid = nn.iota {shape = [H, W]}
  return
}

// CHECK-LABEL: @opaque(
// CHECK-NEXT: %a, %b = nn.opaque %x {kind = "my.Op"} attributes {nw.attributes = {k = 2 : i64}} : tensor<3xf32>, !nn.unknown
func.func @opaque(%x: tensor<2xf32>) {
  %a, %b = nn.opaque %x {kind = "my.Op"} attributes {nw.attributes = {k = 2}} : tensor<3xf32>, !nn.unknown
  return
}
