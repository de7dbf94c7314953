"""Choosing where, in what precision and in what layout each op runs."""

PASSES = {
    "choose-layouts": "layouts:ChooseLayouts",
    "select-kernels": "select_kernels:SelectKernels",
}
