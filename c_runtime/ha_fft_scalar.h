/* The FFT in plain C, for a core with 32 registers and no vectors, such as RV32IMC.
 *
 * Loads and stores are what can be saved there. So the window is part of the first pass, and the
 * third pass is part of the split. Between passes a point keeps the 16 low bits of its products:
 * a load of the upper half drops them for nothing.
 *
 * Write a point's number in base 4, as the digits a, b and c. The first pass turns a into q, and
 * stores at (b, q, c). The second turns b into r, in place. The four points at (r, q) are then the
 * third pass's inputs for points (0, r, q) to (3, r, q).
 */
#ifndef HA_FFT_SCALAR_H
#define HA_FFT_SCALAR_H

typedef struct {
    ha_acc re, im;
} ha_complex;

typedef struct {
    ha_word re, im;
} ha_factor;

typedef struct {
    ha_acc power[64];
} ha_fft_bins;

HA_OPERATOR ha_acc ha_re(ha_complex z) { return z.re; }
HA_OPERATOR ha_acc ha_im(ha_complex z) { return z.im; }

HA_OPERATOR void ha_fft_set(ha_complex *z, ha_acc re, ha_acc im)
{
    z->re = re;
    z->im = im;
}

/* The four-point DFT of y[0] to y[3], in place. */
HA_OPERATOR void ha_four_points(ha_complex *y)
{
    const ha_acc even_sum_re = y[0].re + y[2].re, even_sum_im = y[0].im + y[2].im;
    const ha_acc even_step_re = y[0].re - y[2].re, even_step_im = y[0].im - y[2].im;
    const ha_acc odd_sum_re = y[1].re + y[3].re, odd_sum_im = y[1].im + y[3].im;
    const ha_acc odd_step_re = y[1].re - y[3].re, odd_step_im = y[1].im - y[3].im;
    ha_fft_set(y, even_sum_re + odd_sum_re, even_sum_im + odd_sum_im);
    ha_fft_set(y + 1, even_step_re + odd_step_im, even_step_im - odd_step_re);
    ha_fft_set(y + 2, even_sum_re - odd_sum_re, even_sum_im - odd_sum_im);
    ha_fft_set(y + 3, even_step_re - odd_step_im, even_step_im + odd_step_re);
}

/* The same for four stored points that lie `step` apart. */
HA_OPERATOR void ha_four_stored(ha_complex *y, const ha_complex *z_q16, int step)
{
    int n;
    HA_UNROLL_4
    for (n = 0; n < 4; n++) ha_fft_set(y + n, z_q16[n * step].re >> 16, z_q16[n * step].im >> 16);
    ha_four_points(y);
}

/* The whole complex product. */
HA_OPERATOR void ha_fft_multiply(ha_complex *to, ha_acc re, ha_acc im, const ha_factor *w)
{
    ha_fft_set(to, re * w->re - im * w->im, re * w->im + im * w->re);
}

/* Store y / 4 at places `step` apart. The first `plain` points have a twiddle of 1. */
HA_OPERATOR void ha_store_rotated(ha_complex *to_q16, int step, const ha_complex *y,
                                  const ha_factor *w_q14, int plain)
{
    int q;
    HA_UNROLL_4
    for (q = 0; q < 4; q++) {
        if (q < plain) {
            ha_fft_set(to_q16 + q * step, y[q].re * 16384, y[q].im * 16384);
        } else {
            ha_fft_multiply(to_q16 + q * step, y[q].re, y[q].im, w_q14 + q - 1);
        }
    }
}

/* Each update ends with a barrier. Otherwise compilers make selects, which cost more here. */
HA_OPERATOR void ha_fft_widen(ha_int *low, ha_int *high, ha_int lesser, ha_int greater)
{
    if (lesser < *low) {
        *low = lesser;
        HA_BARRIER;
    }
    if (greater > *high) {
        *high = greater;
        HA_BARRIER;
    }
}

/* Three comparisons serve two samples. */
HA_STAGE void ha_extremes(ha_word *extremes, const ha_word *older, const ha_word *newer)
{
    ha_int low = older[0], high = older[0];
    int i;
    HA_UNROLL_BY(8)
    for (i = 0; i < 64; i++) {
        const ha_int a = older[i], b = newer[i];
        if (a < b) {
            ha_fft_widen(&low, &high, a, b);
        } else {
            ha_fft_widen(&low, &high, b, a);
        }
    }
    extremes[0] = (ha_word)low;
    extremes[1] = (ha_word)high;
}

