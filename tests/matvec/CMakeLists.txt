breakeven_test(matvec breakeven::peers)
