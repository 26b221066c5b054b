/* A hook of version 1.0, with every function of pmtap_hook.h, and the program that it serves. */
#include <pmtap_hook.h>
#include <string.h>

/* What follows the struct is not zero, so a later pmtap must go by its size. */
static struct {
    pmtap_hook_call call;
    char beyond[256];
} given;

static const pmtap_hook_call *call(const char *name, uint64_t out, uint64_t in,
                                   const pmtap_message *message)
{
    memset(&given, 0xff, sizeof given);
    given.call = (pmtap_hook_call){.size = sizeof(pmtap_hook_call),
                                   .region = pmtap_region(name),
                                   .library = pmtap_region("post"),
                                   .message_count = message != NULL,
                                   .messages = message,
                                   .bytes_out = out,
                                   .bytes_in = in};
    return &given.call;
}

static void exchange(void)
{
    pmtap_message message = {.kind = PMTAP_MESSAGE_SEND,
                             .flags = PMTAP_MESSAGE_IS_EAGER,
                             .channel = 9,
                             .tag = 7,
                             .sequence = 1,
                             .bytes = 640};
    pmtap_hook_enter(pmtap_region("send"), 0);
    pmtap_hook_leave(call("send", 640, 0, &message));

    message.kind = PMTAP_MESSAGE_RECEIVE;
    message.flags = 0;
    message.polled = pmtap_hook_tally(call("poll", 0, 0, NULL), pmtap_hook_ticks());
    pmtap_hook_enter(pmtap_region("receive"), pmtap_hook_ticks());
    pmtap_hook_messages(&message, 1);
    pmtap_hook_leave(call("receive", 0, 640, NULL));
}

static int add_file(const char *path)
{
    const pmtap_files *files = pmtap_hook_files();
    if (!files || !files->first || !files->limit || !files->include || !files->exclude ||
        files->bytes < 2 * sizeof(pmtap_file) + strlen(path))
        return 1;
    pmtap_file *file = files->first;
    file->path_length = strlen(path);
    memcpy(file + 1, path, strlen(path));
    file->read = (pmtap_transfers){.bytes = 32, .ticks = 100, .calls[3] = 2};
    file->written = (pmtap_transfers){.bytes = 64, .ticks = 100, .calls[4] = 1};
    file->other_calls = 3;
    file->other_ticks = 100;
    file->unseen = PMTAP_UNSEEN_MMAP;
    return 0;
}

int main(void)
{
    pmtap_hook_files();
    pmtap_set_rank(0, 1);
    PMTAP_SCOPE("main");
    exchange();
    pmtap_hook_warn("the post is slow");
    return add_file("/data/input");
}
