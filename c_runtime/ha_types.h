/* Word types. This is the one header to replace for a compiler that needs other types.
 *
 * Each type needs at least the stated width, and may be wider: no result depends on wrapping
 * or on the size of a byte.
 */
#ifndef HA_TYPES_H
#define HA_TYPES_H

#include <limits.h>

typedef short ha_word; /* 16 bits, in memory */
typedef int ha_int;    /* 16 bits, in arithmetic */
#if INT_MAX >= 2147483647L
typedef int ha_acc; /* 32 bits */
#else
typedef long ha_acc; /* 32 bits */
#endif

/* C leaves >> of a negative value to the compiler. This line fails unless it floors. */
typedef char ha_shift_must_floor[(-3 >> 1) == -2 && (-3L >> 1) == -2L ? 1 : -1];

#endif
