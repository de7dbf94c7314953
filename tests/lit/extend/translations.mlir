// DEFINE: %{load} = --load %S/Inputs/translations.py
// RUN: netwright-opt %s %{load} -t llvm | filecheck %s --check-prefix=LLVM
// RUN: netwright-opt %s %{load} -t numpy | filecheck %s --check-prefix=PYTHON
// RUN: sed 's/square"(%x/cube"(%x/' %s | not netwright-opt %{load} -t llvm 2>&1 | filecheck %s --check-prefix=NONE

// LLVM: %[[X:.*]] = load float
// LLVM-NEXT: %square = fmul float %[[X]], %[[X]]
// LLVM: store float %square

// PYTHON: np.square(

// NONE: <stdin>:15:3: error: native code cannot run 'scalar.cube'
func.func private @square(%cell: memref<f32>) attributes {nw.cpu = "avx2"} {
  %x = memref.load %cell[] : memref<f32>
  %y = "scalar.square"(%x) : (f32) -> f32
  memref.store %y, %cell[] : memref<f32>
  func.return
}

func.func @main(%input: memref<f32>) -> memref<f32> {
  %a = memref.load %input[] : memref<f32>
  %b = "scalar.square"(%a) : (f32) -> f32
  %output = memref.alloc() : memref<f32>
  memref.store %b, %output[] : memref<f32>
  func.call @square(%output) : (memref<f32>) -> ()
  func.return %output : memref<f32>
}
