/* The functions whose wrappers follow one pattern. A row starts with the region's name and the
 * symbol. Its last columns are expressions of the parameters and of `result`.
 *
 *   ON     a call on a descriptor: traits, type, parameters, arguments, descriptor, bytes moved
 *   NAMED  a call on a path that returns an int: parameters, arguments, directory, path
 *   OPENS  type, parameters, arguments, the new descriptor, directory, path
 *   CLOSES parameters, arguments, descriptor
 *   COPIES parameters, arguments, with the descriptors `from` and `to`
 */
/* clang-format off */
#define PLAIN(name, symbol, traits) \
    ON(name, symbol, traits, ssize_t, (int fd, void *data, size_t size), (fd, data, size), fd, result)
#define AT(name, symbol, traits, offset_type) \
    ON(name, symbol, traits, ssize_t, (int fd, void *data, size_t size, offset_type at), \
       (fd, data, size, at), fd, result)
#define AT_CHECKED(symbol, offset_type) \
    ON(pread, symbol, READS, ssize_t, (int fd, void *data, size_t size, offset_type at, size_t room), \
       (fd, data, size, at, room), fd, result)
#define VECTOR(name, traits) \
    ON(name, name, traits, ssize_t, (int fd, void *parts, int count), (fd, parts, count), fd, result) \
    VECTOR_AT(p##name, p##name, p##name##2, traits, off_t) \
    VECTOR_AT(p##name, p##name##64, p##name##64v2, traits, off64_t)
#define VECTOR_AT(name, symbol, flagged, traits, offset_type) \
    ON(name, symbol, traits, ssize_t, (int fd, void *parts, int count, offset_type at), \
       (fd, parts, count, at), fd, result) \
    ON(name, flagged, traits, ssize_t, (int fd, void *parts, int count, offset_type at, int flags), \
       (fd, parts, count, at, flags), fd, result)

PLAIN(read, read, READS)
PLAIN(write, write, WRITES)
ON(read, __read_chk, READS, ssize_t, (int fd, void *data, size_t size, size_t room),
   (fd, data, size, room), fd, result)
AT(pread, pread, READS, off_t)
AT(pread, pread64, READS, off64_t)
AT(pwrite, pwrite, WRITES, off_t)
AT(pwrite, pwrite64, WRITES, off64_t)
AT_CHECKED(__pread_chk, off_t)
AT_CHECKED(__pread64_chk, off64_t)
VECTOR(readv, READS)
VECTOR(writev, WRITES)
ON(fsync, fsync, OTHER, int, (int fd), (fd), fd, 0)
ON(fdatasync, fdatasync, OTHER, int, (int fd), (fd), fd, 0)

COPIES(copy_file_range, copy_file_range,
       (int from, void *from_at, int to, void *to_at, size_t size, unsigned flags),
       (from, from_at, to, to_at, size, flags))
COPIES(splice, splice, (int from, void *from_at, int to, void *to_at, size_t size, unsigned flags),
       (from, from_at, to, to_at, size, flags))

/* What has a second form whose name ends in 64. */
#define SIZED(_64, offset_type) \
    ON(lseek, lseek##_64, OTHER, offset_type, (int fd, offset_type at, int whence), (fd, at, whence), fd, 0) \
    ON(ftruncate, ftruncate##_64, OTHER, int, (int fd, offset_type size), (fd, size), fd, 0) \
    ON(fallocate, fallocate##_64, OTHER, int, (int fd, int mode, offset_type at, offset_type size), \
       (fd, mode, at, size), fd, 0) \
    ON(fallocate, posix_fallocate##_64, OTHER, int, (int fd, offset_type at, offset_type size), \
       (fd, at, size), fd, 0) \
    ON(posix_fadvise, posix_fadvise##_64, OTHER, int, (int fd, offset_type at, offset_type size, int advice), \
       (fd, at, size, advice), fd, 0) \
    ON(fstat, fstat##_64, OTHER, int, (int fd, void *status), (fd, status), fd, 0) \
    ON(fstat, __fxstat##_64, OTHER, int, (int version, int fd, void *status), (version, fd, status), fd, 0) \
    ON(aio_read, aio_read##_64, PMTAP_UNSEEN_AIO, int, (struct aiocb *job), (job), job->aio_fildes, 0) \
    ON(aio_write, aio_write##_64, PMTAP_UNSEEN_AIO, int, (struct aiocb *job), (job), job->aio_fildes, 0) \
    ON(readdir, readdir##_64, BUFFERED, void *, (DIR *list), (list), descriptor_of_list(list), 0) \
    ON(fseek, fseeko##_64, BUFFERED, int, (FILE *stream, offset_type at, int whence), \
       (stream, at, whence), STREAM, 0) \
    COPIES(sendfile, sendfile##_64, (int to, int from, void *at, size_t size), (to, from, at, size)) \
    NAMED(stat, stat##_64, (const char *path, void *status), (path, status), AT_FDCWD, path) \
    NAMED(stat, lstat##_64, (const char *path, void *status), (path, status), AT_FDCWD, path) \
    NAMED(stat, __xstat##_64, (int version, const char *path, void *status), (version, path, status), AT_FDCWD, path) \
    NAMED(stat, __lxstat##_64, (int version, const char *path, void *status), (version, path, status), AT_FDCWD, path) \
    NAMED(stat, fstatat##_64, (int fd, const char *path, void *status, int flags), (fd, path, status, flags), fd, path) \
    OPENS(open, creat##_64, int, (const char *path, mode_t mode), (path, mode), result, AT_FDCWD, path) \
    OPENS(open, __open##_64##_2, int, (const char *path, int flags), (path, flags), result, AT_FDCWD, path) \
    OPENS(open, __openat##_64##_2, int, (int fd, const char *path, int flags), (fd, path, flags), result, fd, path) \
    OPENS(open, mkstemp##_64, int, (char *path), (path), result, AT_FDCWD, path) \
    OPENS(open, mkostemp##_64, int, (char *path, int flags), (path, flags), result, AT_FDCWD, path) \
    OPENS(fopen, fopen##_64, FILE *, (const char *path, const char *mode), (path, mode), \
          descriptor_of(result), AT_FDCWD, path) \
    OPENS(fopen, tmpfile##_64, FILE *, (void), (), descriptor_of(result), AT_FDCWD, NULL)

SIZED(, off_t)
SIZED(64, off64_t)
NAMED(unlink, unlink, (const char *path), (path), AT_FDCWD, path)
NAMED(unlink, unlinkat, (int fd, const char *path, int flags), (fd, path, flags), fd, path)
NAMED(rename, rename, (const char *path, const char *to), (path, to), AT_FDCWD, path)
NAMED(mkdir, mkdir, (const char *path, mode_t mode), (path, mode), AT_FDCWD, path)
OPENS(opendir, opendir, DIR *, (const char *path), (path), descriptor_of_list(result), AT_FDCWD, path)
CLOSES(close, close, (int fd), (fd), fd)
CLOSES(fclose, fclose, (FILE *stream), (stream), STREAM)
CLOSES(fclose, pclose, (FILE *stream), (stream), STREAM)
CLOSES(closedir, closedir, (DIR *list), (list), descriptor_of_list(list))

#define GETS(name, symbol, parameters, arguments, fd) \
    ON(name, symbol, READS | BUFFERED, int, parameters, arguments, fd, result != EOF)
#define PUTS(name, symbol, parameters, arguments, fd, bytes) \
    ON(name, symbol, WRITES | BUFFERED, int, parameters, arguments, fd, result < 0 ? 0 : (int64_t)(bytes))
#define DELIMITED(symbol) \
    ON(getline, symbol, READS | BUFFERED, ssize_t, (char **line, size_t *room, int end, FILE *stream), \
       (line, room, end, stream), STREAM, result)

/* What has a second form that does not lock the stream. */
#define STDIO(_unlocked) \
    ON(fread, fread##_unlocked, READS | BUFFERED, size_t, (void *data, size_t size, size_t count, FILE *stream), \
       (data, size, count, stream), STREAM, result * size) \
    ON(fread, __fread##_unlocked##_chk, READS | BUFFERED, size_t, \
       (void *data, size_t room, size_t size, size_t count, FILE *stream), \
       (data, room, size, count, stream), STREAM, result * size) \
    ON(fwrite, fwrite##_unlocked, WRITES | BUFFERED, size_t, (void *data, size_t size, size_t count, FILE *stream), \
       (data, size, count, stream), STREAM, result * size) \
    ON(fgets, fgets##_unlocked, READS | BUFFERED, char *, (char *line, int size, FILE *stream), \
       (line, size, stream), STREAM, result ? strlen(result) : 0) \
    ON(fgets, __fgets##_unlocked##_chk, READS | BUFFERED, char *, (char *line, size_t room, int size, FILE *stream), \
       (line, room, size, stream), STREAM, result ? strlen(result) : 0) \
    ON(fflush, fflush##_unlocked, BUFFERED, int, (FILE *stream), (stream), STREAM, 0) \
    GETS(fgetc, fgetc##_unlocked, (FILE *stream), (stream), STREAM) \
    GETS(fgetc, getc##_unlocked, (FILE *stream), (stream), STREAM) \
    GETS(fgetc, getchar##_unlocked, (void), (), descriptor_of(stdin)) \
    PUTS(fputc, fputc##_unlocked, (int byte, FILE *stream), (byte, stream), STREAM, 1) \
    PUTS(fputc, putc##_unlocked, (int byte, FILE *stream), (byte, stream), STREAM, 1) \
    PUTS(fputc, putchar##_unlocked, (int byte), (byte), descriptor_of(stdout), 1) \
    PUTS(fputs, fputs##_unlocked, (const char *text, FILE *stream), (text, stream), STREAM, strlen(text))

STDIO()
STDIO(_unlocked)
GETS(fgetc, _IO_getc, (FILE *stream), (stream), STREAM)
PUTS(fputc, _IO_putc, (int byte, FILE *stream), (byte, stream), STREAM, 1)
PUTS(fputs, puts, (const char *text), (text), descriptor_of(stdout), strlen(text) + 1)
ON(getline, getline, READS | BUFFERED, ssize_t, (char **line, size_t *room, FILE *stream),
   (line, room, stream), STREAM, result)
DELIMITED(getdelim)
DELIMITED(__getdelim)
ON(fseek, fseek, BUFFERED, int, (FILE *stream, long at, int whence), (stream, at, whence), STREAM, 0)
PUTS(fprintf, vfprintf, (FILE *stream, const char *format, va_list values), (stream, format, values), STREAM, result)
PUTS(fprintf, __vfprintf_chk, (FILE *stream, int flag, const char *format, va_list values),
     (stream, flag, format, values), STREAM, result)
PUTS(dprintf, vdprintf, (int fd, const char *format, va_list values), (fd, format, values), fd, result)
PUTS(dprintf, __vdprintf_chk, (int fd, int flag, const char *format, va_list values),
     (fd, flag, format, values), fd, result)

/* These tell only that bytes move. The inline forms of getc_unlocked and putc_unlocked call the first
 * two when the buffer is used up, and a wide character's length depends on the locale. */
#define UNCOUNTED(name, symbol, type, parameters, arguments) \
    ON(name, symbol, PMTAP_UNSEEN_STDIO | BUFFERED, type, parameters, arguments, STREAM, 0)
#define WIDE(_unlocked) \
    UNCOUNTED(fgetwc, fgetwc##_unlocked, wint_t, (FILE *stream), (stream)) \
    UNCOUNTED(fgetwc, getwc##_unlocked, wint_t, (FILE *stream), (stream)) \
    UNCOUNTED(fputwc, fputwc##_unlocked, wint_t, (wchar_t wide, FILE *stream), (wide, stream)) \
    UNCOUNTED(fputwc, putwc##_unlocked, wint_t, (wchar_t wide, FILE *stream), (wide, stream)) \
    UNCOUNTED(fputws, fputws##_unlocked, int, (const wchar_t *text, FILE *stream), (text, stream)) \
    UNCOUNTED(fgetws, fgetws##_unlocked, wchar_t *, (wchar_t *line, int size, FILE *stream), (line, size, stream)) \
    UNCOUNTED(fgetws, __fgetws##_unlocked##_chk, wchar_t *, (wchar_t *line, size_t room, int size, FILE *stream), \
              (line, room, size, stream))

UNCOUNTED(__uflow, __uflow, int, (FILE *stream), (stream))
UNCOUNTED(__overflow, __overflow, int, (FILE *stream, int byte), (stream, byte))
WIDE()
WIDE(_unlocked)
/* clang-format on */
