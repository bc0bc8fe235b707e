breakeven_test(cases breakeven::cases)
