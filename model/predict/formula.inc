/* The equations that turn a shape into a time. They are C99 as well as C++, because the library and
   every exported header hold this same text. Whoever includes it defines breakeven_log2. */

/* The terms of a law. Each is a quantity of the shape, which a fitted coefficient turns into µs. */
enum {
  breakeven_fixed,
  breakeven_input_bytes,
  breakeven_output_bytes,
  breakeven_weight_bytes,
  breakeven_further_products, /* the multiply-adds of every stream but the first */
  breakeven_batch_setup,
  breakeven_batch_weight_bytes,
  breakeven_further_streams,
  breakeven_columns,
  breakeven_unaligned_bytes, /* cached weights whose columns do not start on a cache line */
  breakeven_row_products,    /* of a single row: a dot product for some kernels, scalar for others */
  /* Families of terms, one for each knee. */
  breakeven_weights_past,
  breakeven_io_past = breakeven_weights_past + 29,
  breakeven_products_until = breakeven_io_past + 8,
  breakeven_terms = breakeven_products_until + 8
};

/* The axes that place a shape among the measured ones, in doublings. */
enum {
  breakeven_rows,
  breakeven_cols,
  breakeven_batch,
  breakeven_weights,
  breakeven_products,
  breakeven_density,
  breakeven_stride,
  breakeven_alignment, /* 0, or breakeven_misaligned; it bears on the doubt alone */
  breakeven_axes
};

/* Far enough for a doubt of one doubling, since a load that crosses a cache line costs two. */
enum { breakeven_misaligned = 4 };

/* Arrays that are multiplied have a length that is a multiple of this. */
enum { breakeven_lanes = 8, breakeven_max_anchors = 256 };

/* Where each family's first term sets in or levels off. The knees of the weights are a factor of
   the root of 2 apart, and the others a factor of 4. */
enum { breakeven_first_weights_knee = 16384, breakeven_first_knee = 4096 };

/* For `count` caches from `knee` bytes up, the part of `bytes` that each does not hold. That is
   bytes * s / (1 + s) with s = (bytes / size)^6, and s falls by `step` from cache to cache. */
static inline void breakeven_spills(double bytes, double knee, double step, int count,
                                    float *spills) {
  const double cube = (bytes / knee) * (bytes / knee) * (bytes / knee);
  double excess = cube * cube;
  int i;
  for (i = 0; i < count; ++i) {
    spills[i] = excess > 1e-9 ? (float)(bytes * excess / (1 + excess)) : 0.0F;
    excess *= 1 / step;
  }
}

/* `stride` is 0 where the weights are in blocks. `nonzeros` is the multiply-adds of one stream, with
   those of the blocks' padding, and `bytes_each` the size of a weight. */
static inline void breakeven_describe(double rows, double cols, double stride, double density,
                                      double nonzeros, double bytes_each, double batch, float *terms,
                                      float *place) {
  const double weight_bytes = bytes_each * nonzeros;
  const double io_bytes = 4 * batch * (rows + cols);
  const double products = nonzeros * batch;
  const double gap = stride > 0 ? stride / rows : 1;
  const double cached_bytes = weight_bytes < 1048576 ? weight_bytes : 1048576;
  const int one_row = rows == 1 && stride == 1;
  const int is_dot = one_row && batch == 1;
  const int misaligned = (long)stride % 16 != 0 && !one_row;
  double knee = breakeven_first_knee;
  int term;
  terms[breakeven_fixed] = 1;
  terms[breakeven_input_bytes] = (float)(4 * batch * cols);
  terms[breakeven_output_bytes] = (float)(4 * batch * rows);
  terms[breakeven_weight_bytes] = (float)weight_bytes;
  terms[breakeven_further_products] = (float)(products - nonzeros);
  terms[breakeven_batch_setup] = batch > 1 ? 1.0F : 0.0F;
  terms[breakeven_batch_weight_bytes] = batch > 1 ? (float)weight_bytes : 0.0F;
  terms[breakeven_further_streams] = (float)(batch - 1);
  terms[breakeven_columns] = is_dot ? 0.0F : (float)(cols * density);
  terms[breakeven_row_products] = is_dot ? (float)products : 0.0F;
  terms[breakeven_unaligned_bytes] = misaligned ? (float)cached_bytes : 0.0F;
  breakeven_spills(weight_bytes, breakeven_first_weights_knee, 8,
                   breakeven_io_past - breakeven_weights_past, terms + breakeven_weights_past);
  breakeven_spills(io_bytes, breakeven_first_knee, 4096,
                   breakeven_products_until - breakeven_io_past, terms + breakeven_io_past);
  for (term = breakeven_products_until; term < breakeven_terms; ++term) {
    terms[term] = (float)(products < knee ? products : knee);
    knee *= 4;
  }
  place[breakeven_rows] = (float)breakeven_log2(rows);
  place[breakeven_cols] = (float)breakeven_log2(cols);
  /* Batches have kernels of their own, so 1 lies further from 2 than 2 from 4. */
  place[breakeven_batch] = batch > 1 ? (float)breakeven_log2(batch) + 1 : 0.0F;
  place[breakeven_weights] = (float)breakeven_log2(weight_bytes + 64);
  place[breakeven_products] = (float)breakeven_log2(products + 16);
  place[breakeven_density] = (float)breakeven_log2(density < 1e-9 ? 1e-9 : density);
  place[breakeven_stride] = (float)breakeven_log2(gap < 1.0 / 64 ? 1.0 / 64 : gap > 64 ? 64 : gap);
  place[breakeven_alignment] = misaligned ? (float)breakeven_misaligned : 0.0F;
}

