breakeven_library(support .)
