/* Finds symbols in the program's libraries, also in those loaded with RTLD_LOCAL, as Python does.
 */
#ifndef PMTAP_MPI_LOADED_H
#define PMTAP_MPI_LOADED_H

enum { LOADED_NAME_SIZE = 64 };

/* Never one of the caller's own. Null if there is none. */
void *loaded_symbol(const char *name);

/* The copy that the process uses, which may be the program's, as of a Fortran common block. */
void *loaded_variable(const char *name);

/* Has `find` try each spelling that compilers give the lower-case `name`. */
void *loaded_fortran_symbol(void *(*find)(const char *), const char *name);

/* One line on stderr, for when there may be no recorder to tell. */
void loaded_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
