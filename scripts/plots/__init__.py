"""Drawing with matplotlib. report/figure.h says what each field of a figure means."""
