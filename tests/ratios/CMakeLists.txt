breakeven_test(ratios breakeven::report)
add_dependencies(test_ratios breakeven bench)
