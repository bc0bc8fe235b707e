breakeven_test(input breakeven::model)
