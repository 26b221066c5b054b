/* What a process's analysis learns from files, on its way from the member that read them to the
 * leader. Both run the same code: a note writes a value down for the one, and fills it in for the
 * other. So whatever opens a file goes like this, where null notes do nothing:
 *
 *     if (!notes_are_given(notes))
 *         result = read_timeline(recording);
 *     NOTE(notes, result);
 */
#ifndef PMTAP_ANALYSIS_NOTES_H
#define PMTAP_ANALYSIS_NOTES_H

#include "analysis/team/team.h"

struct notes {
    struct parcel parcel;
    bool are_given;
};

static inline bool notes_are_given(const struct notes *notes)
{
    return notes && notes->are_given;
}

/* For values that hold no pointer, and no number from a dictionary. */
void note(struct notes *notes, void *bytes, size_t length);
#define NOTE(notes, value) note((notes), &(value), sizeof(value))

/* An array of such values. One that is given is new, and cannot be appended to. */
void *note_items(struct notes *notes, void *items, size_t *count, size_t size);
#define NOTE_ITEMS(notes, items, count) \
    ((items) = note_items((notes), (items), &(count), sizeof *(items)))

/* A text that is given is a copy, to be released with text_free. */
void note_text(struct notes *notes, struct text *text);
void note_string(struct notes *notes, char **string);

/* Each member has its own `names`, which also keep a given reason. */
void note_name(struct notes *notes, struct names *names, uint32_t *number);
void note_reason(struct notes *notes, struct names *names, struct text *reason);

/* A recording that is given replaces what was there. */
void note_recording(struct notes *notes, struct recording *recording);

#endif
