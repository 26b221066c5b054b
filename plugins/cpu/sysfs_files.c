#include "sysfs_files.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <stdatomic.h>
#include <string.h>

static _Atomic uint64_t file_bytes;

int pmtap_cpu_open_sysfs(const pmtap_host *host, const char *directory)
{
    const char *root = host->option(host, "sysfs");
    char path[PATH_MAX];
    if (!root || !*root)
        root = "/sys";
    if (strlen(root) + 1 + strlen(directory) >= sizeof path)
        return -ENAMETOOLONG;
    stpcpy(stpcpy(stpcpy(path, root), "/"), directory);
    return small_file_open(AT_FDCWD, path, O_DIRECTORY);
}

int pmtap_cpu_open_below(int directory, const char *name)
{
    return directory < 0 ? directory : small_file_open(directory, name, O_DIRECTORY);
}

int pmtap_cpu_read_text(int directory, const char *name, char *text, size_t size)
{
    const long length = directory < 0 ? directory : small_file_read(directory, name, text, size);
    const int error = length < 0 ? (int)-length : (size_t)length == size ? EFBIG : 0;
    pmtap_cpu_count_file_bytes(length);
    small_file_trim(text, error ? 0 : (size_t)length);
    return error;
}

int pmtap_cpu_read_number(int directory, const char *name, uint64_t *number)
{
    char text[32];
    const char *rest = text;
    const int error = pmtap_cpu_read_text(directory, name, text, sizeof text);
    if (error)
        return error;
    return pmtap_cpu_take_number(&rest, number) && !*rest ? 0 : EINVAL;
}

void pmtap_cpu_count_file_bytes(long bytes)
{
    if (bytes > 0)
        atomic_fetch_add(&file_bytes, (uint64_t)bytes);
}

uint64_t pmtap_cpu_file_bytes(void)
{
    return atomic_load(&file_bytes);
}

void pmtap_cpu_forget_file_bytes(void)
{
    atomic_store(&file_bytes, 0);
}

static unsigned digit_value(char letter)
{
    if (letter >= '0' && letter <= '9')
        return (unsigned)(letter - '0');
    const int lower = letter | ('a' - 'A');
    return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : UINT8_MAX;
}

bool pmtap_cpu_take_number(const char **text, uint64_t *number)
{
    const bool is_hexadecimal = (*text)[0] == '0' && ((*text)[1] == 'x' || (*text)[1] == 'X');
    const unsigned base = is_hexadecimal ? 16 : 10;
    const char *first = *text + (is_hexadecimal ? 2 : 0), *digit = first;
    for (*number = 0; digit_value(*digit) < base; digit++) {
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit_value(*digit), number))
            return false;
    }
    *text = digit;
    return digit > first;
}

bool pmtap_cpu_take_range(const char **text, uint64_t *first, uint64_t *last)
{
    if (!pmtap_cpu_take_number(text, first))
        return false;
    *last = *first;
    if (**text == '-') {
        ++*text;
        if (!pmtap_cpu_take_number(text, last))
            return false;
    }
    *text += **text == ',';
    return *first <= *last;
}

/* Long doubles keep the kernel's powers of two exact. */
bool pmtap_cpu_parse_scale(const char *text, double *scale)
{
    long double mantissa = 0, power = 1;
    int64_t exponent = 0;
    for (bool has_point = false; digit_value(*text) < 10 || (*text == '.' && !has_point); text++) {
        exponent -= has_point;
        has_point |= *text == '.';
        if (*text != '.')
            mantissa = mantissa * 10 + digit_value(*text);
    }
    if (*text == 'e' || *text == 'E') {
        const bool is_negative = *++text == '-';
        uint64_t stated;
        text += is_negative || *text == '+';
        if (!pmtap_cpu_take_number(&text, &stated) || stated > DBL_MAX_10_EXP)
            return false;
        exponent += is_negative ? -(int64_t)stated : (int64_t)stated;
    }
    for (int64_t i = exponent < 0 ? -exponent : exponent; i > 0; i--)
        power *= 10;
    const long double value = exponent < 0 ? mantissa / power : mantissa * power;
    if (*text || value < DBL_MIN || value > DBL_MAX)
        return false;
    *scale = (double)value;
    return true;
}

const char *pmtap_cpu_instance_suffix(const char *pmu)
{
    const char *bar = strrchr(pmu, '_'), *end = pmu + strlen(pmu);
    return bar && bar[1] && bar + 1 + strspn(bar + 1, "0123456789") == end ? bar : end;
}

bool pmtap_cpu_is_alias_note(const char *file)
{
    const char *suffix = strrchr(file, '.');
    return suffix && (strcmp(suffix, ".scale") == 0 || strcmp(suffix, ".unit") == 0 ||
                      strcmp(suffix, ".per-pkg") == 0 || strcmp(suffix, ".snapshot") == 0);
}