/* How much each of `count` anchors says about `place`, from 0 to 1. `anchors` holds one axis after
   the other. */
static inline void breakeven_likeness(const float *place, const float *anchors, int count,
                                      float *likeness) {
  float at[breakeven_axes]; /* a copy cannot overlap `likeness`, which lets the loop vectorise */
  int j;
  for (j = 0; j < breakeven_axes; ++j) at[j] = place[j];
  for (j = 0; j < count; ++j) {
    const float rows = at[breakeven_rows] - anchors[breakeven_rows * count + j];
    const float cols = at[breakeven_cols] - anchors[breakeven_cols * count + j];
    const float batch = at[breakeven_batch] - anchors[breakeven_batch * count + j];
    const float weights = at[breakeven_weights] - anchors[breakeven_weights * count + j];
    const float products = at[breakeven_products] - anchors[breakeven_products * count + j];
    const float density = at[breakeven_density] - anchors[breakeven_density * count + j];
    const float stride = at[breakeven_stride] - anchors[breakeven_stride * count + j];
    /* Caches and threads go by size alone; blocking and launch shapes go by the outline. */
    const float size = 1 + 0.1F * (weights * weights + products * products) + 0.05F * batch * batch;
    const float outline = 1 + 0.05F * (rows * rows + cols * cols + batch * batch) +
                          0.1F * (density * density + stride * stride);
    likeness[j] = 0.5F * (size * size + outline * outline) / (size * size * outline * outline);
  }
}

