/* Checksums and headers of the recording format. */
#include "format.h"

#include <stdatomic.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#define CASTAGNOLI 0x82f63b78u
#define CRC_BIT(crc) (((crc) >> 1) ^ (((crc)&1u) ? CASTAGNOLI : 0u))
#define CRC_NIBBLE(crc) CRC_BIT(CRC_BIT(CRC_BIT(CRC_BIT(crc))))
#define CRC_ROW(n) CRC_NIBBLE(n), CRC_NIBBLE((n) + 1u), CRC_NIBBLE((n) + 2u), CRC_NIBBLE((n) + 3u)

static const uint32_t nibble_table[16] = {CRC_ROW(0u), CRC_ROW(4u), CRC_ROW(8u), CRC_ROW(12u)};

static int has_crc_instruction(void)
{
    static atomic_int known = -1; /* asking traps to the hypervisor, so ask once */
    int present = atomic_load_explicit(&known, memory_order_relaxed);
    if (present >= 0)
        return present;
#if defined(__x86_64__)
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    present = (ecx & bit_SSE4_2) != 0;
#elif defined(__aarch64__)
    present = (getauxval(AT_HWCAP) & HWCAP_CRC32) != 0;
#else
    present = 0;
#endif
    atomic_store_explicit(&known, present, memory_order_relaxed);
    return present;
}

static inline uint64_t crc_word(uint64_t crc, uint64_t word)
{
#if defined(__x86_64__)
    __asm__("crc32q %1, %0" : "+r"(crc) : "r"(word));
#elif defined(__aarch64__)
    __asm__(".arch_extension crc\n\tcrc32cx %w0, %w0, %1" : "+r"(crc) : "r"(word));
#else
    (void)word;
#endif
    return crc;
}

uint32_t pmtap_checksum(const void *bytes, size_t length)
{
    const uint8_t *next = bytes;
    uint64_t crc = UINT32_MAX;
    if (has_crc_instruction()) {
        for (uint64_t word; length >= sizeof word; length -= sizeof word, next += sizeof word) {
            memcpy(&word, next, sizeof word);
            crc = crc_word(crc, word);
        }
    }
    while (length--) {
        crc ^= *next++;
        crc = (crc >> 4) ^ nibble_table[crc & 15];
        crc = (crc >> 4) ^ nibble_table[crc & 15];
    }
    return ~(uint32_t)crc;
}

__attribute__((cold)) void pmtap_chunk_seal(struct pmtap_chunk_header *header, const void *payload)
{
    header->sync = PMTAP_CHUNK_SYNC;
    header->payload_checksum =
        header->type == PMTAP_CHUNK_PADDING ? 0 : pmtap_checksum(payload, header->length);
    header->header_checksum =
        pmtap_checksum(header, offsetof(struct pmtap_chunk_header, header_checksum));
}

__attribute__((cold)) void pmtap_file_header_init(struct pmtap_file_header *header,
                                                  const uint8_t *recording)
{
    memset(header, 0, sizeof *header);
    memcpy(header->magic, PMTAP_FILE_MAGIC, sizeof header->magic);
    header->version = PMTAP_FILE_VERSION;
    header->header_size = sizeof *header;
    memcpy(header->recording, recording, sizeof header->recording);
    header->checksum = pmtap_checksum(header, offsetof(struct pmtap_file_header, checksum));
}
