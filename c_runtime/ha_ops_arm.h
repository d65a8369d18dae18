/* The operators of ha_ops_portable.h on Arm's packed 16-bit instructions and long multiplies
 * (Cortex-M4, M7, M33). Pairs of words are loaded at any even address, which these cores allow.
 */
#ifndef HA_OPS_ARM_H
#define HA_OPS_ARM_H

#include <arm_acle.h>
#include <stdint.h>

#define HA_UNROLL HA_UNROLL_BY(32)

HA_OPERATOR int16x2_t ha_load_pair(const ha_word *words)
{
    int16x2_t pair;
    __builtin_memcpy(&pair, words, sizeof pair);
    return pair;
}

/* Two instructions, where compilers take three. */
HA_OPERATOR ha_acc ha_abs(ha_acc x)
{
    ha_acc flipped = x ^ (x >> 31);
    __asm__("" : "+r"(flipped));
    return flipped - (x >> 31);
}

HA_OPERATOR ha_acc ha_dot(ha_acc sum, const ha_word *a, const ha_word *b, int count)
{
    int i;
    HA_UNROLL
    for (i = 0; i + 1 < count; i += 2) sum = __smlad(ha_load_pair(a + i), ha_load_pair(b + i), sum);
    return i < count ? sum + a[i] * b[i] : sum;
}

/* Each pair of taps, and each pair of samples, is loaded once and used for two sums or more. */
HA_OPERATOR void ha_dot_4(ha_acc *sums, ha_acc start, const ha_word *taps, const ha_word *x,
                          int count)
{
    ha_acc s0 = start, s1 = start, s2 = start, s3 = start;
    int16x2_t even = ha_load_pair(x), odd = ha_load_pair(x + 1);
    int i;
    HA_UNROLL
    for (i = 0; i < count; i += 2) {
        const int16x2_t pair = ha_load_pair(taps + i);
        s0 = __smlad(pair, even, s0);
        s1 = __smlad(pair, odd, s1);
        even = ha_load_pair(x + i + 2);
        odd = ha_load_pair(x + i + 3);
        s2 = __smlad(pair, even, s2);
        s3 = __smlad(pair, odd, s3);
        /* Otherwise the compiler finishes one sum at a time, and spills all that they share. */
        __asm__ volatile("" : "+r"(s0), "+r"(s1), "+r"(s2), "+r"(s3) : : "memory");
    }
    sums[0] = s0, sums[1] = s1, sums[2] = s2, sums[3] = s3;
}

HA_OPERATOR ha_acc ha_dot_wide_q9(const ha_word *half, const ha_acc *x, int count)
{
    const int pairs = count / 2;
    int64_t sum = 0;
    int i;
    HA_UNROLL
    for (i = 0; i < pairs; i++) {
        ha_acc tap = half[i];
        HA_SETTLE(tap); /* a negative constant would get an unsigned product and a correction */
        sum += (int64_t)(x[i] - x[count - 1 - i]) * tap;
    }
    return (ha_acc)(sum >> 9);
}

/* Both factors are scaled up, so that the result is the top word of their product. */
HA_OPERATOR ha_acc ha_scale_q19(ha_acc x, ha_acc gain_q19)
{
    return (ha_acc)(((int64_t)(x * 4) * (gain_q19 * 2048)) >> 32);
}

HA_OPERATOR void ha_dot_bytes(const ha_word *pairs, const ha_word *x, int count, ha_acc *high,
                              ha_acc *low)
{
    ha_acc both = 0, lower = 0;
    int i;
    HA_UNROLL
    for (i = 0; i + 1 < count; i += 2) {
        const int16x2_t weights = ha_load_pair(pairs + i), values = ha_load_pair(x + i);
        both = __smlad(weights, values, both);
        lower = __smlad(__sxtb16(weights), values, lower);
    }
    if (i < count) {
        both += pairs[i] * x[i];
        lower += (signed char)pairs[i] * x[i];
    }
    *high = (both - lower) >> 8;
    *low = lower;
}

HA_OPERATOR void ha_copy(ha_word *to, const ha_word *from, int count)
{
    int i;
    HA_UNROLL
    for (i = 0; i + 1 < count; i += 2) __builtin_memcpy(to + i, from + i, 2 * sizeof *to);
    if (i < count) to[i] = from[i];
}

#endif
