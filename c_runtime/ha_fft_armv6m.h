/* The loops of ha_fft_portable.h in the Thumb instructions that every Cortex-M has.
 *
 * They are assembly because compilers spill most of a butterfly from the eight low registers.
 * Samples may lie at any even address.
 */
#ifndef HA_FFT_ARMV6M_H
#define HA_FFT_ARMV6M_H

/* A point is the number re + 65536 im, which fits one register and still adds exactly. */
typedef ha_acc ha_complex;

/* Whole words, so that one LDM fetches both. */
typedef struct {
    ha_acc re, im;
} ha_factor;

HA_OPERATOR ha_int ha_re(ha_complex z) { return (ha_word)z; }
HA_OPERATOR ha_int ha_im(ha_complex z) { return (z - ha_re(z)) >> 16; }

/* Move the real part of z to re, and leave the imaginary part. */
#define HA_UNPACK(re, z) \
    "sxth    " #re ", " #z "\n" \
    "subs    " #z ", " #z ", " #re "\n" \
    "asrs    " #z ", " #z ", #16\n"

/* Join re to the imaginary part in z. */
#define HA_PACK(re, z) \
    "lsls    " #z ", " #z ", #16\n" \
    "adds    " #z ", " #z ", " #re "\n"

/* r7 + j r5 = ((r4 + j r3) w) >> 16, for the next w at r2. */
#define HA_ROTATE \
    "ldmia   r2!, {r5, r6}\n" \
    "movs    r7, r5\n" \
    "muls    r7, r4, r7\n" \
    "muls    r5, r3, r5\n" \
    "muls    r4, r6, r4\n" \
    "muls    r3, r6, r3\n" \
    "subs    r7, r7, r3\n" \
    "adds    r5, r5, r4\n" \
    "asrs    r7, r7, #16\n" \
    "asrs    r5, r5, #16\n"

/* The four-point DFT of the next points at r1, into r7, r3, r6 and r5 in that order. */
#define HA_FOUR_POINTS \
    "ldr     r3, [r1]\n" \
    "ldr     r4, [r1, #64]\n" \
    "adds    r1, #128\n" \
    "ldr     r5, [r1]\n" \
    "ldr     r6, [r1, #64]\n" \
    "subs    r1, #124\n" \
    "adds    r7, r3, r5\n" /* even sum */ \
    "subs    r3, r3, r5\n" /* even step */ \
    "adds    r5, r4, r6\n" /* odd sum */ \
    "subs    r4, r4, r6\n" /* odd step */ \
    "subs    r6, r7, r5\n" \
    "adds    r7, r7, r5\n" \
    HA_UNPACK(r5, r4) \
    "lsls    r5, r5, #16\n" \
    "subs    r4, r4, r5\n" /* -j times the odd step */ \
    "subs    r5, r3, r4\n" \
    "adds    r3, r3, r4\n"

/* Store the point in r3, times the next twiddle, at the next place at r0. */
#define HA_TWIDDLE HA_UNPACK(r4, r3) HA_ROTATE HA_PACK(r7, r5) "stmia   r0!, {r5}\n"

/* From r1 to r0, with twiddles at r2. The last two outputs wait in their places for registers. */
#define HA_BUTTERFLY \
    HA_FOUR_POINTS \
    "str     r6, [r0, #8]\n" \
    "str     r5, [r0, #12]\n" \
    HA_UNPACK(r4, r7) \
    "asrs    r4, r4, #2\n" \
    "asrs    r7, r7, #2\n" \
    HA_PACK(r4, r7) \
    "stmia   r0!, {r7}\n" \
    HA_TWIDDLE \
    ".rept 2\n" \
    "ldr     r3, [r0]\n" \
    HA_TWIDDLE \
    ".endr\n"

/* Widen r4 and r5 to hold two samples that are in order, then go on to the next two. */
#define HA_WIDEN(lesser, greater) \
    "cmp     " #lesser ", r4\n" \
    "bge     2f\n" \
    "movs    r4, " #lesser "\n" \
    "2: cmp  " #greater ", r5\n" \
    "ble     3f\n" \
    "movs    r5, " #greater "\n" \
    "3: subs r3, #2\n" \
    "bpl     1b\n"

/* w = the sample at r1 + offset, windowed by w. r3 is the middle, and r4 is 16 - shift. */
#define HA_WINDOW_ONE(w, offset) \
    "ldrh    r7, [r1, #" #offset "]\n" \
    "sxth    r7, r7\n" \
    "subs    r7, r7, r3\n" \
    "muls    " #w ", r7, " #w "\n" \
    "asrs    " #w ", " #w ", r4\n"

#define HA_SAVE \
    ".syntax unified\n" \
    "push    {r4-r7}\n"

/* A loop ends when r1, `bytes` further on, meets r12. */
#define HA_END_AFTER(bytes) \
    "movs    r7, #" #bytes "\n" \
    "adds    r7, r7, r1\n" \
    "mov     r12, r7\n"

