breakeven_test(frame breakeven::kernels)
