/* Sums of floating-point numbers, and the order of rows and warnings, depend on the order of the
 * processes. So the leader adds them up one by one, from each profile and its reader's notes. */
#include "analysis/team/process_reading.h"

#include "analysis/team/orders.h"
#include "reader/memory.h"

/* How far a member reads ahead of the leader. */
enum { PARCEL_LIMIT = 16 << 20 };

static void note_profile(struct notes *notes, struct profile *profile)
{
    uint8_t *payload = profile->payload;
    size_t length = profile->length;
    NOTE_ITEMS(notes, payload, length);
    if (notes_are_given(notes))
        profile_parse(profile, payload, length);
    NOTE(notes, profile->sequence);
}

static void note_warnings(struct notes *notes, struct lines *warnings, size_t before)
{
    size_t added = warnings->count - before;
    NOTE(notes, added);
    for (size_t i = before; i < before + added; i++)
        note_string(notes, notes_are_given(notes) ? APPEND(warnings->items, warnings->count)
                                                  : &warnings->items[i]);
}

static bool read_process(struct survey *survey, struct notes *notes)
{
    size_t before = survey->warnings.count;
    bool is_loaded = !notes_are_given(notes) &&
                     recording_load(survey->recording, &survey->profile, &survey->warnings);
    NOTE(notes, is_loaded);
    note_recording(notes, survey->recording);
    note_warnings(notes, &survey->warnings, before);
    if (!is_loaded)
        return false;
    note_profile(notes, &survey->profile);
    process_analyse(&survey->process, survey->recording, &survey->profile, &survey->dictionary,
                    &survey->sharing, &survey->nodes, survey->wanted, notes);
    return true;
}

bool read_next_process(struct survey *survey)
{
    size_t index = survey->next++;
    if (!index)
        team_summon(TASK_SURVEY, survey->run, survey->wanted);
    survey->recording = survey->run->recordings[index];
    if (team_reads(survey->run, index))
        return read_process(survey, NULL);
    struct notes *notes = &survey->notes;
    if (notes->parcel.taken == notes->parcel.length) {
        parcel_free(&notes->parcel);
        *notes = (struct notes){team_fetch(team_reader(survey->run, index)), .are_given = true};
    }
    return read_process(survey, notes);
}

/* A parcel holds only recordings that follow each other, so the leader needs one at a time. */
void read_for_leader(const struct run *run, unsigned wanted)
{
    struct survey survey;
    survey_start(&survey, run, NULL,
                 wanted & (WANT_TIMELINE | WANT_IO_STEPS | WANT_SAMPLES | WANT_HISTORY));
    bool is_wanted = true;
    for (size_t i = 0; i < run->count && is_wanted; i++) {
        if (!team_reads(run, i))
            continue;
        survey.recording = run->recordings[i];
        read_process(&survey, &survey.notes);
        process_free(&survey.process);
        profile_free(&survey.profile);
        if (i + 1 == run->count || !team_reads(run, i + 1) ||
            survey.notes.parcel.length > PARCEL_LIMIT)
            is_wanted = team_offer(&survey.notes.parcel);
    }
    survey_free(&survey);
}
