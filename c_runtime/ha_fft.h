/* The FFT's loops, in the fastest form that this core runs. All forms give the same bits. */
#ifndef HA_FFT_H
#define HA_FFT_H

#include "ha_ops.h"

/* |re + j im|^2 */
HA_OPERATOR ha_acc ha_power(ha_acc re, ha_acc im)
{
    return re * re + im * im;
}

#if defined(HA_CORTEX_M)

/* The assembly knows these widths. */
typedef char ha_words_must_be_exact[sizeof(ha_word) == 2 && sizeof(ha_acc) == 4 ? 1 : -1];

/* Function bodies in assembly, which finds its arguments in r0 to r3 and then r12. The compiler
 * puts them there after its own prologue, so it may protect, trace or profile these functions like
 * any other. The assembly saves every other register itself: one may be a frame pointer or a base.
 */
#define HA_BIND(name, value) register __typeof__(value) ha_##name __asm__(#name) = (value)
#define HA_ASSEMBLY_2(a, b, text) \
    HA_BIND(r0, a); HA_BIND(r1, b); \
    __asm__ volatile(text : "+r"(ha_r0), "+r"(ha_r1) : : "r2", "r3", "r12", "cc", "memory")
#define HA_ASSEMBLY_3(a, b, c, text) \
    HA_BIND(r0, a); HA_BIND(r1, b); HA_BIND(r2, c); \
    __asm__ volatile(text : "+r"(ha_r0), "+r"(ha_r1), "+r"(ha_r2) : : "r3", "r12", "cc", "memory")
#define HA_ASSEMBLY_5(a, b, c, d, e, text) \
    HA_BIND(r0, a); HA_BIND(r1, b); HA_BIND(r2, c); HA_BIND(r3, d); HA_BIND(r12, e); \
    __asm__ volatile(text : "+r"(ha_r0), "+r"(ha_r1), "+r"(ha_r2), "+r"(ha_r3), "+r"(ha_r12) \
                     : : "cc", "memory")

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverlength-strings"
#if defined(HA_PACKED)
#include "ha_fft_armv7em.h"
#else
#include "ha_fft_armv6m.h"
#endif
#pragma GCC diagnostic pop

#else
#include "ha_fft_portable.h"
#endif

#endif
