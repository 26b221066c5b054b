#include "import/table_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "reader/memory.h"
#include "reader/progress.h"

enum { LINES_PER_GLANCE = 1024 };

struct decoder {
    FILE *stream;
    iconv_t converter;
    char bytes[4096];
    size_t count;
};

static ssize_t decode(void *cookie, char *out, size_t size)
{
    struct decoder *decoder = cookie;
    decoder->count += fread(decoder->bytes + decoder->count, 1,
                            sizeof decoder->bytes - decoder->count, decoder->stream);
    char *in = decoder->bytes;
    size_t room = size;
    iconv(decoder->converter, &in, &decoder->count, &out, &room);
    memmove(decoder->bytes, in, decoder->count);
    if (room == size && (decoder->count || ferror(decoder->stream))) {
        errno = decoder->count ? EILSEQ : EIO;
        return -1;
    }
    return (ssize_t)(size - room);
}

static int close_decoder(void *cookie)
{
    struct decoder *decoder = cookie;
    iconv_close(decoder->converter);
    fclose(decoder->stream);
    free(decoder);
    return 0;
}

static void decode_utf16(struct table_file *file)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        file->problem = "it is UTF-16, which this system cannot convert; save it as UTF-8";
        return;
    }
    struct decoder *decoder = allocate(1, sizeof *decoder);
    decoder->stream = file->stream;
    decoder->converter = converter;
    file->stream =
        fopencookie(decoder, "r", (cookie_io_functions_t){.read = decode, .close = close_decoder});
    if (!file->stream) {
        file->problem = strerror(errno);
        close_decoder(decoder);
    }
}

bool table_file_open(struct table_file *file, const char *path)
{
    *file = (struct table_file){0};
    struct stat status = {0};
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        file->problem = "it is not a regular file, and has to be read twice";
    else if (!(file->stream = fopen(path, "re")))
        file->problem = strerror(errno);
    if (!file->stream)
        return false;
    file->size = (uint64_t)status.st_size;
    char start[4] = {0};
    bool has_utf8_mark =
        fread(start, 1, sizeof start, file->stream) && memcmp(start, "\xef\xbb\xbf", 3) == 0;
    fseek(file->stream, has_utf8_mark ? 3 : 0, SEEK_SET);
    if (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "\xd0\xcf\x11\xe0", 4) == 0)
        file->problem = "it is a workbook or an archive; save the sheet as CSV";
    else if (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0)
        decode_utf16(file);
    return !file->problem;
}

static void append(struct table_file *file, char byte)
{
    if (file->length == file->capacity) {
        file->capacity = 2 * file->capacity + 256;
        file->line = reallocate(file->line, file->capacity, 1);
    }
    file->line[file->length++] = byte;
}

bool table_file_next(struct table_file *file)
{
    int byte;
    file->length = 0;
    while ((byte = getc_unlocked(file->stream)) > 0 && byte != '\n' && byte != '\r')
        append(file, (char)byte);
    if (byte == '\r') {
        int next = getc_unlocked(file->stream);
        if (next != '\n')
            ungetc(next, file->stream);
    }
    if (!byte)
        file->problem = "a zero byte: the file is damaged, or is not text in UTF-8 or in UTF-16 "
                        "with a byte order mark";
    else if (ferror(file->stream))
        file->problem = errno == EILSEQ ? "the UTF-16 is damaged or cut short" : strerror(errno);
    else if (byte == EOF && !file->length)
        return false;
    file->line_number++;
    file->lacks_line_end = byte == EOF;
    append(file, '\n');
    file->taken += file->length;
    if (file->line_number % LINES_PER_GLANCE == 1)
        progress_show("reading a table", file->taken, file->size);
    return !file->problem;
}

void table_file_close(struct table_file *file)
{
    progress_erase();
    if (file->stream)
        fclose(file->stream);
    free(file->line);
    *file = (struct table_file){0};
}
