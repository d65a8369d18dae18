/* The transform and the band sums, for the forms that have a function for each pass and whose
 * split keeps running sums. Together with ha_fft_portable.h, this file defines the results.
 */
#ifndef HA_FFT_PASSES_H
#define HA_FFT_PASSES_H

/* Row k - 2 has the power in bins 2 to k, and that in bins 64 - k to 62. */
typedef struct {
    ha_acc sums[30][2];
} ha_fft_bins;

HA_OPERATOR void ha_fft_transform(ha_complex *z, const ha_word *older, const ha_word *newer,
                                  ha_int middle, int shift, const ha_factor *window_q15,
                                  const ha_factor *w_q14)
{
    HA_ALIGNED ha_complex spare[64];
    ha_window(spare, older, window_q15, middle, shift);
    ha_window(spare + 32, newer, window_q15 + 32, middle, shift);
    ha_first_pass(z, spare, w_q14);
    ha_second_pass(spare, z, w_q14);
    ha_third_pass(z, spare);
}

HA_OPERATOR ha_complex ha_fft_point(const ha_complex *z, int k)
{
    return z[k];
}

HA_OPERATOR void ha_fft_split(ha_fft_bins *bins, const ha_complex *z, const ha_factor *w_q15)
{
    ha_split(bins->sums, z, w_q15 + 1);
}

HA_OPERATOR ha_acc ha_fft_lower_power(const ha_fft_bins *bins, int first, int last)
{
    if (first == 2) return bins->sums[last - 2][0];
    return bins->sums[last - 2][0] - bins->sums[first - 3][0];
}

HA_OPERATOR ha_acc ha_fft_upper_power(const ha_fft_bins *bins, int first, int last)
{
    return bins->sums[62 - first][1] - bins->sums[61 - last][1];
}

#endif
