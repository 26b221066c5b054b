#include "export/otf2/library.h"

#include "export/otf2.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#define MEMBER_BYTES 9 /* at most, in the definition of a group */

struct libotf2 libotf2;
static void (*on_error)(const char *reason);

const char *otf2_load(void)
{
    /* OTF2's own name, Debian's, and the one that finds a later release in a module's directory. */
    static const char *const names[] = {"libotf2.so.10", "libopen-trace-format2.so.10",
                                        "libotf2.so"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        void *library = dlopen(names[i], RTLD_NOW);
        bool is_whole = library != NULL;
#define BIND(name) is_whole = is_whole && (*(void **)&libotf2.name = dlsym(library, "OTF2_" #name));
        EACH_OTF2_FUNCTION(BIND)
        if (is_whole)
            return NULL;
    }
    return "--format otf2 needs the library of OTF2 3; install libopen-trace-format2-10, or add "
           "the directory of libotf2.so to LD_LIBRARY_PATH";
}

static _Noreturn void fail(const char *reason)
{
    on_error(reason);
    abort();
}

/* Some failures, such as that of closing a file, are told only here and by no return value. */
static OTF2_ErrorCode see_error(void *self, const char *file, uint64_t line, const char *function,
                                OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)self, (void)file, (void)line, (void)function, (void)arguments;
    if (code <= OTF2_SUCCESS)
        return code;
    bool is_of_system = errno && format && strncmp(format, "POSIX", strlen("POSIX")) == 0;
    fail(is_of_system ? strerror(errno) : libotf2.Error_GetDescription(code));
}

void otf2_catch_errors(void (*give_up)(const char *reason))
{
    on_error = give_up;
    libotf2.Error_RegisterCallback(see_error, NULL);
}

void otf2_check(OTF2_ErrorCode code)
{
    if (code != OTF2_SUCCESS)
        fail(libotf2.Error_GetDescription(code));
}

void *otf2_check_handle(void *handle)
{
    if (!handle)
        fail("libotf2 has failed");
    return handle;
}

static OTF2_FlushType always_flush(void *self, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final)
{
    (void)self, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

/* Refused a second chunk, a writer flushes its first. Left to itself it would hold 128 MB. */
static void *give_chunk(void *self, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                        uint64_t size)
{
    (void)self, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = reallocate(NULL, size, 1));
}

static void take_chunk(void *self, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                       bool is_final)
{
    (void)self, (void)type, (void)location, (void)is_final;
    free(*chunk);
    *chunk = NULL;
}

OTF2_Archive *otf2_open_archive(const char *directory, size_t most_members)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks memory = {give_chunk, take_chunk};
    uint64_t definition_chunk = OTF2_CHUNK_SIZE_MIN;
    while (definition_chunk < OTF2_CHUNK_SIZE_MAX &&
           definition_chunk <= (MEMBER_BYTES + 1) * most_members)
        definition_chunk *= 2;
    OTF2_Archive *archive =
        OTF2_GET(Archive_Open, directory, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                 definition_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_DO(Archive_SetFlushCallbacks, archive, &flushing, NULL);
    OTF2_DO(Archive_SetMemoryCallbacks, archive, &memory, NULL);
    OTF2_DO(Archive_SetSerialCollectiveCallbacks, archive);
    OTF2_DO(Archive_SetCreator, archive, ARCHIVE_CREATOR PMTAP_VERSION);
    OTF2_DO(Archive_OpenEvtFiles, archive);
    OTF2_DO(Archive_OpenDefFiles, archive);
    return archive;
}