HA_STAGE void ha_first_pass(ha_complex *HA_RESTRICT z_q16, const ha_word *older,
                            const ha_word *newer, ha_int middle, int down,
                            const ha_factor *window_q15, const ha_factor *w_q14)
{
    ha_complex y[4];
    int a, b, c;
    for (b = 0; b < 4; b++, z_q16 += 16, older += 8, newer += 8, window_q15 += 4, w_q14 += 12) {
        HA_UNROLL_4
        for (c = 0; c < 4; c++) {
            HA_UNROLL_4
            for (a = 0; a < 4; a++) {
                const ha_word *x = (a < 2 ? older : newer) + 32 * (a & 1) + 2 * c;
                const ha_factor *w = window_q15 + 16 * a + c;
                ha_fft_set(y + a, ((ha_acc)(x[0] - middle) * w->re) >> down,
                           ((ha_acc)(x[1] - middle) * w->im) >> down);
            }
            ha_four_points(y);
            ha_store_rotated(z_q16 + c, 4, y, w_q14 + 3 * c, 1);
            HA_BARRIER;
        }
    }
}

/* The four butterflies of one c share their twiddles, and those of c = 0 need none. */
HA_STAGE void ha_second_pass(ha_complex *HA_RESTRICT z_q16, const ha_factor *w_q14)
{
    ha_complex y[4];
    int q, c;
    for (q = 0; q < 16; q += 4) {
        ha_four_stored(y, z_q16 + q, 16);
        ha_store_rotated(z_q16 + q, 16, y, w_q14, 4);
    }
    for (c = 1; c < 4; c++) {
        for (q = 0; q < 16; q += 4) {
            ha_four_stored(y, z_q16 + q + c, 16);
            ha_store_rotated(z_q16 + q + c, 16, y, w_q14 + 12 * c, 1);
        }
    }
}

/* It leaves the third pass to those who read z. */
HA_OPERATOR void ha_fft_transform(ha_complex *z, const ha_word *older, const ha_word *newer,
                                  ha_int middle, int shift, const ha_factor *window_q15,
                                  const ha_factor *w_q14)
{
    ha_first_pass(z, older, newer, middle, 16 - shift, window_q15, w_q14);
    ha_second_pass(z, w_q14);
}

HA_OPERATOR ha_complex ha_fft_point(const ha_complex *z, int k)
{
    ha_complex y[4];
    ha_four_stored(y, z + 4 * (k & 15), 1);
    return y[k >> 4];
}

/* As one step of ha_split: the power in bins k and 64 - k, from those two points. */
HA_OPERATOR void ha_fft_two_bins(ha_fft_bins *bins, int k, const ha_complex *a, const ha_complex *b,
                                 const ha_factor *w_q15)
{
    const ha_acc even_re = (a->re + b->re) >> 1, even_im = (a->im - b->im) >> 1;
    ha_complex odd_q16;
    ha_fft_multiply(&odd_q16, a->re - b->re, a->im + b->im, w_q15 + k - 1);
    bins->power[k] = ha_power(even_re + (odd_q16.re >> 16), even_im + (odd_q16.im >> 16));
    bins->power[64 - k] = ha_power(even_re - (odd_q16.re >> 16), even_im - (odd_q16.im >> 16));
    HA_BARRIER;
}

/* Butterflies k and 16 - k give each other's mirror points, and 0 and 8 give their own. */
HA_STAGE void ha_fft_split(ha_fft_bins *HA_RESTRICT bins, const ha_complex *z,
                           const ha_factor *w_q15)
{
    ha_complex rising[4], falling[4];
    int k;
    ha_four_stored(rising, z, 1);
    ha_fft_two_bins(bins, 16, rising + 1, rising + 3, w_q15);
    ha_four_stored(rising, z + 32, 1);
    ha_fft_two_bins(bins, 8, rising, rising + 3, w_q15);
    ha_fft_two_bins(bins, 24, rising + 1, rising + 2, w_q15);
    for (k = 1; k < 8; k++) {
        ha_four_stored(rising, z + 4 * k, 1);
        ha_four_stored(falling, z + 4 * (16 - k), 1);
        ha_fft_two_bins(bins, k, rising, falling + 3, w_q15);
        ha_fft_two_bins(bins, 16 + k, rising + 1, falling + 2, w_q15);
        ha_fft_two_bins(bins, 16 - k, falling, rising + 3, w_q15);
        ha_fft_two_bins(bins, 32 - k, falling + 1, rising + 2, w_q15);
    }
}

HA_OPERATOR ha_acc ha_fft_lower_power(const ha_fft_bins *bins, int first, int last)
{
    ha_acc sum = 0;
    int k;
    HA_UNROLL_BY(16)
    for (k = first; k <= last; k++) sum = sum + bins->power[k];
    return sum;
}

HA_OPERATOR ha_acc ha_fft_upper_power(const ha_fft_bins *bins, int first, int last)
{
    return ha_fft_lower_power(bins, first, last);
}

#endif
