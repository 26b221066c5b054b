/* hooks/mpi.so, which may be preloaded into anything: it links no MPI and runs nothing at start-up.
 * At a process's first MPI call it loads the wrappers that were built for the MPI found there. */
#include "loaded.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* MPI's arguments are all integers or addresses, so they can be passed on without their types. */
typedef uintptr_t word;
_Static_assert(sizeof(word) == sizeof(uint64_t), "an MPI_Offset must fit");

/* A symbol that only this family has, and how the name of the library that the wrappers were built
 * with ends, such as ".so.40"; empty if they were not built. */
static const struct family {
    const char *name, *title, *mark, *abi;
} families[] = {
    {"openmpi", "Open MPI", "ompi_mpi_comm_world", PMTAP_OPENMPI_ABI},
    {"mpich", "MPICH", "MPIR_Dup_fn", PMTAP_MPICH_ABI},
};

#define UNRECORDED "MPI calls are not recorded: "
#define REBUILD "build pmtap with MPICC set to this MPI's mpicc"

static char own_directory[PATH_MAX];
static void *wrappers;

static bool has_abi(const char *library, const char *abi)
{
    const char *slash = strrchr(library, '/'), *found = strstr(slash ? slash : library, abi);
    return found && (found[strlen(abi)] == '\0' || found[strlen(abi)] == '.');
}

static void load_wrappers(const struct family *family, const char *library)
{
    char path[PATH_MAX + LOADED_NAME_SIZE];
    Dl_info self;
    if (!dladdr(families, &self) || !realpath(self.dli_fname, own_directory)) {
        loaded_complain(UNRECORDED "the hook cannot find itself; preload it by its full path");
        return;
    }
    *strrchr(own_directory, '/') = '\0';
    snprintf(path, sizeof path, "%s/mpi/%s.so", own_directory, family->name);
    /* The wrappers name no MPI library, lest they bring a second one into the process. */
    if (dlopen(library, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL))
        wrappers = dlopen(path, RTLD_LAZY);
    if (!wrappers)
        loaded_complain(UNRECORDED "%s", dlerror());
}

static void choose_wrappers(void)
{
    Dl_info mpi;
    void *init = loaded_symbol("PMPI_Init");
    if (!init || !dladdr(init, &mpi)) {
        loaded_complain(UNRECORDED "no shared library of this program has PMPI_Init");
        return;
    }
    const struct family *family = NULL;
    for (size_t i = 0; !family && i < sizeof families / sizeof *families; i++)
        family = loaded_symbol(families[i].mark) ? &families[i] : NULL;
    if (!family)
        loaded_complain(UNRECORDED "%s is neither Open MPI nor MPICH, nor derived from them",
                        mpi.dli_fname);
    else if (!*family->abi)
        loaded_complain(UNRECORDED "%s is %s, which pmtap was built without; " REBUILD,
                        mpi.dli_fname, family->title);
    else if (!has_abi(mpi.dli_fname, family->abi))
        loaded_complain(UNRECORDED
                        "the program uses %s, and pmtap was built for %s's *%s; " REBUILD,
                        mpi.dli_fname, family->title, family->abi);
    else
        load_wrappers(family, mpi.dli_fname);
}

/* Called with the arguments of a function that no library has. */
static word fail(void)
{
    return 1;
}

/* Without wrappers, the program gets what it would have got without the hook. */
static void *resolve(const char *name, const char *fortran_name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, choose_wrappers);
    void *function = wrappers ? dlsym(wrappers, name) : NULL;
    if (!function)
        function =
            fortran_name ? loaded_fortran_symbol(loaded_symbol, fortran_name) : loaded_symbol(name);
    if (!function)
        loaded_complain("%s fails: no library of this program has it", name);
    errno = saved_errno;
    return function ? function : (void *)fail;
}

#define FORWARD(symbol, fortran_name, parameters, arguments)      \
    EXPORTED word symbol parameters                               \
    {                                                             \
        static void *_Atomic known;                               \
        void *callee = known;                                     \
        if (__builtin_expect(!callee, false))                     \
            known = callee = resolve(#symbol, fortran_name);      \
        return ((__typeof__(symbol) *)callee)(SPREAD(arguments)); \
    }

#define HAS_MPI4 1
#define C_PARAMETER(type, name) word name
#define C_WRAPPER(Name, parameters, arguments, ...) FORWARD(MPI_##Name, NULL, parameters, arguments)
#define FORTRAN_WRAPPER(Name, name, NAME, parameters, arguments, ...) \
    FORWARD(mpi_##name##_, "mpi_" #name, parameters, arguments)       \
    FORWARD(mpi_##name##_f08_, NULL, parameters, arguments)           \
    OTHER_SPELLINGS(name, NAME)

#include "rows.h"
