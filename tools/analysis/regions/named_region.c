#include "analysis/regions/named_region.h"

#include "analysis/survey.h"
#include "reader/nearest.h"

#include <stdlib.h>

/* Each ending of a path can name it: "c", "b/c" and "a/b/c". Only that with as many slashes as the
 * user typed is offered, so that a short word is not answered with a long path. */
static void offer_paths(struct nearest *nearest, const struct dictionary *dictionary,
                        const char *region)
{
    size_t slashes = 0;
    for (const char *letter = region; *letter; letter++)
        slashes += *letter == '/';
    for (uint32_t path = 1; path < dictionary->path_count; path++) {
        struct text whole = path_joined(dictionary, path);
        size_t start = whole.length;
        for (size_t passed = 0; start && (passed += whole.bytes[start - 1] == '/') <= slashes;)
            start--;
        nearest_offer(nearest, (struct text){whole.bytes + start, whole.length - start});
        text_free(whole);
    }
}

static bool has_region(const struct run *run, const char *region, struct nearest *nearest)
{
    bool found = false;
    struct survey survey;
    survey_start(&survey, run, region, 0);
    for (size_t path = 0; !found && survey_next(&survey);)
        for (; path < survey.dictionary.path_count; path++)
            found |= survey.dictionary.paths[path].is_selected;
    if (!found)
        offer_paths(nearest, &survey.dictionary, region);
    survey_free(&survey);
    return found;
}

char *region_absence(const struct run *runs, size_t run_count, const char *region)
{
    struct nearest nearest = nearest_to(region);
    for (size_t i = 0; i < run_count; i++)
        if (has_region(&runs[i], region, &nearest))
            return NULL;
    char *name = text_printable(text_of(region));
    char *sentence =
        string_format("there is no region '%s'%s", name,
                      nearest_hint(&nearest, "; pmtap report --flat --all lists their names"));
    free(name);
    return sentence;
}