static inline double breakeven_dot(const float *a, const float *b, int count) {
  float sums[breakeven_lanes] = {0};
  int i;
  int lane;
  for (i = 0; i < count; i += breakeven_lanes) {
    for (lane = 0; lane < breakeven_lanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  return ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
}

/* A time before its correction. `base_us` is what the law adds to. */
static inline double breakeven_law(const float *law, const float *terms, double base_us) {
  const double time_us = base_us + breakeven_dot(law, terms, breakeven_terms);
  return time_us > 1e-6 ? time_us : 1e-6;
}

/* The slopes that a law lacks: past so many bytes of weights, and so many further products, each
   one more costs these µs. */
enum {
  breakeven_far_bytes,
  breakeven_far_us_per_byte,
  breakeven_far_products,
  breakeven_far_us_per_product,
  breakeven_far_values
};

static inline double breakeven_far(const float *slopes, const float *terms) {
  const double bytes = terms[breakeven_weight_bytes] - slopes[breakeven_far_bytes];
  const double products = terms[breakeven_further_products] - slopes[breakeven_far_products];
  return (bytes > 0 ? bytes * slopes[breakeven_far_us_per_byte] : 0) +
         (products > 0 ? products * slopes[breakeven_far_us_per_product] : 0);
}

/* A ladder holds the µs that each byte of weights costs more than from the nearest cache, for
   working sets from 2^14 bytes up by factors of the root of 2. Two more values follow: the factor
   on that for a batch, and the most bytes of one call that pay it. */
enum {
  breakeven_first_rung = 14,
  breakeven_rungs = 34,
  breakeven_cold_batch_factor = breakeven_rungs,
  breakeven_cold_bytes,
  breakeven_ladder_values
};

static inline double breakeven_climb(const float *ladder, double log2_bytes) {
  const double rung = 2 * (log2_bytes - (int)breakeven_first_rung);
  const int below = rung < 0 ? 0 : (int)rung;
  if (rung <= 0) return ladder[0];
  if (below >= breakeven_rungs - 1) return ladder[breakeven_rungs - 1];
  return ladder[below] + (rung - below) * (ladder[below + 1] - ladder[below]);
}

/* What a call takes more than in a hot loop, where it is one of many in a working set. */
static inline double breakeven_cold(const float *ladder, const float *terms, const float *place,
                                    double log2_working_set) {
  const float bytes = terms[breakeven_weight_bytes];
  if (log2_working_set <= place[breakeven_weights]) return 0;
  return (breakeven_climb(ladder, log2_working_set) -
          breakeven_climb(ladder, place[breakeven_weights])) *
         (bytes < ladder[breakeven_cold_bytes] ? bytes : ladder[breakeven_cold_bytes]) *
         (place[breakeven_batch] > 0 ? ladder[breakeven_cold_batch_factor] : 1);
}

/* Whether uploading the weights adds under 1% to the calls, even at 1 ms and 1 GB/s. A path that was
   never timed with an upload competes from there on. */
static inline int breakeven_upload_is_negligible(double once_us, const float *terms, double reuse) {
  return 1000 + terms[breakeven_weight_bytes] / 1000.0 < 0.01 * once_us * reuse;
}

/* Whether a device holds a call's buffers, and the weights that stay there beside them. */
static inline int breakeven_fits(const float *terms, double kept_bytes, double memory_bytes,
                                 double buffer_bytes) {
  const double weights = terms[breakeven_weight_bytes];
  const double input = terms[breakeven_input_bytes];
  const double output = terms[breakeven_output_bytes];
  return weights <= buffer_bytes && input <= buffer_bytes && output <= buffer_bytes &&
         (kept_bytes > weights ? kept_bytes : weights) + input + output <= memory_bytes;
}

/* A base has a measured range of its own: a law's range bears only on the share that it adds. */
static inline double breakeven_own_share(double time_us, double base_us) {
  if (base_us <= 0) return 1;
  return base_us < 0.9 * time_us ? 1 - base_us / time_us : 0.1;
}

/* One call in `reuse` hands over the weights. */
static inline double breakeven_mix(double once, double each_call, double reuse) {
  if (reuse <= 1) return each_call;
  return each_call > once ? once + (each_call - once) / reuse : once;
}

/* The doublings by which the measurements near a shape lie above the law. */
static inline double breakeven_correction(const float *pulls, const float *likeness, int count) {
  const double sum = breakeven_dot(pulls, likeness, count);
  return sum < -3 ? -3 : sum > 3 ? 3 : sum;
}

/* The doublings that bound 90% of a curve's errors, from those of the nearest anchors. */
static inline double breakeven_spread(const float *spreads, const float *likeness, int count) {
    float squares[breakeven_max_anchors];
  float weighted[breakeven_max_anchors];
  int j;
  if (count < 1) return 0;
  for (j = 0; j < count; ++j) {
    squares[j] = likeness[j] * likeness[j];
    weighted[j] = squares[j] * spreads[j];
  }
  return breakeven_dot(squares, weighted, count) / breakeven_dot(squares, squares, count);
}

/* Paths compete by the middle of their time and its interval's upper end, so an uncertain time must
   lead by more. This is the square of their geometric mean. */
static inline double breakeven_rank(double time_us, double high_us) { return time_us * high_us; }

/* What a working set or a limit on cores adds is known only from a few shapes, to this factor. */
static inline double breakeven_added_factor(void) { return 1.4; }

/* The doublings by which a time may be off because `place` lies outside the measured range, which
   is from `low` to `high` on each axis; 0 inside it. */
static inline double breakeven_doubt(const float *place, const float *low, const float *high) {
  double worst = 0;
  int outside = 0;
  int axis;
  for (axis = 0; axis < breakeven_axes; ++axis) {
    outside |= (place[axis] > high[axis]) | (place[axis] < low[axis]);
  }
  if (!outside) return 0;
  for (axis = 0; axis < breakeven_axes; ++axis) {
    const float above = place[axis] - high[axis];
    const float below = low[axis] - place[axis];
    /* An axis that never moved has no trend to follow. Below the range, the fixed cost rules. */
    const double rate = axis <= breakeven_batch && low[axis] == high[axis] ? 0.6 : 0.25;
    /* But columns that overlap fit a nearer cache than the law assumes, and may be far faster. */
    const double rate_below = axis == breakeven_stride ? 0.6 : 0.5 * rate;
    const double doubt = above > 1e-4F ? rate * above : below > 1e-4F ? rate_below * below : 0;
    if (doubt > worst) worst = doubt;
  }
  return worst < 6 ? worst : 6;
}