HA_STAGE void ha_extremes(ha_word *extremes, const ha_word *older, const ha_word *newer)
{
    HA_ASSEMBLY_3(extremes, older, newer,
        HA_SAVE
        "movs    r3, #126\n"
        "ldrsh   r4, [r1, r3]\n"
        "movs    r5, r4\n"
        "1: ldrsh r6, [r1, r3]\n"
        "ldrsh   r7, [r2, r3]\n"
        "cmp     r6, r7\n"
        "bgt     4f\n"
        HA_WIDEN(r6, r7)
        "b       5f\n"
        "4:\n"
        HA_WIDEN(r7, r6)
        "5: strh r4, [r0]\n"
        "strh    r5, [r0, #2]\n"
        "pop     {r4-r7}\n");
}

HA_STAGE void ha_window(ha_complex *to, const ha_word *x, const ha_factor *w_q15, ha_int middle,
                        int shift)
{
    HA_ASSEMBLY_5(to, x, w_q15, middle, 16 - shift,
        HA_SAVE
        "mov     r4, r12\n"
        HA_END_AFTER(128)
        "1: .rept 4\n"
        "ldmia   r2!, {r5, r6}\n"
        HA_WINDOW_ONE(r5, 0)
        HA_WINDOW_ONE(r6, 2)
        HA_PACK(r5, r6)
        "stmia   r0!, {r6}\n"
        "adds    r1, #4\n"
        ".endr\n"
        "cmp     r1, r12\n"
        "bne     1b\n"
        "pop     {r4-r7}\n");
}

HA_STAGE void ha_first_pass(ha_complex *to, const ha_complex *from, const ha_factor *w_q14)
{
    HA_ASSEMBLY_3(to, from, w_q14,
        HA_SAVE
        HA_END_AFTER(64)
        "1:\n"
        HA_BUTTERFLY
        "cmp     r1, r12\n"
        "bne     1b\n"
        "pop     {r4-r7}\n");
}

HA_STAGE void ha_second_pass(ha_complex *to, const ha_complex *from, const ha_factor *w_q14)
{
    HA_ASSEMBLY_3(to, from, w_q14,
        HA_SAVE
        HA_END_AFTER(64)
        "1:\n"
        HA_BUTTERFLY
        "subs    r2, #24\n"
        "mov     r3, r12\n"
        "subs    r3, r3, r1\n"
        "lsls    r4, r3, #28\n" /* zero after every fourth butterfly */
        "bne     1b\n"
        "adds    r2, #96\n"
        "cmp     r3, #0\n"
        "bne     1b\n"
        "pop     {r4-r7}\n");
}

HA_STAGE void ha_third_pass(ha_complex *to, const ha_complex *from)
{
    HA_ASSEMBLY_2(to, from,
        HA_SAVE
        HA_END_AFTER(64)
        "1: .rept 4\n"
        HA_FOUR_POINTS
        "str     r7, [r0]\n"
        "str     r3, [r0, #64]\n"
        "adds    r0, #128\n"
        "str     r6, [r0]\n"
        "str     r5, [r0, #64]\n"
        "subs    r0, #112\n"
        ".endr\n"
        "subs    r0, #60\n"
        "cmp     r1, r12\n"
        "bne     1b\n"
        "pop     {r4-r7}\n");
}

/* r1 walks up and r12 down. The two sums are on the stack, and `even` waits above them. */
HA_STAGE void ha_split(ha_acc (*sums)[2], const ha_complex *z, const ha_factor *w_q15)
{
    HA_ASSEMBLY_3(sums, z, w_q15,
        HA_SAVE
        HA_END_AFTER(248)
        "adds    r1, #8\n"
        "movs    r4, #0\n"
        "movs    r5, #0\n"
        "sub     sp, #8\n"
        "1: push {r4, r5}\n"
        "ldmia   r1!, {r3}\n"
        "mov     r7, r12\n"
        "ldr     r5, [r7]\n"
        "subs    r7, #4\n"
        "mov     r12, r7\n"
        HA_UNPACK(r4, r3)
        HA_UNPACK(r6, r5)
        "adds    r7, r4, r6\n"
        "asrs    r7, r7, #1\n"
        "str     r7, [sp, #8]\n"
        "subs    r7, r3, r5\n"
        "asrs    r7, r7, #1\n"
        "str     r7, [sp, #12]\n"
        "subs    r4, r4, r6\n"
        "adds    r3, r3, r5\n"
        HA_ROTATE
        "ldr     r4, [sp, #8]\n" /* the real parts, squared */
        "adds    r3, r4, r7\n"
        "subs    r7, r4, r7\n"
        "muls    r3, r3, r3\n"
        "muls    r7, r7, r7\n"
        "ldr     r6, [sp, #12]\n" /* the imaginary parts, squared */
        "adds    r4, r6, r5\n"
        "subs    r6, r6, r5\n"
        "muls    r4, r4, r4\n"
        "muls    r6, r6, r6\n"
        "adds    r3, r3, r4\n"
        "adds    r7, r7, r6\n"
        "pop     {r4, r5}\n"
        "adds    r4, r4, r3\n"
        "adds    r5, r5, r7\n"
        "stmia   r0!, {r4, r5}\n"
        "cmp     r1, r12\n"
        "bne     1b\n"
        "add     sp, #8\n"
        "pop     {r4-r7}\n");
}

#endif
