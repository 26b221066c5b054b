/* I/O for the io hook to record, in the working directory: file_calls SCENARIO [COUNT]. */
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <pmtap_hook.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition)

ssize_t __read_chk(int fd, void *data, size_t size, size_t room);
ssize_t __pread64_chk(int fd, void *data, size_t size, off64_t at, size_t room);
int __fprintf_chk(FILE *stream, int flag, const char *format, ...);
int __open_2(const char *path, int flags);

static char data[1 << 20];
static long count;

static void check(int holds, const char *text)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n", text);
        exit(1);
    }
}

static int create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    CHECK(fd >= 0);
    return fd;
}

static void put(int fd, size_t size)
{
    CHECK(write(fd, data, size) == (ssize_t)size);
}

static void await(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Each form moves a different power of two. */
static void posix(void)
{
    int fd = create("./sub/../posix");
    put(fd, 1);
    PMTAP_BEGIN("write");
    CHECK(pwrite(fd, data, 2, 0) + pwrite64(fd, data, 4, 0) == 6);
    CHECK(writev(fd, &(struct iovec){data, 8}, 1) == 8);
    CHECK(pwritev(fd, &(struct iovec){data, 16}, 1, 0) == 16);
    CHECK(pwritev64v2(fd, &(struct iovec){data, 4096}, 1, 0, 0) == 4096);
    PMTAP_END("write");
    close(fd);
    fd = __open_2("posix", O_RDONLY);
    errno = EDOM;
    CHECK(read(fd, data, 1) + __read_chk(fd, data, 2, 2) + __pread64_chk(fd, data, 4, 0, 4) == 7);
    CHECK(readv(fd, &(struct iovec){data, 8}, 1) +
              preadv2(fd, &(struct iovec){data, 16}, 1, 0, 0) ==
          24);
    CHECK(sendfile(create("copy"), fd, NULL, 32) == 32 && errno == EDOM);
    CHECK(write(fd, data, 1) < 0 && errno == EBADF);
    CHECK(open("absent", O_RDONLY) < 0 && errno == ENOENT);
    CHECK(open((const char *)(uintptr_t)count, O_RDONLY) < 0 && errno == EFAULT);
}

static void stdio(void)
{
    FILE *stream = fopen("stdio", "w+");
    CHECK(stream != NULL);
    fprintf(stream, "%d ", 12345);
    __fprintf_chk(stream, 1, "%s\n", "line");
    fputs("more\n", stream);
    for (long i = 0; i < count; i++)
        fputc('x', stream);
    CHECK(fwrite(data, 1024, 8, stream) == 8 && fseek(stream, 0, SEEK_SET) == 0);
    char word[8];
    CHECK(fscanf(stream, "%7s", word) == 1 && fgets(data, 99, stream) && fgets(data, 99, stream));
    for (long i = 0; i < count; i++)
        CHECK(fgetc(stream) == 'x');
    CHECK(fread(data, 1024, 9, stream) == 8 && fgetc(stream) == EOF && fclose(stream) == 0);

    FILE *memory = fmemopen(word, sizeof word, "w");
    errno = EDOM;
    CHECK(fputs("abc", memory) >= 0 && fflush(NULL) == 0 && errno == EDOM && fclose(memory) == 0);
}

/* The pipe takes the number of a descriptor that was closed. */
static void reuse(int fd)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && ends[0] == fd);
    put(ends[1], 100);
    CHECK(read(ends[0], data, 100) == 100);
    close(ends[0]);
    close(ends[1]);
}

static void descriptors(void)
{
    int a = create("a"), b = create("b");
    put(dup(a), 1);
    put(fcntl(a, F_DUPFD_CLOEXEC, 50), 2);
    put(dup2(a, b), 4);
    put(STDOUT_FILENO, 8);
    put(open("/dev/null", O_WRONLY), 16);
    CHECK(read(open("/proc/self/stat", O_RDONLY), data, 9) == 9);
    close_range((unsigned)a, ~0u, 0);
    reuse(a);
    syscall(SYS_close, create("a"));
    reuse(a);
    CHECK(mkfifo("fifo", 0600) == 0);
    put(open("fifo", O_RDWR), 32);
}

