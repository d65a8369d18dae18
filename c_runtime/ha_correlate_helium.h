/* ha_correlate on Helium's vectors of eight words (Cortex-M55, M85). */
#ifndef HA_CORRELATE_HELIUM_H
#define HA_CORRELATE_HELIUM_H

/* Each vector of a feeds three sums. Lanes beyond the length are not read, and count as 0. */
#define HA_HAS_CORRELATE
HA_STAGE void ha_correlate(ha_acc *sums, int count, ha_acc start, const ha_word *a,
                           const ha_word *x, int length)
{
    const int whole = length & ~7;
    const mve_pred16_t rest = vctp16q((uint32_t)(length & 7));
    const int16x8_t last = vldrhq_z_s16(a + whole, rest);
    for (; count > 0; count -= 3, sums += 3, x += 3) {
        ha_acc three[3];
        int j, k;
        HA_UNROLL
        for (k = 0; k < 3; k++) three[k] = vmladavaq_s16(start, last, vldrhq_z_s16(x + whole + k, rest));
        for (j = 0; j < whole; j += 8) {
            const int16x8_t taps = vld1q_s16(a + j);
            HA_UNROLL
            for (k = 0; k < 3; k++) three[k] = vmladavaq_s16(three[k], taps, vld1q_s16(x + j + k));
        }
        HA_UNROLL
        for (k = 0; k < 3; k++) sums[k] = three[k];
    }
}

#endif
