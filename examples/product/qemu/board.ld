MEMORY {
    FLASH (rx) : ORIGIN = 0, LENGTH = 128K
    PAGES (r) : ORIGIN = 0x20000, LENGTH = 12K /* a new firmware leaves these as they are */
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 32K
}
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .ARM.exidx : { *(.ARM.exidx*) } > FLASH
    .data : ALIGN(4) { data_start = .; *(.data*) data_end = .; } > RAM AT > FLASH
    .bss : { *(.bss*) *(COMMON) zeros_end = .; } > RAM
    data_image = LOADADDR(.data);
    pages = ORIGIN(PAGES);
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
