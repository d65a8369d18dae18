/* What CMSIS-DSP needs of CMSIS-Core, which its Python source package does not hold. */
#ifndef CMSIS_COMPILER_H
#define CMSIS_COMPILER_H

#include <stdint.h>

#define __STATIC_INLINE static inline
#define __STATIC_FORCEINLINE static inline __attribute__((always_inline))
#define __ALIGNED(bytes) __attribute__((aligned(bytes)))
#define __ASM __asm__
#define __CLZ(x) ((x) ? __builtin_clz(x) : 32)

#if defined(__ARM_FEATURE_DSP)
#include <arm_acle.h>
#define __SSAT __ssat
#define __QADD __qadd
#define __QSUB __qsub
#define __QADD16 __qadd16
#define __QSUB16 __qsub16
#define __QASX __qasx
#define __QSAX __qsax
#define __SHADD16 __shadd16
#define __SHSUB16 __shsub16
#define __SHASX __shasx
#define __SHSAX __shsax
#define __SMUAD __smuad
#define __SMUADX __smuadx
#define __SMUSD __smusd
#define __SMUSDX __smusdx
#define __SMLAD __smlad
#define __SMLADX __smladx
#define __SMLALD __smlald
#define __SMLSDX __smlsdx
#define __PKHBT(low, high, shift) __extension__({ \
    uint32_t pair; \
    __asm__("pkhbt %0, %1, %2, lsl %3" : "=r"(pair) : "r"(low), "r"(high), "I"(shift)); \
    pair; })
#else
__STATIC_FORCEINLINE int32_t __SSAT(int32_t x, uint32_t bits)
{
    const int32_t most = (1 << (bits - 1)) - 1;
    return x > most ? most : x < ~most ? ~most : x;
}
#endif

#endif
