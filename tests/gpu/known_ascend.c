/* Work of a known amount on an Ascend NPU, for ascend.sh: in each step an upload, ADDS launches of
 * the operator Add, and a download. It declares the calls itself, and so needs no header of CANN.
 * With the argument "killed" it dies after its steps. */
#include <pmtap.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 8, ADDS = 50, ELEMENTS = 1 << 24, BYTES = ELEMENTS * sizeof(float) };
enum { TO_DEVICE = 1, TO_HOST = 2, FLOAT = 0, DENSE = 2, HUGE_PAGES_FIRST = 0 };

int aclInit(const char *config);
int aclFinalize(void);
int aclrtSetDevice(int32_t index);
int aclrtResetDevice(int32_t index);
int aclrtCreateStream(void **stream);
int aclrtDestroyStream(void *stream);
int aclrtSynchronizeStream(void *stream);
int aclrtMalloc(void **memory, size_t bytes, int policy);
int aclrtMemset(void *memory, size_t room, int32_t value, size_t bytes);
int aclrtMemcpy(void *to, size_t room, const void *from, size_t bytes, int direction);
void *aclCreateScalar(void *value, int type);
void *aclCreateTensor(const int64_t *shape, uint64_t rank, int type, const int64_t *strides,
                      int64_t offset, int format, const int64_t *stored_shape, uint64_t stored_rank,
                      void *memory);
int aclnnAddGetWorkspaceSize(const void *left, const void *right, const void *factor, void *sum,
                             uint64_t *workspace_bytes, void **executor);
int aclnnAdd(void *workspace, uint64_t workspace_bytes, void *executor, void *stream);

static void require(int result, const char *call)
{
    if (result) {
        fprintf(stderr, "%s failed with %d\n", call, result);
        exit(1);
    }
}

#define CHECK(call) require(call, #call)

struct array {
    void *memory, *tensor;
};

static struct array make_array(void)
{
    static const int64_t shape = ELEMENTS, stride = 1;
    struct array array;
    CHECK(aclrtMalloc(&array.memory, BYTES, HUGE_PAGES_FIRST));
    CHECK(aclrtMemset(array.memory, BYTES, 0, BYTES));
    array.tensor = aclCreateTensor(&shape, 1, FLOAT, &stride, 0, DENSE, &shape, 1, array.memory);
    return array;
}

static void add(struct array term, struct array sum, const void *one, void *stream)
{
    static void *workspace;
    uint64_t bytes = 0;
    void *executor = NULL;
    CHECK(aclnnAddGetWorkspaceSize(term.tensor, term.tensor, one, sum.tensor, &bytes, &executor));
    if (bytes && !workspace)
        CHECK(aclrtMalloc(&workspace, bytes, HUGE_PAGES_FIRST));
    CHECK(aclnnAdd(workspace, bytes, executor, stream));
}

int main(int argc, char **argv)
{
    static float values[ELEMENTS], factor = 1;
    void *stream;
    (void)pmtap_init(NULL);
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    PMTAP_BEGIN("prepare");
    const struct array term = make_array(), sum = make_array();
    const void *one = aclCreateScalar(&factor, FLOAT);
    PMTAP_END("prepare");

    values[0] = 1;
    for (int step = 0; step < STEPS; step++) {
        PMTAP_BEGIN("upload");
        CHECK(aclrtMemcpy(term.memory, BYTES, values, BYTES, TO_DEVICE));
        PMTAP_END("upload");
        PMTAP_BEGIN("compute");
        for (int i = 0; i < ADDS; i++)
            add(term, sum, one, stream);
        PMTAP_END("compute");
        CHECK(aclrtSynchronizeStream(stream));
        CHECK(aclrtMemcpy(values, BYTES, sum.memory, BYTES, TO_HOST));
        pmtap_step();
    }
    CHECK(values[0] != 1 << STEPS);
    printf("steps %d\nadds %d\nbytes %d\n", STEPS, ADDS, BYTES);
    fflush(stdout);
    if (argc > 1 && strcmp(argv[1], "killed") == 0) {
        sleep(2);
        raise(SIGKILL);
    }
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return 0;
}
