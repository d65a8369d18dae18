/* Q15 and Q31: fractions from -1 up to 1, with saturating arithmetic. Each operator has the name
 * and gives the bits of its twin in Python: ha_q15_mul is Q15.mul.
 *
 * Every operator takes the exact result, floors it once and saturates it once. Operands must lie
 * between their format's MIN and MAX, even where the type is wider than that.
 *
 * Cores with Arm's DSP extension use SSAT, QADD, QSUB and SMULL unless HA_PORTABLE is defined.
 * Those give the same bits, and set the core's sticky Q flag when they saturate.
 */
#ifndef HA_Q_H
#define HA_Q_H

#include "ha_ops.h"

typedef ha_word ha_q15;
typedef ha_acc ha_q31;

#define HA_Q15_MAX 32767
#define HA_Q15_MIN (-HA_Q15_MAX - 1)
#define HA_Q31_MAX ((ha_q31)2147483647L)
#define HA_Q31_MIN (-HA_Q31_MAX - 1)

/* x, clamped to Q31.
 * Scaling and overflow: no shift. It changes x only where ha_acc has more than 32 bits, and cannot
 * mend a sum that has already overflowed: use ha_q31_add for sums.
 */
HA_OPERATOR ha_q31 ha_q31_saturate(ha_acc x)
{
    return ha_clamp_acc(x, HA_Q31_MIN, HA_Q31_MAX);
}

/* a + b.
 * Scaling and overflow: Q31 + Q31 gives Q31, saturated.
 */
HA_OPERATOR ha_q31 ha_q31_add(ha_q31 a, ha_q31 b)
{
#ifdef HA_PACKED
    return __qadd(a, b);
#else
    if (b < 0) return ha_max(a, HA_Q31_MIN - b) + b;
    return ha_min(a, HA_Q31_MAX - b) + b;
#endif
}

/* a - b.
 * Scaling and overflow: Q31 - Q31 gives Q31, saturated.
 */
HA_OPERATOR ha_q31 ha_q31_sub(ha_q31 a, ha_q31 b)
{
#ifdef HA_PACKED
    return __qsub(a, b);
#else
    if (b < 0) return ha_min(a, HA_Q31_MAX + b) - b;
    return ha_max(a, HA_Q31_MIN + b) - b;
#endif
}

/* -x.
 * Scaling and overflow: Q31 gives Q31. Only MIN saturates.
 */
HA_OPERATOR ha_q31 ha_q31_neg(ha_q31 x)
{
    return ha_q31_sub(0, x);
}

/* |x|.
 * Scaling and overflow: Q31 gives Q31. Only MIN saturates.
 */
HA_OPERATOR ha_q31 ha_q31_abs(ha_q31 x)
{
    if (x < 0) return ha_q31_neg(x);
    return x;
}

/* a b.
 * Scaling and overflow: the Q62 product is floored to Q31. Only MIN times MIN saturates.
 */
HA_OPERATOR ha_q31 ha_q31_mul(ha_q31 a, ha_q31 b)
{
#ifdef HA_PACKED
    unsigned low;
    ha_acc high;
    __asm__("smull %0, %1, %2, %3" : "=r"(low), "=r"(high) : "r"(a), "r"(b));
    return ha_q31_add(high, high) | (ha_acc)(low >> 31);
#else
    /* Long multiplication on signed high halves and unsigned low halves, in 32 signed bits. */
    const ha_acc a_high = a >> 16, a_low = a - a_high * (ha_acc)65536L;
    const ha_acc b_high = b >> 16, b_low = b - b_high * (ha_acc)65536L;
    /* (a_low b_low) >> 16. That product needs 33 bits, so a_low's last bit goes separately. */
    const ha_acc carry = ((a_low >> 1) * b_low + (a_low & 1) * (b_low >> 1)) >> 15;
    /* Each cross product is at most 32767 * 65535, which leaves room for 16 bits more. */
    const ha_acc first = a_high * b_low + carry, first_q31 = first >> 15;
    const ha_acc second = a_low * b_high + (first - first_q31 * (ha_acc)32768L);
    const ha_acc top_q30 = a_high * b_high;
    return ha_q31_add(top_q30, top_q30 + first_q31 + (second >> 15));
#endif
}

