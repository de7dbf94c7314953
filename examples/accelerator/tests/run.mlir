// RUN: netwright-opt %s -p lower{places=mxu,host} | filecheck %s --check-prefix=PROGRAM
// RUN: env MXU_REPORT=1 netwright run %s --places mxu,host 2>&1 | filecheck %s
// RUN: netwright-opt %s -p partition{places=mxu,host},convert-nn-to-mxu{block=6} | not netwright run - 2>&1 | filecheck %s --check-prefix=FULL

// PROGRAM: "r1 = pack r0 batch=0", "r2 = pack r0 batch=0", "r3 = matmul r1 r2 relu=False block=4", "r4 = unpack r3", "return r4"

// 216 products of tiles take 32 cycles each, and so do 288 moves of a tile: 72 to pack, 144 to load, 72 to store and unpack.
// CHECK: mxu: 16128 cycles

// FULL: the scratchpad of 128 KiB is full
func.func @main(%x: tensor<192x192xf32>) -> tensor<192x192xf32> {
  %y = nn.matmul %x, %x
  return %y : tensor<192x192xf32>
}
