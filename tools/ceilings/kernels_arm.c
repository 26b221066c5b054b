/* NEON and SVE. In the assembly, \i is the number of a register. */
#include "ceilings/kernels.h"

#ifdef __aarch64__

#include <sys/prctl.h>

/* clang-format off */
#define EACH(numbers, lines) ".irp i," numbers "\n" lines "\n.endr\n"

/* The A64FX has two pipes, each 9 cycles long. */
#define ACCUMULATORS "2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25"
#define UNROLLED "0,1,2,3,4,5,6,7"
#define CLOBBERS "cc", "memory", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", \
    "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", \
    "v23", "v24", "v25"

/* What differs between the sets. A place is \i vectors past its base. */
#define neon_START ""
#define neon_MOVE(verb, number, base) verb " q" number ",[%[" base "],#\\i*16]\n"
#define neon_ADD(from) "add v\\i\\().2d,v\\i\\().2d,v" from ".2d\n"
#define neon_ADVANCE(base) "add %[" base "],%[" base "],#8*16\n"
#define neon_double_STEP "fmla v\\i\\().2d,v0.2d,v1.2d"
#define neon_single_STEP "fmla v\\i\\().4s,v0.4s,v1.4s"

/* A caller keeps nothing in p0, and compilers know the name only with SVE turned on. */
#define sve_START ".arch_extension sve\nptrue p0.b\n"
#define sve_MOVE(verb, number, base) verb " z" number ",[%[" base "],#\\i,mul vl]\n"
#define sve_ADD(from) "add z\\i\\().d,z\\i\\().d,z" from ".d\n"
#define sve_ADVANCE(base) "addvl %[" base "],%[" base "],#8\n"
#define sve_double_STEP "fmla z\\i\\().d,p0/m,z0.d,z1.d"
#define sve_single_STEP "fmla z\\i\\().s,p0/m,z0.s,z1.s"

#define LOAD(set, base) set##_MOVE("ldr", "\\i", base)
#define STORE(set, base) set##_MOVE("str", "\\i", base)

/* Through one of the registers 10 to 17. */
#define ADD_FROM(set, base) set##_MOVE("ldr", "1\\i", base) set##_ADD("1\\i\\()")

#define ARITHMETIC(set, name)                                                        \
    static void set##_##name(void *vectors, uint64_t rounds)                         \
    {                                                                                \
        __asm__ volatile(set##_START EACH("0,1," ACCUMULATORS, LOAD(set, "vectors")) \
                         ".p2align 5\n"                                              \
                         "1:\n" EACH(ACCUMULATORS, set##_##name##_STEP)              \
                         "subs %[rounds],%[rounds],#1\n"                             \
                         "b.ne 1b\n"                                                 \
                         EACH(ACCUMULATORS, STORE(set, "vectors"))                   \
                         : [rounds] "+&r"(rounds)                                    \
                         : [vectors] "r"(vectors)                                    \
                         : CLOBBERS);                                                \
    }

#define STREAM(set, name, before, step, after)                                       \
    static void set##_##name(const struct stream *stream)                            \
    {                                                                                \
        const char *end = (char *)stream->a + stream->bytes, *a, *b;                 \
        uint64_t passes = stream->passes;                                            \
        __asm__ volatile(set##_START before                                          \
                         "1: mov %[a],%[first_a]\n"                                  \
                         "mov %[b],%[first_b]\n"                                     \
                         ".p2align 5\n"                                              \
                         "2:\n" EACH(UNROLLED, step)                                 \
                         set##_ADVANCE("a") set##_ADVANCE("b")                       \
                         "cmp %[a],%[end]\n"                                         \
                         "b.lo 2b\n"                                                 \
                         "subs %[passes],%[passes],#1\n"                             \
                         "b.ne 1b\n" after                                           \
                         : [a] "=&r"(a), [b] "=&r"(b), [passes] "+&r"(passes)        \
                         : [first_a] "r"(stream->a), [first_b] "r"(stream->b),       \
                           [end] "r"(end), [sums] "r"(stream->sums)                  \
                         : CLOBBERS);                                                \
    }

#define DEFINE(set)                                                                  \
    ARITHMETIC(set, double)                                                          \
    ARITHMETIC(set, single)                                                          \
    STREAM(set, read, EACH(UNROLLED, LOAD(set, "sums")), ADD_FROM(set, "a"),         \
           EACH(UNROLLED, STORE(set, "sums")))                                       \
    STREAM(set, update, EACH("0", set##_MOVE("ldr", "8", "sums")),                   \
           LOAD(set, "a") set##_ADD("8") STORE(set, "a"), "")                        \
    STREAM(set, combine, "", LOAD(set, "a") ADD_FROM(set, "b") STORE(set, "a"), "")

#define KERNELS(set, bytes)                                         \
    (struct kernels){#set, bytes, 48, {set##_double, set##_single}, \
                     {set##_read, set##_update, set##_combine}}

DEFINE(neon)
DEFINE(sve)
/* clang-format on */

/* SVE as narrow as NEON is no faster, and a width that is no power of two divides no stream. */
size_t kernels_of_arm(struct kernels *usable)
{
    const int answer = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    const size_t sve_bytes = answer > 0 ? (size_t)(answer & PR_SVE_VL_LEN_MASK) : 0;
    size_t count = 0;
    if (sve_bytes > 16 && WIDEST_VECTOR % sve_bytes == 0)
        usable[count++] = KERNELS(sve, sve_bytes);
    usable[count++] = KERNELS(neon, 16);
    return count;
}

#else

size_t kernels_of_arm(struct kernels *usable)
{
    (void)usable;
    return 0;
}

#endif
