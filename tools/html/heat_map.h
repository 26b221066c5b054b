/* Which ranks spend more, or less, time than the others in which regions. */
#ifndef PMTAP_HTML_HEAT_MAP_H
#define PMTAP_HTML_HEAT_MAP_H

#include "analysis/survey.h"
#include "html/document.h"

struct heat_map {
    /* Each member has a seat, which is its rank if those have no reason to skip any. */
    bool seats_by_rank;
    uint64_t seats, seats_per_column;
    size_t column_count;
    struct heat_column *columns;

    struct heat_cell *cells;
    size_t cell_count;
    struct map cells_by_place;

    /* The latest member, to which a helper may still add. */
    uint32_t members;
    struct member member;
    struct heat_time *times;
    size_t time_count;
};

void heat_map_start(struct heat_map *map, const struct run *run);

/* After survey_next, of a survey with WANT_FLAT. */
void heat_map_add(struct heat_map *map, const struct survey *survey);

/* Once the survey is finished. Writes nothing for a single member. */
void html_heat_map(struct html *html, struct heat_map *map, const struct survey *survey,
                   struct names *notes);
void heat_map_free(struct heat_map *map);

#endif
