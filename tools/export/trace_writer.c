#include "export/trace_writer.h"

#include "analysis/sampling/demangle.h"

#include <errno.h>
#include <stdlib.h>

const char *event_category_name(enum category category)
{
    static const char *const names[CATEGORY_END] = {
        [CATEGORY_REGION] = "region",     [CATEGORY_SPAN] = "span",
        [CATEGORY_STEP] = "step",         [CATEGORY_PHASE] = "phase",
        [CATEGORY_STALL] = "stall",       [CATEGORY_LOSS] = "loss",
        [CATEGORY_ACTIVITY] = "activity", [CATEGORY_MARK] = "mark",
        [CATEGORY_TAG] = "tag",           [CATEGORY_NOTE] = "note",
        [CATEGORY_LAUNCH] = "launch",     [CATEGORY_MESSAGE] = "message",
    };
    return names[category];
}

void writer_begin_part(struct writer *writer, const struct recording *recording,
                       const struct profile *profile)
{
    writer->recording = recording;
    writer->profile = profile;
    if (writer->calls->begin_part)
        writer->calls->begin_part(writer);
}

void writer_end_part(struct writer *writer)
{
    if (writer->calls->end_part)
        writer->calls->end_part(writer);
    writer->recording = NULL;
    writer->profile = NULL;
}

uint64_t write_track(struct writer *writer, const struct track *track)
{
    writer->calls->track(writer, ++writer->tracks, track);
    return writer->tracks;
}

struct text event_name(const struct writer *writer, const struct event *event)
{
    if (event->name.bytes)
        return event->name;
    struct text name = profile_string(writer->profile, event->name_id);
    return event->category == CATEGORY_ACTIVITY ? demangled(name) : name;
}

bool text_is_plain(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = (uint8_t)text.bytes[i];
        if (byte < ' ' || byte > '~' || byte == '\\' || byte == '"')
            return false;
    }
    return true;
}

void bytes_add_printable(struct bytes *bytes, struct text text)
{
    text = text_start(text, TEXT_LIMIT);
    if (text_is_plain(text)) {
        bytes_add(bytes, text.bytes, text.length);
        return;
    }
    struct text escaped = text_escape(text, TEXT_PRINTABLE);
    bytes_add(bytes, escaped.bytes, escaped.length);
    text_free(escaped);
}

void stream_flush(struct stream_writer *stream)
{
    struct bytes *pending = &stream->pending;
    if (!stream->writer.has_failed && pending->length &&
        fwrite(pending->data, pending->length, 1, stream->file) != 1) {
        stream->writer.has_failed = true;
        stream->error = errno ? errno : EIO;
    }
    pending->length = 0;
}

int stream_finish(struct stream_writer *stream)
{
    stream_flush(stream);
    free(stream->pending.data);
    return stream->error;
}
