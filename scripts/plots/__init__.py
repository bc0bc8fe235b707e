"""Drawing with matplotlib. report/plots/figure.h says what each field of a figure means."""
