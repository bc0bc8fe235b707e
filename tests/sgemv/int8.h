#ifndef BREAKEVEN_TESTS_SGEMV_INT8_H
#define BREAKEVEN_TESTS_SGEMV_INT8_H

/* Calls the four int8 functions on a few shapes, and counts the outputs whose bits are wrong. */
int wrong_int8_answers(void);

#endif
