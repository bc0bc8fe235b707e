breakeven_test(input breakeven::workloads)
