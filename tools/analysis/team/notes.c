#include "analysis/team/notes.h"

#include "reader/memory.h"

void note(struct notes *notes, void *bytes, size_t length)
{
    if (notes_are_given(notes))
        parcel_take(&notes->parcel, bytes, length);
    else if (notes)
        parcel_put(&notes->parcel, bytes, length);
}

void *note_items(struct notes *notes, void *items, size_t *count, size_t size)
{
    NOTE(notes, *count);
    if (notes_are_given(notes))
        items = *count ? reallocate(NULL, *count, size) : NULL;
    note(notes, items, *count * size);
    return items;
}

void note_text(struct notes *notes, struct text *text)
{
    if (notes_are_given(notes))
        *text = text_copy(parcel_take_text(&notes->parcel));
    else if (notes)
        parcel_put_text(&notes->parcel, *text);
}

void note_string(struct notes *notes, char **string)
{
    if (notes_are_given(notes))
        *string = string_format("%s", parcel_take_text(&notes->parcel).bytes);
    else if (notes)
        parcel_put_text(&notes->parcel, text_of(*string));
}

void note_name(struct notes *notes, struct names *names, uint32_t *number)
{
    bool is_set = *number;
    NOTE(notes, is_set);
    if (is_set && notes_are_given(notes))
        *number = names_add(names, parcel_take_text(&notes->parcel));
    else if (is_set && notes)
        parcel_put_text(&notes->parcel, names_text(names, *number));
}

void note_reason(struct notes *notes, struct names *names, struct text *reason)
{
    if (notes_are_given(notes))
        *reason = names_text(names, names_add(names, parcel_take_text(&notes->parcel)));
    else if (notes)
        parcel_put_text(&notes->parcel, *reason);
}

/* The pointers that come along with the structs are all replaced. */
void note_recording(struct notes *notes, struct recording *recording)
{
    if (notes_are_given(notes))
        recording_free(recording);
    NOTE(notes, *recording);
    NOTE_ITEMS(notes, recording->files, recording->file_count);
    for (size_t i = 0; i < recording->file_count; i++)
        note_string(notes, &recording->files[i].path);
    for (size_t i = 0; i < RECORDING_PROPERTIES; i++)
        note_text(notes, recording_property(recording, i));
}
