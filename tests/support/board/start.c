/* Start-up and output through semihosting. QEMU's RAM starts as zeros. */
enum { WRITE_CHARACTER = 0x03, EXIT = 0x18, FINISHED = 0x20026, FAILED = 0x20023 };

extern char data_start[], data_end[], data_image[], stack_top[];
int main(void);

static void ask_host(long operation, long argument)
{
    register long r0 __asm__("r0") = operation;
    register long r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void put(int character)
{
    char byte = (char)character;
    ask_host(WRITE_CHARACTER, (long)&byte);
}

static void fault(void) { ask_host(EXIT, FAILED); }

static void reset(void)
{
    long i;
    for (i = 0; i < data_end - data_start; i++) data_start[i] = data_image[i];
    ask_host(EXIT, main() == 0 ? FINISHED : FAILED);
}

__attribute__((used, section(".vectors")))
const void *const vectors[] = {stack_top, reset, fault, fault};
