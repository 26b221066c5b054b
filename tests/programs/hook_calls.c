/* Records ROUNDS sends, and before each three polls that find nothing and one that receives. */
#include <errno.h>
#include <pmtap_hook.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static pmtap_hook_call call_of(const char *name)
{
    return (pmtap_hook_call){.size = sizeof(pmtap_hook_call),
                             .region = pmtap_region(name),
                             .library = pmtap_region("store")};
}

static void exchange(uint64_t round)
{
    pmtap_hook_call poll = call_of("poll"), put = call_of("put");
    pmtap_message message = {.kind = PMTAP_MESSAGE_RECEIVE, .sequence = round + 1, .bytes = 7};
    for (int vain = 0; vain < 3; vain++)
        message.polled += pmtap_hook_tally(&poll, pmtap_hook_ticks());
    pmtap_hook_enter(poll.region, pmtap_hook_ticks());
    pmtap_hook_messages(&message, 1);
    poll.bytes_in = 7;
    pmtap_hook_leave(&poll);

    message = (pmtap_message){.kind = PMTAP_MESSAGE_SEND, .sequence = round + 2, .bytes = 7};
    pmtap_hook_enter(put.region, 0);
    put.messages = &message;
    put.message_count = 1;
    put.bytes_out = 7;
    pmtap_hook_leave(&put);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    uint64_t rounds = strtoull(argv[1], NULL, 10);
    errno = EILSEQ;
    for (uint64_t round = 0; round < rounds; round++) {
        PMTAP_SCOPE("exchange");
        exchange(round);
    }
    if (argc > 2 && strcmp(argv[2], "killed") == 0) {
        pmtap_hook_enter(pmtap_region("stuck"), 0);
        raise(SIGKILL);
    }
    if (argc > 2 && strcmp(argv[2], "invalid") == 0)
        return pmtap_hook_enter(UINT32_MAX, 0) || pmtap_hook_enter(0, 0);
    return errno != EILSEQ;
}
