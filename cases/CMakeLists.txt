breakeven_library(cases .)
