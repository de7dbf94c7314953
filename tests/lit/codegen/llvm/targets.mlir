// RUN: netwright-opt %s --cpu avx2 -t llvm | filecheck %s --check-prefix=LLVM
// RUN: netwright-opt %s --cpu avx512 -t asm | filecheck %s --check-prefix=AVX512
// RUN: netwright-opt %s --cpu neon -t asm | filecheck %s --check-prefix=NEON

// LLVM: define internal void @nw.products_0.task
// LLVM-COUNT-6: call <16 x float> @llvm.fma.v16f32
// LLVM: define i32 @nw.products_0.entry(ptr %team, ptr %words)

// The 8 x 32 sums stay in registers.
// AVX512: vfmadd{{.*}}zmm
// AVX512-NOT: %rsp
// AVX512: jne

// NEON-COUNT-24: fmla
func.func @main(%x: tensor<?x64xf32, #nn.sizes<N>>) -> tensor<?x64xf32, #nn.sizes<N>> {
  %w = nn.constant 0.5 : tensor<64x64xf32>
  %y = nn.fc %x, %w {activation = "relu"}
  return %y : tensor<?x64xf32, #nn.sizes<N>>
}
