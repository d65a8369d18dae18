/* The FFT on Helium (Cortex-M55, M85), with four points to a vector.
 *
 * Write a point's number in base 4, as the digits a, b and c. Each pass is a DFT over one digit,
 * and the first two keep c in the lanes. The third loads with VLD4, which takes c out of them, and
 * so leaves the points in order with no scatter. Samples may lie at any even address; points and
 * factors are word-aligned.
 */
#ifndef HA_FFT_HELIUM_H
#define HA_FFT_HELIUM_H

#include <arm_mve.h>

typedef struct {
    ha_word re, im;
} ha_complex, ha_factor;

/* The parts of bins k and 64 - k are at 2k and 2k + 1. */
typedef struct {
    HA_ALIGNED ha_word lower[64], upper[64];
} ha_fft_bins;

HA_OPERATOR ha_int ha_re(ha_complex z) { return z.re; }
HA_OPERATOR ha_int ha_im(ha_complex z) { return z.im; }
HA_OPERATOR ha_complex ha_fft_point(const ha_complex *z, int k) { return z[k]; }

HA_OPERATOR int16x8_t ha_fft_load(const ha_complex *z) { return vldrhq_s16(&z->re); }
HA_OPERATOR void ha_fft_store(ha_complex *z, int16x8_t points) { vstrhq_s16(&z->re, points); }

HA_OPERATOR int16x8_t ha_fft_pick(const ha_complex *z, uint32x4_t places)
{
    const void *const base = z;
    return vreinterpretq_s16_u32(vldrwq_gather_shifted_offset_u32((const uint32_t *)base, places));
}

/* The four-point DFT of y[0] to y[3], in each lane and in place. */
HA_OPERATOR void ha_four_points(int16x8_t *y)
{
    const int16x8_t even_sum = vaddq_s16(y[0], y[2]), even_step = vsubq_s16(y[0], y[2]);
    const int16x8_t odd_sum = vaddq_s16(y[1], y[3]), odd_step = vsubq_s16(y[1], y[3]);
    y[0] = vaddq_s16(even_sum, odd_sum);
    y[1] = vcaddq_rot270_s16(even_step, odd_step);
    y[2] = vsubq_s16(even_sum, odd_sum);
    y[3] = vcaddq_rot90_s16(even_step, odd_step);
}

/* The same with a scaling by 1/4, to places `step` apart. Each lane has a row of three twiddles,
 * which starts `rows` after w. The two multiplies floor their products by 15 bits, which cannot
 * saturate with Q14 twiddles, and a shift floors by one more.
 */
HA_OPERATOR void ha_fft_butterflies(ha_complex *to, int step, int16x8_t *y, const ha_factor *w_q14,
                                    uint32x4_t rows)
{
    int q;
    ha_four_points(y);
    ha_fft_store(to, vshrq_n_s16(y[0], 2));
    HA_UNROLL_4
    for (q = 1; q < 4; q++) {
        const int16x8_t w = ha_fft_pick(w_q14 + q - 1, rows);
        const int16x8_t real_parts = vqdmlsdhq_s16(vuninitializedq_s16(), y[q], w);
        ha_fft_store(to + q * step, vshrq_n_s16(vqdmladhxq_s16(real_parts, y[q], w), 1));
    }
}

HA_OPERATOR void ha_extremes(ha_word *extremes, const ha_word *older, const ha_word *newer)
{
    int16x8_t low = vldrhq_s16(older), high = low;
    int i;
    HA_UNROLL_BY(16)
    for (i = 8; i < 128; i += 8) {
        const int16x8_t x = vldrhq_s16(i < 64 ? older + i : newer + (i - 64));
        low = vminq_s16(low, x);
        high = vmaxq_s16(high, x);
    }
    extremes[0] = vminvq_s16(older[0], low);
    extremes[1] = vmaxvq_s16(older[0], high);
}