static void vforks(void)
{
    int a = create("a"), b = create("b");
    /* NOLINTBEGIN(clang-analyzer-*fork): programs do more in such a child than POSIX allows. */
    pid_t child = vfork();
    if (child == 0)
        _exit(dup2(b, a) != a || write(a, data, 100) != 100 || close(b));
    /* NOLINTEND(clang-analyzer-*fork) */
    await(child);
    put(a, 1);
    put(b, 2);
}

/* The first worker is a short command, and the second is not. */
static void workers(void)
{
    int fd = create("shared");
    put(fd, 1);
    for (long calls = 3; calls <= 3000; calls *= 1000) {
        pid_t child = fork();
        if (child == 0) {
            put(create("excluded"), 5);
            while (calls--)
                put(fd, 10);
            _exit(0);
        }
        await(child);
    }
}

static void *write_files(void *unused)
{
    char name[32];
    for (long i = 0; i < count; i++) {
        snprintf(name, sizeof name, "f%ld", i);
        int fd = create(name);
        put(fd, 3);
        close(fd);
    }
    return unused;
}

static void many(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, write_files, NULL);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    PMTAP_BEGIN("afterwards");
    PMTAP_END("afterwards");
    raise(SIGKILL);
}

static sigjmp_buf escape;
static int target;

static void on_signal(int number)
{
    put(target, 2);
    if (number == SIGXFSZ)
        siglongjmp(escape, 1);
}

static void write_last_words(void *unused)
{
    (void)unused;
    put(target, 4);
}

static void *be_cancelled(void *unused)
{
    pthread_cleanup_push(write_last_words, NULL);
    pthread_cancel(pthread_self());
    put(target, 100);
    pthread_cleanup_pop(0);
    return unused;
}

static void interruptions(void)
{
    void *result;
    pthread_t thread;
    target = create("target");
    pthread_create(&thread, NULL, be_cancelled, NULL);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    const struct sigaction action = {.sa_handler = on_signal};
    sigaction(SIGXFSZ, &action, NULL);
    /* The test limits the size of files, so this write raises the signal. */
    if (!sigsetjmp(escape, 1))
        CHECK(!pwrite(target, data, 1, (off_t)1 << 40));
    put(target, 1);
}

static void unseen(void)
{
    int fd = create("mapped");
    CHECK(ftruncate(fd, 4096) == 0 && mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED);
    struct aiocb job = {.aio_fildes = create("queued"), .aio_buf = data, .aio_nbytes = 8};
    CHECK(aio_write(&job) == 0 && aio_suspend(&(const struct aiocb *){&job}, 1, NULL) == 0);
    CHECK(syscall(SYS_io_uring_setup, 0, NULL) < 0);
}

/* As MPI-IO does beneath the mpi hook. */
static void beneath(void)
{
    int fd = create("file");
    pmtap_hook_call call = {.size = sizeof call,
                            .region = pmtap_region("store"),
                            .library = pmtap_region("other"),
                            .bytes_out = 100};
    pmtap_hook_enter(call.region, 0);
    put(fd, 100);
    pmtap_hook_leave(&call);
    put(fd, 1);
}

/* It runs before any library's constructor. */
static void write_early(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "early") == 0)
        put(create("early"), 1);
}

static void (*early_entry)(int, char **)
    __attribute__((section(".preinit_array"), used)) = write_early;

static void early(void)
{
    put(create("early"), 2);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"posix", posix},
                     {"stdio", stdio},
                     {"descriptors", descriptors},
                     {"vfork", vforks},
                     {"workers", workers},
                     {"many", many},
                     {"interruptions", interruptions},
                     {"unseen", unseen},
                     {"beneath", beneath},
                     {"early", early}};
    count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return 2;
}
