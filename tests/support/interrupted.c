/* Interrupts a call at each of its instructions in turn, with a real SysTick exception whose
 * handler runs a tick. QEMU counts time in instructions, 3.2 counts of SysTick to each.
 *
 * cases.h gives `prepare`, and CASES cases. Each is a `call` and its `outcomes`: the same work in
 * whole steps, with `tick` at one place between them.
 */
#include <stdint.h>
#include <string.h>

#include "ha.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define TICK_CONTROL REGISTER(0xE000E010)
#define TICK_RELOAD REGISTER(0xE000E014)
#define TICK_VALUE REGISTER(0xE000E018)
#define VECTOR_TABLE REGISTER(0xE000ED08)
enum { COUNTS = 5, INTERRUPTS = 2, MOST_OUTCOMES = 5 };

typedef struct {
    ha_state state;
    ha_sample heard[HA_BLOCK_SAMPLES];
    long result;
} world;

static world start, now;
static ha_state *const state = &now.state;
static volatile int has_ticked, has_returned, was_inside;
static volatile uint32_t interrupted_at;
void put(int character);

static void tick(void)
{
    int i;
    for (i = 0; i < HA_BLOCK_SAMPLES; i++) now.heard[i] = (ha_sample)((i * i * 37 & 1023) - 512);
    ha_process_block(state, now.heard, now.heard);
}

#include "cases.h"

__attribute__((used)) static void on_interrupt(const uint32_t *frame)
{
    TICK_CONTROL = 0;
    REGISTER(0xE000ED04) = 1u << 25; /* a short period may have run out twice */
    interrupted_at = frame[6];
    was_inside = !has_returned;
    tick();
    has_ticked = 1;
}

__attribute__((naked)) static void on_systick(void) { __asm__("mov r0, sp\n b on_interrupt"); }

/* It stands for all that the tick gave and that the next one will find. */
static uint32_t fingerprint(void)
{
    const uint32_t *word = (const uint32_t *)&now;
    uint32_t sum = 0;
    for (; word != (const uint32_t *)(&now + 1); word++) sum = sum * 69069u + *word + (sum >> 15);
    return sum;
}

static void print(uint32_t number)
{
    if (number >= 10) print(number / 10);
    put('0' + number % 10);
}

/* Prints the call's instructions, the places at which it was interrupted, how many of those gave no
 * allowed outcome, and a bit for each outcome that was seen.
 */
static void sweep(int number)
{
    uint32_t allowed[MOST_OUTCOMES], counts, places = 0, torn = 0, seen = 0, last = 0, figures[4];
    int count, i;
    memset(&now, 0, sizeof now);
    prepare(number);
    start = now;
    for (count = 0; now = start, outcome(number, count); count++) allowed[count] = fingerprint();

    TICK_RELOAD = 0xFFFFFF, TICK_VALUE = 0, TICK_CONTROL = COUNTS;
    now.result = call(number);
    figures[0] = (0xFFFFFF - TICK_VALUE) * 10 / 32;
    TICK_CONTROL = 0;

    for (counts = 1, was_inside = 1; was_inside; counts += 3) {
        now = start;
        has_ticked = has_returned = 0;
        TICK_RELOAD = counts, TICK_VALUE = 0, TICK_CONTROL = COUNTS | INTERRUPTS;
        now.result = call(number);
        has_returned = 1;
        while (!has_ticked) continue;
        const uint32_t found = fingerprint();
        for (i = 0; i < count && allowed[i] != found;) i++;
        if (i == count) torn++;
        else seen |= 1u << i;
        places += interrupted_at != last;
        last = interrupted_at;
    }
    figures[1] = places, figures[2] = torn, figures[3] = seen;
    for (i = 0; i < 4; i++) print(figures[i]), put(i < 3 ? ' ' : '\n');
}

int main(void)
{
    static void (*vectors[16])(void) __attribute__((aligned(256)));
    int number;
    memcpy(vectors, (const void *)VECTOR_TABLE, 4 * sizeof *vectors);
    vectors[15] = on_systick;
    VECTOR_TABLE = (uint32_t)vectors;
    for (number = 0; number < CASES; number++) sweep(number);
    return 0;
}
