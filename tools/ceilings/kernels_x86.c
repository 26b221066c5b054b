/* SSE2, AVX2 with FMA, and AVX-512. In the assembly, \i is the number of a register. */
#include "ceilings/kernels.h"

#ifdef __x86_64__

/* clang-format off */
#define EACH(numbers, lines) ".irp i," numbers "\n" lines "\n.endr\n"
#define LOW_HALF "2,3,4,5,6,7,8"
#define HIGH_HALF "9,10,11,12,13,14,15"
#define ACCUMULATORS LOW_HALF "," HIGH_HALF
#define UNROLLED "0,1,2,3,4,5,6,7"
#define CLOBBERS "cc", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", \
    "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

/* What differs between the sets. Register \i is REGISTER(set), and its place is AT(set, base). */
#define sse2_BYTES "16"
#define sse2_REGISTER "%%xmm"
#define sse2_MOVE "movaps "
#define sse2_ADD(from, to) "paddq " from "," to "\n"
#define sse2_ROUND(type) \
    EACH(LOW_HALF, "mul" type " %%xmm0,%%xmm\\i") EACH(HIGH_HALF, "add" type " %%xmm1,%%xmm\\i")
#define sse2_END ""

#define avx2_BYTES "32"
#define avx2_REGISTER "%%ymm"
#define avx2_MOVE "vmovaps "
#define avx2_ADD(from, to) "vpaddq " from "," to "," to "\n"
#define avx2_ROUND(type) EACH(ACCUMULATORS, "vfmadd231" type " %%ymm0,%%ymm1,%%ymm\\i")
#define avx2_END "vzeroupper"

#define avx512_BYTES "64"
#define avx512_REGISTER "%%zmm"
#define avx512_MOVE avx2_MOVE
#define avx512_ADD avx2_ADD
#define avx512_ROUND(type) EACH(ACCUMULATORS, "vfmadd231" type " %%zmm0,%%zmm1,%%zmm\\i")
#define avx512_END avx2_END

#define REGISTER(set) set##_REGISTER "\\i"
#define AT(set, base) "\\i*" set##_BYTES "(%[" base "])"
#define LOAD(set, base) set##_MOVE AT(set, base) "," REGISTER(set) "\n"
#define STORE(set, base) set##_MOVE REGISTER(set) "," AT(set, base) "\n"

#define ARITHMETIC(set, name, type)                                             \
    static void set##_##name(void *vectors, uint64_t rounds)                    \
    {                                                                           \
        __asm__ volatile(EACH("0,1," ACCUMULATORS, LOAD(set, "vectors"))        \
                         ".p2align 6\n"                                         \
                         "1:\n" set##_ROUND(type)                               \
                         "dec %[rounds]\n"                                      \
                         "jnz 1b\n"                                             \
                         EACH(ACCUMULATORS, STORE(set, "vectors")) set##_END    \
                         : [rounds] "+&r"(rounds)                               \
                         : [vectors] "r"(vectors)                               \
                         : CLOBBERS);                                           \
    }

#define STREAM(set, name, before, step, after)                                  \
    static void set##_##name(const struct stream *stream)                       \
    {                                                                           \
        const char *end = (char *)stream->a + stream->bytes, *a, *b;            \
        uint64_t passes = stream->passes;                                       \
        __asm__ volatile(before                                                 \
                         "1: mov %[first_a],%[a]\n"                             \
                         "mov %[first_b],%[b]\n"                                \
                         ".p2align 5\n"                                         \
                         "2:\n" EACH(UNROLLED, step)                            \
                         "add $8*" set##_BYTES ",%[a]\n"                        \
                         "add $8*" set##_BYTES ",%[b]\n"                        \
                         "cmp %[end],%[a]\n"                                    \
                         "jb 2b\n"                                              \
                         "dec %[passes]\n"                                      \
                         "jnz 1b\n" after set##_END                             \
                         : [a] "=&r"(a), [b] "=&r"(b), [passes] "+&r"(passes)   \
                         : [first_a] "r"(stream->a), [first_b] "r"(stream->b),  \
                           [end] "r"(end), [sums] "r"(stream->sums)             \
                         : CLOBBERS);                                           \
    }

#define DEFINE(set)                                                                              \
    ARITHMETIC(set, double, "pd")                                                                \
    ARITHMETIC(set, single, "ps")                                                                \
    STREAM(set, read, EACH(UNROLLED, LOAD(set, "sums")), set##_ADD(AT(set, "a"), REGISTER(set)), \
           EACH(UNROLLED, STORE(set, "sums")))                                                   \
    STREAM(set, update, set##_MOVE "(%[sums])," set##_REGISTER "8\n",                            \
           LOAD(set, "a") set##_ADD(set##_REGISTER "8", REGISTER(set)) STORE(set, "a"), "")      \
    STREAM(set, combine, "",                                                                     \
           LOAD(set, "a") set##_ADD(AT(set, "b"), REGISTER(set)) STORE(set, "a"), "")

#define KERNELS(set, bytes, operations)                                     \
    (struct kernels){#set, bytes, operations, {set##_double, set##_single}, \
                     {set##_read, set##_update, set##_combine}}

DEFINE(sse2)
DEFINE(avx2)
DEFINE(avx512)
/* clang-format on */

size_t kernels_of_x86(struct kernels *usable)
{
    size_t count = 0;
    if (__builtin_cpu_supports("avx512f"))
        usable[count++] = KERNELS(avx512, 64, 28);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] = KERNELS(avx2, 32, 28);
    usable[count++] = KERNELS(sse2, 16, 14);
    return count;
}

#else

size_t kernels_of_x86(struct kernels *usable)
{
    (void)usable;
    return 0;
}

#endif
