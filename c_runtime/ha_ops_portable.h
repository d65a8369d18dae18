/* The operators that cores may speed up, in plain C. This file defines their results. */
#ifndef HA_OPS_PORTABLE_H
#define HA_OPS_PORTABLE_H

/* Marks a loop that is worth unrolling fully only where packed instructions keep it short. */
#define HA_UNROLL

HA_OPERATOR ha_acc ha_abs(ha_acc x)
{
    if (x < 0) return -x;
    return x;
}

/* sum + a[0] b[0] + ... + a[count - 1] b[count - 1] */
HA_OPERATOR ha_acc ha_dot(ha_acc sum, const ha_word *a, const ha_word *b, int count)
{
    int i;
    HA_UNROLL_4
    for (i = 0; i < count; i++) sum = sum + (ha_acc)a[i] * b[i];
    return sum;
}

/* sums[n] = start + taps . (x + n), for n = 0...3 and an even count of symmetric taps. */
HA_OPERATOR void ha_dot_4(ha_acc *sums, ha_acc start, const ha_word *taps, const ha_word *x,
                          int count)
{
    const int pairs = count / 2;
    int n, i;
    for (n = 0; n < 4; n++, x++) {
        ha_acc sum = start;
        HA_UNROLL_BY(16)
        for (i = 0; i < pairs; i++) {
            sum = sum + ((ha_acc)x[i] + x[count - 1 - i]) * taps[i];
            HA_SETTLE(sum);
        }
        sums[n] = sum;
    }
}

/* (taps . x) >> 9 for an even count of antisymmetric taps, of which `half` is the first half.
 * x has 24 bits, so the top of each difference and its last 9 bits are summed apart.
 */
HA_OPERATOR ha_acc ha_dot_wide_q9(const ha_word *half, const ha_acc *x, int count)
{
    const int pairs = count / 2;
    ha_acc tops = 0, rests_q9 = 0;
    int i;
    HA_UNROLL_BY(16)
    for (i = 0; i < pairs; i++) {
        const ha_acc difference = x[i] - x[count - 1 - i];
        tops = tops + (difference >> 9) * half[i];
        rests_q9 = rests_q9 + (difference & 511) * half[i];
        HA_SETTLE(tops);
        HA_SETTLE(rests_q9);
    }
    return tops + (rests_q9 >> 9);
}

/* (x gain) >> 19 for a gain from 0 to 1, and a result of 16 bits. */
HA_OPERATOR ha_acc ha_scale_q19(ha_acc x, ha_acc gain_q19)
{
    return (x * (gain_q19 >> 4) + ((x * (gain_q19 & 15)) >> 4)) >> 15;
}

/* Two sums of products with x at once. Each pair is 256 h + l, with h and l within +-127, and
 * the sum of the pairs' products fits 32 bits.
 */
HA_OPERATOR void ha_dot_bytes(const ha_word *pairs, const ha_word *x, int count, ha_acc *high,
                              ha_acc *low)
{
    ha_acc both = 0, upper = 0;
    int i;
    for (i = 0; i < count; i++) {
        both = both + (ha_acc)pairs[i] * x[i];
        upper = upper + (ha_acc)(ha_word)((pairs[i] + 128) >> 8) * x[i];
    }
    *high = upper;
    *low = both - 256 * upper;
}

/* `to` and `from` do not overlap. */
HA_OPERATOR void ha_copy(ha_word *to, const ha_word *from, int count)
{
    int i;
    HA_UNROLL_BY(16)
    for (i = 0; i < count; i++) to[i] = from[i];
}

#endif