HA_OPERATOR void ha_fft_transform(ha_complex *z, const ha_word *older, const ha_word *newer,
                                  ha_int middle, int shift, const ha_factor *window_q15,
                                  const ha_factor *w_q14)
{
    /* x scale + offset is (x - middle) 2^shift, which fits a lane even where its terms do not. */
    const int16x8_t scale = vshlq_r_s16(vdupq_n_s16(1), shift);
    const ha_word offset = (ha_word)(-middle * (1 << shift));
    const uint32x4_t each_row = vmulq_n_u32(vidupq_n_u32(0, 1), 3);
    const uint32x4_t each_fourth_row = vshlq_n_u32(each_row, 2);
    HA_ALIGNED ha_complex spare[64];
    int16x8_t y[4];
    int i, n;
    HA_UNROLL_4
    for (i = 0; i < 4; i++) {
        HA_UNROLL_4
        for (n = 0; n < 4; n++) {
            const int16x8_t x = vldrhq_s16((n < 2 ? older : newer) + 32 * (n & 1) + 8 * i);
            y[n] = vmulhq_s16(vmlasq_n_s16(x, scale, offset),
                              ha_fft_load(window_q15 + 16 * n + 4 * i));
        }
        ha_fft_butterflies(spare + 16 * i, 4, y, w_q14 + 12 * i, each_row);
        HA_BARRIER;
    }
    HA_UNROLL_4
    for (i = 0; i < 4; i++) {
        HA_UNROLL_4
        for (n = 0; n < 4; n++) y[n] = ha_fft_load(spare + 16 * n + 4 * i);
        ha_fft_butterflies(spare + 4 * i, 16, y, w_q14, each_fourth_row);
        HA_BARRIER;
    }
    HA_UNROLL_4
    for (i = 0; i < 4; i++) {
        const void *const group = spare + 16 * i;
        const uint32x4x4_t digits = vld4q_u32((const uint32_t *)group);
        HA_UNROLL_4
        for (n = 0; n < 4; n++) y[n] = vreinterpretq_s16_u32(digits.val[n]);
        ha_four_points(y);
        HA_UNROLL_4
        for (n = 0; n < 4; n++) ha_fft_store(z + 16 * n + 4 * i, y[n]);
        HA_BARRIER;
    }
}

/* As ha_split, for four k at a time; the last four overlap those before. With the parts of
 * z[64 - k] swapped, the rotating sums conjugate it. A Q15 factor would saturate the multiplies
 * of ha_fft_butterflies, so these products are long.
 */
HA_OPERATOR void ha_fft_split(ha_fft_bins *bins, const ha_complex *z, const ha_factor *w_q15)
{
    const uint32x4_t backwards = vddupq_n_u32(3, 1);
    int i;
    HA_UNROLL_BY(8)
    for (i = 0; i < 8; i++) {
        const int k = i < 7 ? 2 + 4 * i : 28;
        const int16x8_t a = ha_fft_load(z + k);
        const int16x8_t b = vrev32q_s16(ha_fft_pick(z + 61 - k, backwards));
        const int16x8_t even = vhcaddq_rot270_s16(a, b), step = vcaddq_rot90_s16(a, b);
        const int16x8_t w = ha_fft_load(w_q15 + k - 1), swapped = vrev32q_s16(w);
        const int32x4_t re = vsubq_s32(vmullbq_int_s16(step, w), vmulltq_int_s16(step, w));
        const int32x4_t im =
            vaddq_s32(vmullbq_int_s16(step, swapped), vmulltq_int_s16(step, swapped));
        const int16x8_t odd = vshrnbq_n_s32(vreinterpretq_s16_s32(im), re, 16);
        vstrhq_s16(bins->lower + 2 * k, vaddq_s16(even, odd));
        vstrhq_s16(bins->upper + 2 * k, vsubq_s16(even, odd));
        HA_BARRIER;
    }
}

/* The sum of the squares of an even count of parts: by eights, and then by twos. */
HA_OPERATOR ha_acc ha_fft_sum_of_squares(const ha_word *parts, int count)
{
    const int in_vectors = count & ~7;
    ha_acc sum = 0;
    int i;
    HA_UNROLL_4
    for (i = 0; i < in_vectors; i += 8) {
        const int16x8_t x = vldrhq_s16(parts + i);
        sum = vmladavaq_s16(sum, x, x);
    }
    HA_UNROLL_4
    for (; i < count; i += 2) sum = __smlad(ha_load_pair(parts + i), ha_load_pair(parts + i), sum);
    return sum;
}

HA_OPERATOR ha_acc ha_fft_lower_power(const ha_fft_bins *bins, int first, int last)
{
    return ha_fft_sum_of_squares(bins->lower + 2 * first, 2 * (last + 1 - first));
}

HA_OPERATOR ha_acc ha_fft_upper_power(const ha_fft_bins *bins, int first, int last)
{
    return ha_fft_sum_of_squares(bins->upper + 2 * (64 - last), 2 * (last + 1 - first));
}

#endif