/* sum + a b.
 * Scaling and overflow: the Q62 product is floored to Q31, and only the Q31 sum saturates.
 */
HA_OPERATOR ha_q31 ha_q31_mac(ha_q31 sum, ha_q31 a, ha_q31 b)
{
    if (a == HA_Q31_MIN && b == HA_Q31_MIN) return ha_q31_sub(sum, HA_Q31_MIN);
    return ha_q31_add(sum, ha_q31_mul(a, b));
}

/* x, clamped to Q15.
 * Scaling and overflow: no shift; x is any value of the accumulator with 15 fractional bits.
 */
HA_OPERATOR ha_q15 ha_q15_saturate(ha_acc x)
{
#ifdef HA_PACKED
    __asm__("ssat %0, #16, %1" : "=r"(x) : "r"(x)); /* GCC's __ssat fails -Wconversion */
    if (x < HA_Q15_MIN || x > HA_Q15_MAX) __builtin_unreachable(); /* spares a sign extension */
    return (ha_q15)x;
#else
    return (ha_q15)ha_clamp_acc(x, HA_Q15_MIN, HA_Q15_MAX);
#endif
}

/* a + b.
 * Scaling and overflow: Q15 + Q15 gives Q15, saturated.
 */
HA_OPERATOR ha_q15 ha_q15_add(ha_q15 a, ha_q15 b)
{
    return ha_q15_saturate((ha_acc)a + b);
}

/* a - b.
 * Scaling and overflow: Q15 - Q15 gives Q15, saturated.
 */
HA_OPERATOR ha_q15 ha_q15_sub(ha_q15 a, ha_q15 b)
{
    return ha_q15_saturate((ha_acc)a - b);
}

/* -x.
 * Scaling and overflow: Q15 gives Q15. Only MIN saturates.
 */
HA_OPERATOR ha_q15 ha_q15_neg(ha_q15 x)
{
    return ha_q15_sub(0, x);
}

/* |x|.
 * Scaling and overflow: Q15 gives Q15. Only MIN saturates.
 */
HA_OPERATOR ha_q15 ha_q15_abs(ha_q15 x)
{
    return ha_q15_saturate(ha_abs(x));
}

/* a b.
 * Scaling and overflow: the Q30 product is floored to Q15. Only MIN times MIN saturates.
 */
HA_OPERATOR ha_q15 ha_q15_mul(ha_q15 a, ha_q15 b)
{
    return ha_q15_saturate(((ha_acc)a * b) >> 15);
}

/* sum + a b, in a Q31 accumulator.
 * Scaling and overflow: the product is exact, and only the Q31 sum saturates. It has no guard bits.
 */
HA_OPERATOR ha_q31 ha_q15_mac(ha_q31 sum, ha_q15 a, ha_q15 b)
{
    /* Added twice, because doubling it would overflow for MIN times MIN. */
    const ha_acc product_q30 = (ha_acc)a * b;
    return ha_q31_add(ha_q31_add(sum, product_q30), product_q30);
}

/* x in Q15.
 * Scaling and overflow: Q31 is floored to Q15, and cannot overflow.
 */
HA_OPERATOR ha_q15 ha_q15_from_q31(ha_q31 x)
{
    return (ha_q15)(x >> 16);
}

/* x in Q31.
 * Scaling and overflow: Q15 gives Q31 exactly, and cannot overflow.
 */
HA_OPERATOR ha_q31 ha_q15_to_q31(ha_q15 x)
{
    return (ha_acc)x * (ha_acc)65536L;
}

#endif
